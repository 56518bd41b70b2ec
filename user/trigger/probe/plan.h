/* What an event with probes tells probe_trigger: where they go, and why there may be none. */
#pragma once

#include "elf/probe_point.h"
#include "trigger/hits.h"

/* A plan's functions run on the trigger's own thread too, so this is all that they may use. */
struct probe_search {
	const struct event *event;
	struct catalog *catalog;
	struct feedback *feedback;
	/* Some file has been given probes already. */
	bool has_probes;
};

struct probe_plan {
	/* Adds the file's struct probe_point, if any. False if it ought to have some, and has none.
	 */
	bool (*find)(const struct probe_search *search, struct code_file *file,
		     struct elf_file *elf, GArray *points, GError **error);
	/*
	 * Sets the error that says why none of these struct code_file has a probe. True if code
	 * that the target loads later might.
	 */
	bool (*explain)(const struct probe_search *search, const GPtrArray *files, GError **error);
	/* For the runtimes' plans: NULL, or what to do for a target that cannot give the event. */
	const char *alternative;
	/* What a running target needs is better said at the start than after a recording of
	 * nothing. */
	bool says_needs_early;
};
