/* The events that have their probes inside a runtime, where each runtime finds its own. */
#pragma once

#include "elf/probe_point.h"
#include "profile/profile.h"
#include "runtime/runtime.h"

/* Adds the build's struct probe_point. The error says why it cannot give the event. */
typedef bool find_points_function(const struct runtime_image *image, struct elf_file *file,
				  GArray *points, GError **error);

struct runtime_event {
	/* As -e takes it. */
	const char *name;
	/* Without a function, lack says why the runtime has no such event. */
	find_points_function *find;
	const char *lack;
	/* NULL, or the likely cause if the probes never fire. */
	const char *when_empty;
	/* NULL, or the values that its probes count in place of the event's usual ones. */
	const struct value_type *values;
	/*
	 * NULL, or switches its probes on through the environment, and gives a line that says so or
	 * NULL. file is the runtime that the command is known to run, or NULL.
	 */
	char *(*enable)(struct elf_file *file);
	/* NULL, or what takes the place of find under --live. */
	find_points_function *find_live;
	/* NULL, or what takes its place without -i: sites that are cheaper, and sample by
	 * themselves. */
	find_points_function *find_sampling;
};

/* USDT probes that are there, but fire only if the target has switched them on, or never. */
struct silent_probe {
	/* A shell pattern for PROVIDER:NAME. */
	const char *pattern;
	const char *cause;
};

/* Each array ends with an element of zeros. */
struct runtime_probes {
	const struct runtime_event *events;
	/* May be NULL. */
	const struct silent_probe *silent;
	/* The name of the class in an allocation's leaf. The caller frees it. */
	char *(*name_class)(const struct raw_symbol *leaf);
	/* What kind of collection a pause's leaf is of, and its reason or NULL. Both are for
	 * g_free. */
	void (*name_collection)(const struct raw_symbol *leaf, char **kind, char **reason);
};

/* NULL if the runtime says nothing of that event. */
const struct runtime_event *runtime_event_find(const struct runtime *runtime, const char *name);

/* Those that the function picks, as "A, B or C". The caller frees it. */
char *runtime_titles(bool (*picks)(const struct runtime *runtime, const void *context),
		     const void *context);

/*
 * Changes the environment so that a command that will map these files gives the event. NULL, or a
 * line for g_free that says how.
 */
char *runtimes_enable_event(const char *name, char *const *expected_files);

/* NULL, or why the USDT probe PROVIDER:NAME may never fire. */
const char *runtimes_explain_silence(const char *probe);

/* Adds to a variable that holds options, and gives "NAME=OPTIONS". */
char *add_to_environment(const char *name, const char *options);
