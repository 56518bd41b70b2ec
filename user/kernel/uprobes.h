/*
 * The kernel's uprobes, attached in the target's processes and in no other. It serves one thread.
 *
 * The kernel keeps a breakpoint in an address space for as long as one of its threads has a perf
 * event on the probe. Events defined in tracefs can be inherited, so a child is probed from its
 * first instruction, through exec, and in a file that it maps later.
 */
#pragma once

#include "elf/probe_point.h"
#include "trigger/event.h"

struct uprobes;
struct bpf_program;

struct uprobes *uprobes_new(struct capture *capture, GError **error);
/* Takes them all out, which is slow. */
void uprobes_free(struct uprobes *self);

/* Attaches these struct probe_point in every process of the target, now and to come. */
bool uprobes_attach(struct uprobes *self, const struct code_file *file, const struct elf_file *elf,
		    const GArray *points, const struct bpf_program *program, GError **error);

/*
 * Call it soon after each fork. A process that has inherited nothing is given everything, and if
 * that fails it is false with errno set.
 */
bool uprobes_adopt(struct uprobes *self, u32 pid, bool has_inherited);
/* Lets go of the processes that have exited. */
void uprobes_tidy(struct uprobes *self);
