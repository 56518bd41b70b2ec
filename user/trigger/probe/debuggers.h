/*
 * The places where a debugger sets breakpoints of its own accord. It would take our breakpoint for
 * the code there, and write it back when it leaves. The target would then die of SIGTRAP.
 */
#pragma once

#include "elf/probe_point.h"

/* False if one of these struct probe_point is at such a place. */
bool check_clear_of_debuggers(struct elf_file *elf, const char *path, const GArray *points,
			      GError **error);

/* Adds points that fire as the loader's hook for debuggers does, in its callers. */
void add_loader_points(struct elf_file *elf, GArray *points);
