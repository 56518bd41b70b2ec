/* Source lines and inlined functions of native code, from DWARF. */
#pragma once

#include "elf/elf_file.h"

struct source_lines;

/* The strings live as long as the source_lines. */
struct source_place {
	/* The function that was inlined, perhaps mangled; NULL for the one that holds the code. */
	const char *inlined_function;
	const char *path;
	u32 line;
	u32 first_line;
};

/*
 * NULL if the file has no DWARF. shared_fd is from debug_file_open_shared. The descriptors stay the
 * caller's, and must outlive the result.
 */
struct source_lines *source_lines_open(int fd, int shared_fd);
void source_lines_free(struct source_lines *lines);

/* Appends the places of a link-time address, from the outermost function inwards. */
void source_lines_find(struct source_lines *lines, u64 address, GArray *places);

typedef struct source_lines SourceLines;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceLines, source_lines_free)
