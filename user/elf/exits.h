/* Every way out of a function, for probes that want its result and leave its stack alone. */
#pragma once

#include "elf/listing.h"

/* Where a jump with a target leads, through the PLT and GOT. 0 if that is not in this file. */
u64 jump_target(struct elf_file *file, const struct listed_instruction *jump);

/*
 * Adds a point of that role, whose argument is the result, at each return of the function, of the
 * parts that were split off it and of the functions that it jumps to. Others may pass there too.
 * A jump that leaves the file, or goes through a variable, is not followed.
 */
void add_exit_points(struct elf_file *file, u64 function, u32 role, GArray *points);

/*
 * Moves such a point, where it can, from its return back to the branch that checks the stack
 * protector. The kernel emulates a branch, but has to step through a return, at several times the
 * cost. The stack pointer there is not yet that of the function's entry.
 */
void hasten_exit_point(struct elf_file *file, const GArray *functions, struct probe_point *point);
