/* Where each runtime allocates, collects and calls. Each is a probes.c beside it, and a row. */
#pragma once

#include "elf/probe_point.h"
#include "runtime/runtime.h"

enum runtime_event {
	RUNTIME_ALLOC,
	RUNTIME_GC,
	RUNTIME_CALLS,
	RUNTIME_EVENTS,
};

/* Adds the build's struct probe_point. The error says why it cannot give the event. */
typedef bool find_points_function(const struct runtime_image *image, struct elf_file *file,
				  GArray *points, GError **error);

struct runtime_probes {
	enum runtime_kind kind;
	struct {
		/* Without a function, lack says why the runtime has no such event. */
		find_points_function *find;
		const char *lack;
		/* NULL, or the likely cause if the probes never fire. */
		const char *when_empty;
	} events[RUNTIME_EVENTS];
	/* Its allocations are known by their bytes, and not one by one. */
	bool allocates_bytes;

	/* The name of the class in an allocation's leaf. The caller frees it. */
	char *(*name_class)(const struct raw_symbol *leaf);
	/* What kind of collection a pause's leaf is of, and its reason or NULL. Both are for
	 * g_free. */
	void (*name_collection)(const struct raw_symbol *leaf, char **kind, char **reason);
	/*
	 * NULL, or switches its probes for calls on through the environment, and gives a line that
	 * says so or NULL. file is the runtime that the command is known to run, or NULL.
	 */
	char *(*enable_calls)(struct elf_file *file);
};

/* NULL for RUNTIME_NONE. */
const struct runtime_probes *runtime_probes_for(enum runtime_kind kind);

/* Adds to a variable that holds options, and gives "NAME=OPTIONS". */
char *add_to_environment(const char *name, const char *options);
