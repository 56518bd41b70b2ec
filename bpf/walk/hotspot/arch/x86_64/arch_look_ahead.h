/*
 * HotSpot has no unwind tables, and its assembly moves SP as it likes. But the code that is still
 * to run must undo that. So the walker follows it, doing to a copy of the registers only what bears
 * on the stack, until it returns or comes to a place where the frame's size is known.
 */
#pragma once

#include "walk/walk.h"

enum {
	MAX_INSTRUCTION_BYTES = 15,
	CODE_BUFFER_BYTES = 128,
	BRANCH_WORDS = 8,
	/* Opcodes that follow 0F have this added. Those of VEX, EVEX and longer escapes are OTHER.
	 */
	ESCAPED_OPCODE = 0x100,
	OTHER_OPCODE = 0x200,
	/* The opcode whose ModRM picks one of these. */
	INDIRECT = 0xff,
	INDIRECT_CALL = 2,
	INDIRECT_JUMP = 4,
	INDIRECT_PUSH = 6,
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
	/* Registers as instructions number them, which is not as DWARF does. */
	CODED_CX = 1,
	CODED_SP = 4,
	CODED_BP = 5,
	CODED_R13 = 13,
	/* For an address that is more than a register and a displacement. */
	NO_BASE = REGISTER_COUNT,
};

struct instruction {
	u32 opcode, rex;
	/* From ModRM. If in_memory, rm is the address's base. */
	u32 reg, rm, in_memory;
	s32 displacement, immediate;
	/* An operand-size prefix. */
	u32 is_short;
};

/* Why looking ahead stopped. */
enum ahead {
	AHEAD_GOES_ON,
	/* At a ret. */
	AHEAD_RETURNS,
	/* At a jump out of the blob. */
	AHEAD_LEAVES,
	/* Just after a call, or at a safepoint poll. It can go on from there. */
	AHEAD_MAY_BE_DESCRIBED,
	/* At a trap, or a jump to an address that is computed. Another path may do better. */
	AHEAD_DEAD_END,
	/* At what cannot be followed, or after too many instructions. */
	AHEAD_LOST,
};

struct look_ahead {
	u64 pc;
	/* Where the PcDesc of the last instruction is, if it has one. */
	u64 described;
	u64 registers[REGISTER_COUNT];
	/* At the start. It may be the SP of the interpreter's caller. */
	u64 first_r13;
	u64 blob_bytes;
	u32 stop, steps_left;
	/* Where a jump back leads that the code takes whatever happens, or 0. */
	u64 rejoins;
	u64 has_branched;
	/* The opcode that last moved SP. */
	u64 moved_by;
	/* A bit for each pair of the walk's scratch words that is an address and what it was given.
	 */
	u64 stored;
	/* A bit for each conditional jump, by its address: whether to take it next time. */
	u64 branches[BRANCH_WORDS];

	struct instruction instruction;
	u64 code_address;
	/* The index of the next byte to decode. */
	u64 at;
	u8 code[CODE_BUFFER_BYTES];
};

static ALWAYS_INLINE bool is_at_computed_jump(const struct look_ahead *ahead)
{
	return ahead->stop == AHEAD_DEAD_END && ahead->instruction.opcode == INDIRECT;
}

/* decode.c. The first gives what the second needs to know. */

u32 hotspot_decode_opcode(struct walk *w);
int hotspot_decode_operands(struct walk *w, u32 form);

/* Sets the instruction from the code, and moves past it. False if it is not one. */
static ALWAYS_INLINE bool hotspot_decode(struct walk *w)
{
	return hotspot_decode_operands(w, hotspot_decode_opcode(w));
}

/* effects.c */

/* Does what the instruction does to the stack. False if SP is no longer known. */
int hotspot_apply_instruction(struct walk *w);
/* A word of the stack as it will be by then, or 0. It does not set fault. */
u64 hotspot_word_ahead(struct walk *w, u64 address);

/* look_ahead.c, in the state's blob */

/* Starts at the walk's registers, with a limit to the instructions on all paths together. */
int hotspot_begin_look_ahead(struct walk *w, u32 steps);
/* Gives an enum ahead. After a dead end or a jump out it starts again, and branches otherwise. */
int hotspot_look_ahead(struct walk *w);
/* Sets the caller for a frame that has that many words where looking ahead stopped. */
int hotspot_return_ahead(struct walk *w, u64 words);
