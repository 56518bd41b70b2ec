/*
 * A function's instructions, as far as it takes to choose places for probes in a stripped file,
 * and searches of a file's code that are much quicker than decoding it all.
 */
#pragma once

#include "elf/probe_point.h"

enum {
	MAX_LISTED_BYTES = 256 << 10,
	/* However a file is made, a search gives no more functions than this. */
	MAX_FOUND = 256,
};

enum operation {
	OPERATION_OTHER,
	OPERATION_MOVE,
	/* Sets the flags by the bits that both operands have. */
	OPERATION_TEST,
	OPERATION_BRANCH,
	OPERATION_JUMP,
	OPERATION_CALL,
	OPERATION_RETURN,
	/* What a function begins with, and a part that was split off one does not. */
	OPERATION_PROLOGUE,
};

struct listed_instruction {
	struct address_range range;
	enum operation operation;
	/*
	 * Absent if they are none that a probe could read. A branch that makes its own test has
	 * those of that test.
	 */
	struct probe_argument destination, source;
	/* The code or data that it names by a fixed address, or 0. It does not look through a GOT.
	 */
	u64 target;
	/* A bit for each register that it changes. */
	u32 changed;
	/* A call or jump through the pointer that is at the target. */
	bool through_pointer;
	/* A branch that depends on the sign alone. */
	bool by_sign;
	/* A computed jump that the compiler has marked as staying in its function. */
	bool is_switch;
};

/* As struct listed_instruction, which ranges_find can search. */
GArray *code_listing(const struct elf_file *file, struct address_range range);

static inline const struct listed_instruction *listed_at(const GArray *listing, guint index)
{
	return &g_array_index(listing, struct listed_instruction, index);
}

/* These take the file's functions, as functions_read gives them, and give some of them. */

/* Those that name an address in one of these sorted ranges, other than in themselves. */
GArray *functions_naming(const struct elf_file *file, const GArray *functions,
			 const GArray *targets);
/* Those that may pass this number as a second argument. */
GArray *functions_passing(const struct elf_file *file, const GArray *functions, u32 number);

/* The parts of those searches that processors share. Addresses come in order. */
void add_function_at(const GArray *functions, u64 address, GArray *found);
bool function_names_any(const struct elf_file *file, struct address_range function,
			const GArray *targets);

/* The addresses, as u64, of the instructions that call the function or jump to it directly. */
GArray *direct_calls_of(const struct elf_file *file, u64 function);

/* The address of these bytes, or of a string, among the file's constants; or 0. */
u64 constant_address(const struct elf_file *file, const void *bytes, size_t size);
u64 constant_text_address(const struct elf_file *file, const char *text);
/* Adds a point for each return instruction in the range. See also exits.h. */
void add_return_points(const struct elf_file *file, struct address_range range,
		       struct probe_site site, GArray *points);
