/*
 * An ELF file for this processor, open for a while. It is read with pread, not mapped: its owner
 * may truncate it at any time. Addresses are link-time ones. Not for use from two threads at once.
 */
#pragma once

#include <gelf.h>

#include "arch_elf.h"
#include "base/failure.h"
#include "base/ranges.h"

struct elf_file;

struct elf_symbol {
	const char *name; /* lives as long as the file */
	u64 address;
	u64 size;
	u8 type;    /* STT_* */
	u8 binding; /* STB_* */
};

struct elf_relocation {
	u64 address;
	u32 type; /* the processor's R_* */
	/* Where it points if that is in this file, else 0. */
	u64 target;
	const char *symbol; /* or "" */
	/* The function that chooses where it points at load time, or 0. */
	u64 resolver;
};

/*
 * The descriptor stays the caller's, and must outlive the result. The error is G_FILE_ERROR_NOMEM
 * for a file that is past a limit.
 */
struct elf_file *elf_file_open(int fd, GError **error);
void elf_file_free(struct elf_file *file);
Elf *elf_file_handle(const struct elf_file *file);
/* What debug_file_open_shared gave for it; -1 until set. The descriptor stays the caller's. */
void elf_file_set_shared_dwarf(struct elf_file *file, int fd);
int elf_file_shared_dwarf(const struct elf_file *file);

/* The loaded segments, as GElf_Phdr. */
const GArray *elf_file_segments(const struct elf_file *file);
bool segments_address_of(const GArray *segments, u64 offset, u64 *address);
bool segments_offset_of(const GArray *segments, u64 address, u64 *offset);

/* How many bytes it could read. */
size_t elf_file_read(const struct elf_file *file, u64 address, void *buffer, size_t size);
/* NULL if there is none, or if it is larger than any real one. */
Elf_Data *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* The entry point of a program or of the dynamic loader; 0 for a library. */
u64 elf_file_entry(const struct elf_file *file);
/* It is the C library, or does without one: a static program, or the dynamic loader. */
bool elf_file_may_hold_libc(const struct elf_file *file);
/* Sorted struct address_range. A segment of code may hold constants as well. */
GArray *elf_file_code_sections(const struct elf_file *file);

/* The defined symbols of .dynsym and .symtab, as struct elf_symbol. */
const GArray *elf_file_symbols(struct elf_file *file);
const struct elf_symbol *elf_file_symbol(struct elf_file *file, const char *name);

/* Its dynamic relocations, as struct elf_relocation, in the order of their tables. */
const GArray *elf_file_relocations(struct elf_file *file);
/* The dynamic relocation of an address, or the GOT entry of a symbol. NULL if there is none. */
const struct elf_relocation *elf_file_relocation(struct elf_file *file, u64 address);
const struct elf_relocation *elf_file_got_entry(struct elf_file *file, const char *symbol);

typedef struct elf_file ElfFile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)
