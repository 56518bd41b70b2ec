/* Whose stacks are taken. The caller owns everything that it points to. */
#pragma once

#include "base/failure.h"
#include "control.h"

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
