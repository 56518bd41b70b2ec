/* What to record. The caller owns everything that these point to. */
#pragma once

#include "base/failure.h"
#include "probe.h"

struct target {
	enum target_kind kind;
	/* With TARGET_PROCESSES: u32 pids. Their descendants are part of the target. */
	GArray *pids;
	/* The one pid is a command that has yet to exec, and is expected to map these files. */
	bool awaits_exec;
	char **expected_files;
	/* With TARGET_CGROUP. */
	char *cgroup;
};

struct event {
	const struct event_type *type;
	/* As the user gave it. */
	char *name;
	/* For an event that takes -F: samples a second on each CPU. */
	u32 frequency;
	bool timeline;
	/* A probe takes about one hit in this many. */
	u32 interval;
	/* The user gave the interval. */
	bool has_interval;
	/* For a probe. Without a file, every file of the target is searched. */
	char *file;
	char *provider;
	char *probe;
	/* The second of a pair, or NULL. */
	char *end_probe;
	/* The argument that is shown as the leaf, from 1; or 0. */
	u32 argument;
	enum argument_style argument_style;
	/* For a tracepoint: the kernel's number for it, and where that argument is. */
	u32 id;
	struct probe_argument field;
	/* For malloc: follow each block until it is freed. */
	gboolean keeps_live;
};
