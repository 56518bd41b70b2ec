/*
 * Code that functions return to though it never called them: the way out of a signal handler, and
 * the root of a stack that makecontext set up. A caller is looked up by the byte before its return
 * address, so that byte counts as the trampoline's. Also the parts of setcontext and swapcontext
 * that run between two stacks, and those of clone that both parent and child run, which their
 * unwind information does not describe; and the roots of musl's threads, which have none.
 */
#pragma once

#include "elf/elf_file.h"
#include "unwind.h"

struct trampoline {
	/* If it has a name, from the byte before its first instruction. */
	struct address_range range;
	enum rule_kind kind;
	/* The C library's own name for it, which stripping removes. NULL for a part of a function.
	 */
	const char *name;
};

/* Sorted struct trampoline. It takes what go_functions_read gives. */
GArray *trampolines_find(struct elf_file *file, const GArray *go_functions);
