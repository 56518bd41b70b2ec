/* The USDT probes that a file describes in its .note.stapsdt section. */
#pragma once

#include "elf/probe_point.h"

/* One site. A probe may have several. The strings live as long as the file. */
struct usdt_note {
	const char *provider;
	const char *name;
	/* As the assembler wrote them: "8@%rax -4@12(%rsp)". */
	const char *arguments;
	u64 address;
	u64 semaphore;
};

/* As struct usdt_note. Damaged notes are left out. */
GArray *usdt_notes(const struct elf_file *file);

/* Each argument's text. */
char **usdt_split_arguments(const struct usdt_note *note);
/* False if it is kept where a probe cannot read it. Its width and sign are set even then. */
bool usdt_parse_argument(const char *text, struct probe_argument *out);

/*
 * Each processor has these. The syntax is a regular expression whose groups are a constant, a
 * register, or a base with any of an offset, an index, and a scale or a shift.
 */
extern const char usdt_operand_syntax[];
bool usdt_parse_register(const char *name, u8 *number);

/*
 * Adds a struct probe_point for each site of the probe. Its arguments are the probe's with these
 * numbers, from 1; a 0 is none. The error says which cannot be read.
 */
bool usdt_add_points(const struct elf_file *file, const char *provider, const char *name, u32 role,
		     const unsigned numbers[PROBE_ARGUMENTS], GArray *points, GError **error);
