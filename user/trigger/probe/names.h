/* Matching what the user wrote against the names of files, functions and probes. */
#pragma once

#include "trigger/probe/plan.h"

/* The event names no file, or this one: by a path, its name, or its name up to a . or a -. */
bool is_event_file(const struct probe_search *search, const struct code_file *file);

struct named_function {
	/* Of type STT_FUNC or STT_GNU_IFUNC, and one of that table of struct elf_symbol. */
	const struct elf_symbol *symbol;
	const GArray *symbols;
	/* Without its version. */
	const char *name;
};

/*
 * Gives each function of the file, which is open as elf, and then of its debug file, but no part
 * that was split off one. With demangles, names are as a stack shows them. It stops, and is false,
 * when take is.
 */
bool for_each_function(const struct code_file *file, struct elf_file *elf, bool demangles,
		       bool (*take)(void *context, const struct named_function *function),
		       void *context);

/* Those few of the names that are nearest to the wanted one, as "a, b, c"; NULL if none is near. */
char *near_names(const char *wanted, const GPtrArray *names);
