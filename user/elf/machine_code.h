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

/* A value on its way to being an access_path: what the path's loads give, plus the displacement. */
struct chain {
	enum {
		CHAIN_UNKNOWN,
		/* A number, which in a file that is not position-independent may be an address. */
		CHAIN_GLOBAL,
		CHAIN_THREAD_LOCAL,
		/* A descriptor's result, which the thread pointer has yet to be added to. */
		CHAIN_THREAD_OFFSET,
	} origin;
	struct access_path path;
	s64 displacement;
};

static inline struct chain thread_local_chain(enum tls_model model, s64 value)
{
	return (struct chain){ CHAIN_THREAD_LOCAL, .path.tls = { .model = model, .value = value } };
}

/* The offset may also be a number, or have been loaded from the GOT. */
static inline struct chain chain_add_thread_pointer(struct chain offset)
{
	struct chain sum = { CHAIN_UNKNOWN };

	if (offset.origin == CHAIN_THREAD_OFFSET)
		sum = thread_local_chain(offset.path.tls.model, offset.path.tls.value);
	else if (offset.origin == CHAIN_GLOBAL && offset.path.load_count == 1)
		sum = thread_local_chain(TLS_OFFSET_IN_GOT, offset.path.offsets[0]);
	else if (offset.origin == CHAIN_GLOBAL && !offset.path.load_count)
		sum = thread_local_chain(TLS_FIXED, 0);
	sum.displacement = offset.displacement;
	return sum;
}

static inline struct chain chain_load(struct chain address)
{
	if ((address.origin != CHAIN_GLOBAL && address.origin != CHAIN_THREAD_LOCAL) ||
	    address.path.load_count == MAX_LOADS)
		return (struct chain){ CHAIN_UNKNOWN };
	address.path.offsets[address.path.load_count++] = address.displacement;
	address.displacement = 0;
	return address;
}

/* It is the address of a GOT entry of that type. */
static inline bool chain_is_relocation(struct elf_file *file, const struct chain *chain, u32 type)
{
	const struct elf_relocation *relocation =
		chain->origin == CHAIN_GLOBAL && !chain->path.load_count
			? elf_file_relocation(file, chain->displacement)
			: NULL;

	return relocation && relocation->type == type;
}

static inline bool chain_finish(const struct chain *chain, struct access_path *path)
{
	*path = chain->path;
	path->tls.addend = (s32)path->offsets[0];
	return chain->origin != CHAIN_UNKNOWN && path->load_count && !chain->displacement;
}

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
