/*
 * The kernel's uprobes, in the target's processes and in no other. It serves one thread at a time.
 *
 * The kernel keeps a breakpoint in an address space for as long as one of its threads has a perf
 * event on the probe. Events defined in tracefs can be inherited, so a child is probed from its
 * first instruction, through exec, and in a file that it maps later.
 *
 * The kernel's return probes are not offered. They rewrite the stack, which breaks fibers and Go,
 * and on Linux 6.11 to 6.13 a seccomp filter kills the target in their trampoline. See elf/exits.h.
 */
#pragma once

#include "elf/probe_point.h"
#include "kernel/kernel.h"

struct uprobes;

struct uprobes *uprobes_new(const struct kernel *kernel, GError **error);
/* Takes them all out, which is slow. */
void uprobes_free(struct uprobes *self);

/* Attaches these struct probe_point in every process of the target, now and to come. */
bool uprobes_attach(struct uprobes *self, int fd, const char *path, const struct elf_file *elf,
		    const GArray *points, const char *program, GError **error);

/*
 * Call it soon after each fork. A process that has inherited nothing is given everything, and if
 * that fails it is false with errno set.
 */
bool uprobes_adopt(struct uprobes *self, u32 pid, bool has_inherited);
/* The threads that are to have probes, as struct listed_thread. The profiler's are among them. */
GArray *uprobes_list_threads(const struct uprobes *self, GError **error);

/* Takes out those whose sites are provisional. */
void uprobes_retire(struct uprobes *self);

/* Lets go of the processes that have exited. */
void uprobes_tidy(struct uprobes *self);
