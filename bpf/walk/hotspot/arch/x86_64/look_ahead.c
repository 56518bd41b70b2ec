/* Following the code from a frame's pc. The stack is the same by every path, so any will do. */
#include "walk/hotspot/hotspot.h"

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

static ALWAYS_INLINE void go_to_start(struct walk *w)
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
	ahead->pc = w->stack.registers.pc;
	ahead->stored = ahead->moved_by = 0;
}

WALKER int hotspot_begin_look_ahead(struct walk *w, u32 steps)
{
	if (!w)
		return 0;

	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u32 fault = w->fault;

	/* Moves the window there, unless that page is untouched so far. */
	hotspot_stack_word(w, hotspot_register(w, REGISTER_SP));
	ahead->first_r13 = preserved_register(w, PRESERVED_R13);
	w->fault = fault;
	go_to_start(w);
	for (u32 i = 0; i < BRANCH_WORDS; i++)
		ahead->branches[i] = 0;
	ahead->blob_bytes = hotspot_blob_get(w, hotspot_at(w)->blob_bytes);
	ahead->steps_left = steps;
	ahead->stop = AHEAD_GOES_ON;
	ahead->code_address = ahead->rejoins = ahead->has_branched = 0;
	return 0;
}

static ALWAYS_INLINE bool is_in_blob(struct walk *w, u64 address)
{
	return address - hotspot_state(w)->blob < hotspot_state(w)->ahead.blob_bytes;
}

/* A branch is passed and taken by turns, which leads out of every loop that has a way out. */
static ALWAYS_INLINE int branch(struct walk *w, u64 target)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 *word = &ahead->branches[bounded(ahead->pc / 2 / 64, BRANCH_WORDS)];
	u64 bit = 1ULL << ahead->pc / 2 % 64;

	if (*word & bit && is_in_blob(w, target))
		ahead->pc = target;
	*word ^= bit;
	ahead->has_branched = true;
	return AHEAD_GOES_ON;
}

static ALWAYS_INLINE int jump(struct walk *w, u64 target)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;

	if (!is_in_blob(w, target))
		return AHEAD_LEAVES;
	if (target < ahead->pc && !ahead->has_branched && !ahead->rejoins)
		ahead->rejoins = target;
	ahead->pc = target;
	return AHEAD_GOES_ON;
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
	u32 opcode = ahead->instruction.opcode;
	u32 indirect = opcode == INDIRECT ? ahead->instruction.reg % 8 : 0;
	u64 target = ahead->pc + ahead->instruction.immediate;

	ahead->described = is_poll(&ahead->instruction) ? start : ahead->pc;
	if (opcode - BRANCH_BYTE < CONDITIONS || opcode - BRANCH_LONG < CONDITIONS)
		return branch(w, target);
	if (opcode == JUMP_BYTE || opcode == JUMP_LONG)
		return jump(w, target);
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

	ahead->at = ahead->pc - ahead->code_address;
	if (ahead->at <= CODE_BUFFER_BYTES - MAX_INSTRUCTION_BYTES)
		return true;
	ahead->code_address = ahead->pc;
	ahead->at = 0;
	return env_read(w, ahead->code, sizeof(ahead->code), ahead->pc);
}

static ALWAYS_INLINE int step_ahead(struct walk *w)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 start = ahead->pc;

	ahead->steps_left--;
	if (!fetch(w) || !hotspot_decode(w) || !hotspot_apply_instruction(w)) {
		ahead->stop = AHEAD_LOST;
		return STEP_DONE;
	}
	ahead->pc = ahead->code_address + ahead->at;
	ahead->stop = hotspot_follow_instruction(w, start);
	return ahead->stop == AHEAD_GOES_ON ? STEP_ON : STEP_DONE;
}

DEFINE_LOOP(repeat_step_ahead, step_ahead)

ALWAYS_INLINE int hotspot_look_ahead(struct walk *w)
{
	if (!w)
		return AHEAD_LOST;

	struct look_ahead *ahead = &hotspot_state(w)->ahead;

	if (ahead->stop == AHEAD_DEAD_END || ahead->stop == AHEAD_LEAVES)
		go_to_start(w);
	ahead->stop = AHEAD_GOES_ON;
	repeat_step_ahead(w, ahead->steps_left);
	return ahead->stop == AHEAD_GOES_ON ? AHEAD_LOST : (int)ahead->stop;
}

WALKER int hotspot_return_ahead(struct walk *w, u64 words)
{
	if (!w)
		return false;

	const struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 slot = ahead->registers[CODED_SP] + 8 * words - 8;
	u64 bp = words > 1 ? hotspot_word_ahead(w, slot - 8) : ahead->registers[CODED_BP];
	/* The call that made the frame has been made, so its word is not one that is yet to come.
	 */
	u64 pc = slot >= hotspot_register(w, REGISTER_SP) ? hotspot_stack_word(w, slot) : 0;

	return hotspot_set_caller(w, pc, slot + 8, bp);
}
