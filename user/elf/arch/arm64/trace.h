/*
 * An instruction cannot hold an address, so code builds each in a register, sometimes long before
 * it is used. This follows a function's branches to tell what each instruction's registers hold.
 */
#pragma once

#include "arch_instructions.h"
#include "elf/elf_file.h"

enum known_kind {
	KNOWN_NOTHING,
	KNOWN_NUMBER,
	/* What adrp gives. */
	KNOWN_PAGE,
	KNOWN_ADDRESS,
	/* It was loaded from that address, or from that offset in some structure. */
	KNOWN_GLOBAL,
	KNOWN_FIELD,
};

/* What a register holds by one of the ways to an instruction. */
struct known {
	u64 value;
	u8 kind;
	/* No other way joins after the register was set. */
	bool is_certain;
};

struct traced_instruction {
	u64 address;
	u32 code;
	/* A call of a TLS descriptor, which changes no register but X0 and LR. */
	bool calls_descriptor;
	/* Rn and Rm before it, and Rd after it. */
	struct known first, second, result;
	/* The data or code that it loads, stores or takes the address of; or 0. */
	u64 named;
};

/* As struct traced_instruction, in order. It is cut short where the file ends. */
GArray *code_trace(const struct elf_file *file, u64 start, u64 bytes);

static inline const struct traced_instruction *traced_at(const GArray *trace, guint index)
{
	return &g_array_index(trace, struct traced_instruction, index);
}

/* mov Rd, #constant in any of its forms, but for movk. */
bool moves_number(u32 code, u64 *number);
