/*
 * Facts read off a function's instructions. A stripped runtime still exports small accessors, and
 * they show where its private variables are. Addresses are link-time ones.
 */
#pragma once

#include "code.h"
#include "elf/elf_file.h"

enum {
	MAX_LOADS = 6
};

/*
 * A value as a chain of loads. Start from the thread-local variable's block, or else from the
 * file's load bias; then for each offset in turn, add it and load.
 */
struct access_path {
	/* Its model is TLS_NONE for a chain that starts at a global. Its addend is offsets[0]. */
	struct tls_variable tls;
	u32 load_count;
	s64 offsets[MAX_LOADS];
	/* How far the last value is shifted right, for a bit field. */
	u32 shift;
};

/* What the function returns when it takes no conditional branch. False if that is no such chain. */
bool code_returned_value(struct elf_file *file, u64 function, struct access_path *path);

/* Where the function first branches after it has stored to memory other than its stack, or 0. */
u64 code_end_of_first_stores(struct elf_file *file, u64 function);

enum reference_kind {
	/* A call, or a jump out of the range; through the PLT or GOT too. */
	REFERENCE_CALL,
	/* A global that is read or written, or whose address is taken. */
	REFERENCE_DATA,
	/* A conditional jump out of the range, as to a part that was split off the function. */
	REFERENCE_BRANCH,
	/* A constant that is moved. Without PIE it may be an address. */
	REFERENCE_NUMBER,
};

struct code_reference {
	enum reference_kind kind;
	u64 address;
	/* Of the access; 0 if only the address is taken. */
	u32 bytes;
};

/* The struct code_reference of each instruction in the range that refers to this file, in order. */
GArray *code_references(struct elf_file *file, struct address_range range);

/* A call of a function pointer that is in a register, or in a structure that one points to. */
struct pointer_call {
	u64 return_address;
	bool in_structure;
	s64 offset;
};

/* The struct pointer_call of each such instruction in the range, in order. */
GArray *code_pointer_calls(struct elf_file *file, struct address_range range);
