/*
 * What an instruction does to the pc, to SP, FP and LR, and to the registers and stack words that
 * those may be restored from. No other result is worked out.
 */
#include "walk/hotspot/path.h"

enum {
	/* A word further above SP is not in the frame. */
	MAX_FRAME_BYTES = 1 << 20,
	/* The options of an extended register, and its shift, that leave it as it is. */
	UNEXTENDED = 0x18,
	LOGICAL_AND = 0,
	LOGICAL_OR = 1,
};

static ALWAYS_INLINE void set_register(struct look_ahead *ahead, u32 number, u64 value)
{
	u64 index = bounded(number, REGISTER_COUNT);

	ahead->registers[index] = value;
	ahead->known |= 1ULL << index;
}

/* Where the number 31 means zero. */
static ALWAYS_INLINE u64 operand(const struct look_ahead *ahead, u32 number)
{
	return number == REGISTER_ZERO ? 0 : register_ahead(ahead, number);
}

static ALWAYS_INLINE u64 plus(u64 value, u64 addend)
{
	return value ? value + addend : 0;
}

ALWAYS_INLINE u64 hotspot_word_ahead(struct walk *w, u64 address)
{
	if (!w)
		return 0;
	if (is_stored_ahead(w, address))
		return word_stored_ahead(w, address);
	return address - hotspot_register(w, REGISTER_SP) < MAX_FRAME_BYTES
		       ? word_at_start(w, address)
		       : 0;
}

/* add or sub Xd, Xn, Xm, with Xm shifted or extended. It sets no flags. */
static ALWAYS_INLINE bool is_add_register(u32 code)
{
	return (code & 0xbf000000) == 0x8b000000;
}

static ALWAYS_INLINE u64 sum_of_registers(struct walk *w, u32 code)
{
	const struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 first = register_ahead(ahead, code_rn(code)), second = operand(ahead, code_rm(code));

	/* A jump into a table of code is taken to its end, which the first operand has. */
	if (is_in_blob(w, first))
		return first;
	/* Only the extended form can name SP. */
	if (!code_field(code, 21, 1) || code_field(code, 10, 6) != UNEXTENDED || !second)
		return 0;
	return plus(first, code_field(code, 30, 1) ? -second : second);
}

/* SP is aligned with an and, and some constants are made with an orr. */
static ALWAYS_INLINE u64 logical_result(const struct look_ahead *ahead, u32 code)
{
	u32 operation = code_field(code, 29, 2);
	u64 constant = logical_constant(code);

	if (operation == LOGICAL_AND)
		return operand(ahead, code_rn(code)) & constant;
	return operation == LOGICAL_OR && code_rn(code) == REGISTER_ZERO ? constant : 0;
}

/* What the instruction leaves in Rd, or 0. */
static ALWAYS_INLINE u64 result_of(struct walk *w, u32 code, u64 pc)
{
	const struct look_ahead *ahead = &hotspot_state(w)->ahead;

	if (is_add_constant(code))
		return plus(register_ahead(ahead, code_rn(code)), constant_added(code));
	if (is_move(code))
		return operand(ahead, code_rm(code));
	if (is_move_constant(code) || is_move_part(code))
		return constant_moved(code, operand(ahead, code_rd(code)));
	if (is_address(code))
		return address_made(code, pc);
	if (is_logical_constant(code))
		return logical_result(ahead, code);
	return is_add_register(code) ? sum_of_registers(w, code) : 0;
}

/* ld1 or st1 of whole vectors, which then moves its base. */
static ALWAYS_INLINE bool is_vector_push_or_pop(u32 code)
{
	return (code & 0xbfa02000) == 0x0c802000 && code_rn(code) == REGISTER_SP;
}

/* SP after one of those, or 0. */
static ALWAYS_INLINE u64 after_vectors(const struct look_ahead *ahead, u32 code)
{
	/* How many vectors each opcode has, a hex digit each, the first lowest. */
	const u64 counts = 0x0000020013000400;
	u64 bytes = (counts >> 4 * code_field(code, 12, 4) & 0xf) << (3 + code_field(code, 30, 1));

	if (code_rm(code) != REGISTER_ZERO)
		bytes = register_ahead(ahead, code_rm(code));
	return bytes ? register_ahead(ahead, REGISTER_SP) + bytes : 0;
}

static ALWAYS_INLINE void load_or_store(struct walk *w, bool is_load, u32 number, u64 address)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;

	if (!is_load)
		store_ahead(w, address, operand(ahead, number));
	else if (number != REGISTER_ZERO)
		set_register(ahead, number, hotspot_word_ahead(w, address));
}

/* Of one at SP or FP. Other bases have changed in ways that were not followed. */
static ALWAYS_INLINE void apply_access(struct walk *w, u32 code, const struct memory_access *access)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 base = register_ahead(ahead, access->base);

	if (base && access->bytes == 8 && !access->is_vector) {
		load_or_store(w, access->is_load, access->first, base + access->offset);
		if (access->is_pair)
			load_or_store(w, access->is_load, access->second,
				      base + access->offset + 8);
	} else if (access->is_load && !access->is_vector) {
		ahead->known &= ~(u64)general_bit(code_rd(code));
		ahead->known &= ~(u64)(access->is_pair ? general_bit(access->second) : 0);
	}
	if (access->moves_base)
		set_register(ahead, access->base, plus(base, access->moves_base));
}

