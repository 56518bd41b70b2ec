/*
 * The kernel's uprobes, planted in the target's processes and in no other. It serves one thread.
 *
 * The kernel keeps a breakpoint in an address space for as long as one of its threads has a perf
 * event on the probe. Events defined in tracefs can be inherited, so a child is probed from its
 * first instruction, through exec, and in a file that it maps later.
 */
#pragma once

#include "capture/event_type.h"
#include "native/probe_point.h"

struct breakpoints;
struct bpf_program;

struct breakpoints *breakpoints_new(struct capture *capture, GError **error);
/* Takes them all out, which is slow. */
void breakpoints_free(struct breakpoints *self);

/* Plants these struct probe_point in every process of the target, now and to come. */
bool breakpoints_plant(struct breakpoints *self, const struct code_file *file,
		       const struct elf_file *elf, const GArray *points,
		       const struct bpf_program *program, GError **error);

/*
 * Call it soon after each fork. A process that has inherited nothing is given everything, and if
 * that fails it is false with errno set.
 */
bool breakpoints_adopt(struct breakpoints *self, u32 pid, bool has_inherited);
/* Lets go of the processes that have exited. */
void breakpoints_tidy(struct breakpoints *self);
