/*
 * Go's own table of functions, .gopclntab, as Go 1.18 and later write it. Go emits no .eh_frame,
 * and frame pointers alone would skip the caller of a function that has no frame. Stripping keeps
 * it.
 */
#pragma once

#include "elf/elf_file.h"

/* The pointers live as long as the file. */
struct go_function {
	struct address_range range;
	const char *name;
	/* A goroutine or a thread begins in it. */
	bool is_outermost;
	/* Its depths then say nothing of where its caller is. */
	bool switches_stacks;
	bool is_assembly;
	/* Lengths of code are in units of so many bytes. */
	u8 quantum;
	const u8 *depths;
	const u8 *table_end;
};

/* Each struct go_function, in order of address. Empty for any other file. */
GArray *go_functions_read(const struct elf_file *file);

/* A stretch of a function's code, in which SP lies so many bytes below where it began. */
struct go_depth {
	struct address_range range;
	s64 bytes;
	const u8 *next;
};

/* Moves a depth, which starts as zeros, to the next stretch. False after the last. */
bool go_next_depth(const struct go_function *function, struct go_depth *depth);
