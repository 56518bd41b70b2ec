/* The cheapest place for a probe that wants each call of a function, and its arguments. */
#pragma once

#include "elf/probe_point.h"

/*
 * The kernel emulates a branch or a push, but has to step through most other instructions, at
 * over three times the cost. So this gives the function's first such place, if each call passes it
 * once, with the stack pointer, the site's arguments and all memory still as they were at the
 * entry. Otherwise it gives the entry.
 */
u64 cheapest_entry(const struct elf_file *file, const struct elf_symbol *function,
		   const struct probe_site *site);