/* Gives an enum ahead. */
static ALWAYS_INLINE int apply(struct walk *w, u32 code, u64 pc)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 sp = register_ahead(ahead, REGISTER_SP);
	struct memory_access access;

	if ((code_rn(code) == REGISTER_SP || code_rn(code) == REGISTER_FP) &&
	    decode_access(code, &access)) {
		/* The interpreter keeps nothing below FP but the words of its own frames. */
		if (access.base == REGISTER_FP && access.offset < 0 &&
		    hotspot_in_interpreter(w, pc))
			return AHEAD_IN_FRAME;
		apply_access(w, code, &access);
	} else if (is_vector_push_or_pop(code)) {
		set_register(ahead, REGISTER_SP, after_vectors(ahead, code));
	} else {
		u64 changed = opaque(registers_changed(code)), result = result_of(w, code, pc);

		ahead->known &= ~changed;
		if (changed >> code_rd(code) & 1)
			set_register(ahead, code_rd(code), result);
	}
	if (!register_ahead(ahead, REGISTER_SP))
		set_register(ahead, REGISTER_SP, sp > MADE_UP_SP ? MADE_UP_SP : sp - PAGE_BYTES);
	return AHEAD_GOES_ON;
}

/* A way out of the blob is of use only if it shows where the caller is. */
static ALWAYS_INLINE int go_out(struct walk *w, int stop)
{
	const struct look_ahead *ahead = &hotspot_state(w)->ahead;

	return register_ahead(ahead, ahead->link) && register_ahead(ahead, REGISTER_SP) > MADE_UP_SP
		       ? stop
		       : AHEAD_DEAD_END;
}

static ALWAYS_INLINE int jump(struct walk *w, u64 target)
{
	return jump_ahead(w, target) == AHEAD_LEAVES ? go_out(w, AHEAD_LEAVES) : AHEAD_GOES_ON;
}

/* ldr Xt, [Xn, Rm] */
static ALWAYS_INLINE bool is_load_from_table(u32 code)
{
	return (code & 0xffe00c00) == 0xf8600800;
}

static ALWAYS_INLINE int jump_to_register(struct walk *w, u32 number, u64 pc)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 target = operand(ahead, number), before = pc - INSTRUCTION_BYTES;

	ahead->before_jump = block_load(w, before) ? block_value(w, before, INSTRUCTION_BYTES) : 0;
	if (!hotspot_in_interpreter(w, pc))
		return jump(w, target);
	/* To the next bytecode. */
	if (is_load_from_table(ahead->before_jump))
		return AHEAD_IN_FRAME;
	if (number < REGISTER_X19)
		return jump(w, target);
	/* The entries of Math.sin and the like keep their return address where a call leaves it. */
	set_register(ahead, REGISTER_LR, target);
	return go_out(w, AHEAD_RETURNS);
}

/* udf; or brk, hlt or the dcps1 with which HotSpot stops. */
static ALWAYS_INLINE bool is_trap(u32 code)
{
	return !(code >> 16) || (code >> 24 == 0xd4 && !is_system_call(code));
}

WALKER int hotspot_take_instruction(struct walk *w)
{
	if (!w || !block_load(w, hotspot_state(w)->path.pc))
		return AHEAD_LOST;

	struct hotspot_state *state = hotspot_state(w);
	u64 pc = state->path.pc;
	u32 code = block_value(w, pc, INSTRUCTION_BYTES);

	state->path.pc = pc + INSTRUCTION_BYTES;
	if (is_branch(code))
		return branch_ahead(w, branch_target(code, pc));
	if (is_direct_jump(code))
		return jump(w, branch_target(code, pc));
	if (is_indirect_jump(code))
		return jump_to_register(w, code_rn(code), pc);
	if (is_return(code))
		return go_out(w, AHEAD_RETURNS);
	if (is_trap(code))
		return AHEAD_DEAD_END;
	/* A poll's PcDesc is at its start, and a call's at its end. */
	state->path.described = is_call(code) ? state->path.pc : pc;
	if (is_call(code))
		state->ahead.known &= ~(1ULL << REGISTER_LR | 1ULL << REGISTER_X0);
	return is_call(code) || is_safepoint_poll(code) ? AHEAD_MAY_BE_DESCRIBED
							: apply(w, code, pc);
}

WALKER int hotspot_return_ahead(struct walk *w, u64 words)
{
	if (!w)
		return false;

	const struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 sp = register_ahead(ahead, REGISTER_SP) + 8 * words;
	u64 pc = words ? hotspot_word_ahead(w, sp - 8) : register_ahead(ahead, ahead->link);
	u64 fp = words ? hotspot_word_ahead(w, sp - 16) : register_ahead(ahead, REGISTER_FP);

	return hotspot_return_to(w, pc, sp, fp);
}
