/* The functions of one file by offset, named from its symbol tables and those of its debug file. */
#pragma once

#include "elf/elf_file.h"

struct symbols;

struct native_function {
	/* Link-time addresses: of the byte that was asked for, and of its function's start. */
	u64 address;
	u64 start;
	/* Still mangled; NULL if no symbol covers it. It lives as long as the symbols. */
	const char *name;
};

/* Either file may be NULL. Neither is needed afterwards. */
struct symbols *symbols_new(struct elf_file *file, struct elf_file *debug_file);
void symbols_free(struct symbols *symbols);
struct native_function symbols_find(const struct symbols *symbols, u64 offset);

/* A C++ or Rust name without parameters or hash; any other name as it is. The caller frees it. */
char *demangle(const char *name);

typedef struct symbols Symbols;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)
