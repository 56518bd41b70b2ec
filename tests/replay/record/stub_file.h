/*
 * An ELF file that stands in for a real one. It has the same segments, with holes for their
 * content, and only the symbols, relocations, data and unwind entries that were needed. It has no
 * instructions and no DWARF, so a runtime in it is laid out by our own tables.
 */
#pragma once

#include "elf/elf_file.h"

/* Addresses are link-time ones. Strings are interned. */
struct file_needs {
	GArray *frames;      /* u64 file offsets, whose functions get unwind entries and names */
	GArray *functions;   /* u64 addresses, whose functions get unwind entries */
	GArray *symbols;     /* struct elf_symbol */
	GArray *relocations; /* struct elf_relocation */
	GArray *data;        /* struct address_range */
};

struct file_needs *file_needs_new(void);
void file_needs_free(struct file_needs *needs);

/* A floating PIECES_TYPE. It adds what the frames need to the other needs. */
GVariant *stub_file_make(struct elf_file *real, struct file_needs *needs, char **secrets);
