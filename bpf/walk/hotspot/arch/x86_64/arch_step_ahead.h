/* Following one instruction of x86-64. It is a part of look_ahead.c. */
#pragma once

#include "walk/hotspot/path.h"

enum {
	BRANCH_BYTE = 0x70,
	TEST = 0x85,
	RETURN = 0xc3,
	BREAKPOINT = 0xcc,
	CALL = 0xe8,
	JUMP_LONG = 0xe9,
	JUMP_BYTE = 0xeb,
	HALT = 0xf4,
	UNDEFINED = ESCAPED_OPCODE + 0x0b,
	BRANCH_LONG = ESCAPED_OPCODE + 0x80,
	CONDITIONS = 16,
	PRESERVED_R13 = PRESERVED_REGISTERS - HIGH_REGISTERS + REGISTER_R13 - REGISTER_R12,
};

static ALWAYS_INLINE void rewind_registers(struct walk *w)
{
	/* DWARF's number for each register, a hex digit each, the first lowest. */
	const u64 order = 0xfedcba9854673120;
	/* After a call the others mean nothing, or hold where they were saved. */
	const u64 kept = 1 << REGISTER_SP | 1 << REGISTER_BP | 1 << REGISTER_BX;
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 known = opaque(w->stack.registers.interrupted ? ~0ULL : kept);

	for (u32 i = 0; i < REGISTER_COUNT; i++) {
		u32 number = order >> 4 * i & 0xf;

		ahead->registers[i] = hotspot_register(w, number) & -opaque(known >> number & 1);
	}
	ahead->registers[CODED_R13] = ahead->first_r13;
	ahead->moved_by = 0;
}

/* Notes what every path starts with. */
static ALWAYS_INLINE void note_start(struct walk *w)
{
	hotspot_state(w)->ahead.first_r13 = preserved_register(w, PRESERVED_R13);
	hotspot_state(w)->ahead.code_address = 0;
}

/* test [reg], eax. A poll's PcDesc is at its start, and a call's at its end. */
static ALWAYS_INLINE bool is_poll(const struct instruction *instruction)
{
	return instruction->opcode == TEST && instruction->in_memory && !instruction->reg;
}

/* Moves the pc as the instruction before it says, and gives an enum ahead. */
static ALWAYS_INLINE int hotspot_follow_instruction(struct walk *w, u64 start)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	struct path_ahead *path = &hotspot_state(w)->path;
	u32 opcode = ahead->instruction.opcode;
	u32 indirect = opcode == INDIRECT ? ahead->instruction.reg % 8 : 0;
	u64 target = path->pc + ahead->instruction.immediate;

	path->described = is_poll(&ahead->instruction) ? start : path->pc;
	if (opcode - BRANCH_BYTE < CONDITIONS || opcode - BRANCH_LONG < CONDITIONS)
		return branch_ahead(w, target);
	if (opcode == JUMP_BYTE || opcode == JUMP_LONG)
		return jump_ahead(w, target);
	if (opcode == CALL || indirect == INDIRECT_CALL || is_poll(&ahead->instruction))
		return AHEAD_MAY_BE_DESCRIBED;
	if (opcode == HALT || opcode == BREAKPOINT || opcode == UNDEFINED ||
	    indirect == INDIRECT_JUMP)
		return AHEAD_DEAD_END;
	return opcode == RETURN ? AHEAD_RETURNS : AHEAD_GOES_ON;
}

static ALWAYS_INLINE bool fetch(struct walk *w)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 pc = hotspot_state(w)->path.pc;

	ahead->at = pc - ahead->code_address;
	if (ahead->at <= CODE_BUFFER_BYTES - MAX_INSTRUCTION_BYTES)
		return true;
	ahead->code_address = pc;
	ahead->at = 0;
	return env_read(w, ahead->code, sizeof(ahead->code), pc);
}

/* Moves past the instruction at the path's pc, and gives an enum ahead. */
static ALWAYS_INLINE int take_instruction(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 start = state->path.pc;

	if (!fetch(w) || !hotspot_decode(w) || !hotspot_apply_instruction(w))
		return AHEAD_LOST;
	state->path.pc = state->ahead.code_address + state->ahead.at;
	return hotspot_follow_instruction(w, start);
}
