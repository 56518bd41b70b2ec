/* The layout of C structures, from a file's DWARF. */
#pragma once

#include "elf/elf_file.h"

struct dwarf_types;

/* NULL if the file has no DWARF. The file must outlive the result. */
struct dwarf_types *dwarf_types_open(const struct elf_file *file);
void dwarf_types_free(struct dwarf_types *types);

/*
 * The offset of a member such as "location.label", or the structure's size if the member is "".
 * "len|as.heap.len" tries each in turn.
 */
bool dwarf_types_offset(struct dwarf_types *types, const char *structure, const char *member,
			u32 *offset);

typedef struct dwarf_types DwarfTypes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfTypes, dwarf_types_free)
