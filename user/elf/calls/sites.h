/* The entry of a function and all its ways out, for probes that follow its calls to their end. */
#pragma once

#include "elf/probe_point.h"

/*
 * Adds one point for each place, with the roles of include/call_roles.h: in the function, in the
 * parts that were split off it, and in the functions of this file that it ends by jumping to. The
 * entry gets that argument. The symbols, as struct elf_symbol, are the file's or its debug file's.
 *
 * It fails if any of that code cannot be decoded whole.
 */
bool add_call_sites(struct elf_file *file, const GArray *symbols, const struct elf_symbol *function,
		    struct probe_argument argument, GArray *points, GError **error);
