/*
 * What an instruction does to SP, and to the registers and stack words that SP and RBP may be
 * restored from. Those are only ever copied, so no other result is worked out.
 */
#include "walk/hotspot/path.h"

enum {
	/* A word further above SP is not in the frame. */
	MAX_FRAME_BYTES = 1 << 16,

	PUSH = 0x50,
	POP = 0x58,
	PUSH_LONG = 0x68,
	PUSH_BYTE = 0x6a,
	ARITHMETIC_LONG = 0x81,
	ARITHMETIC_BYTE = 0x83,
	MOVE_TO_RM = 0x89,
	MOVE_FROM_RM = 0x8b,
	LOAD_ADDRESS = 0x8d,
	POP_RM = 0x8f,
	PUSH_FLAGS = 0x9c,
	POP_FLAGS = 0x9d,
	LEAVE = 0xc9,
	/* Below this, arithmetic on two operands. The operation is in bits 3 to 5. */
	END_OF_ARITHMETIC = 0x40,
	TO_REG = 2,

	ADD = 0,
	AND = 4,
	SUBTRACT = 5,
	COMPARE = 7,
};

static ALWAYS_INLINE u64 *register_at(struct look_ahead *ahead, u32 number)
{
	return &ahead->registers[bounded(number, REGISTER_COUNT)];
}

static ALWAYS_INLINE bool is_in_frame(const struct look_ahead *ahead, u64 address)
{
	return address - ahead->registers[CODED_SP] < MAX_FRAME_BYTES;
}

ALWAYS_INLINE u64 hotspot_word_ahead(struct walk *w, u64 address)
{
	if (!w)
		return 0;
	return is_stored_ahead(w, address) ? word_stored_ahead(w, address)
					   : word_at_start(w, address);
}

/* 0 if it is not known. */
static ALWAYS_INLINE u64 operand_address(struct look_ahead *ahead)
{
	const struct instruction *instruction = &ahead->instruction;

	return instruction->rm == NO_BASE
		       ? 0
		       : *register_at(ahead, instruction->rm) + instruction->displacement;
}

/* Other registers have changed in ways that were not followed. */
static ALWAYS_INLINE bool operand_is_in_frame(struct look_ahead *ahead)
{
	return (ahead->instruction.rm == CODED_SP || ahead->instruction.rm == CODED_BP) &&
	       is_in_frame(ahead, operand_address(ahead));
}

static ALWAYS_INLINE u64 read_operand(struct walk *w)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;

	if (!ahead->instruction.in_memory)
		return *register_at(ahead, ahead->instruction.rm);
	return operand_is_in_frame(ahead) ? hotspot_word_ahead(w, operand_address(ahead)) : 0;
}

static ALWAYS_INLINE void write_operand(struct walk *w, u64 value)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;

	if (!ahead->instruction.in_memory)
		*register_at(ahead, ahead->instruction.rm) = value;
	else if (operand_is_in_frame(ahead))
		store_ahead(w, operand_address(ahead), value);
}

static ALWAYS_INLINE void push(struct walk *w, u64 value)
{
	store_ahead(w, hotspot_state(w)->ahead.registers[CODED_SP] -= 8, value);
}

static ALWAYS_INLINE u64 pop(struct walk *w)
{
	return hotspot_word_ahead(w, (hotspot_state(w)->ahead.registers[CODED_SP] += 8) - 8);
}

/* False for any other instruction. */
static ALWAYS_INLINE bool push_or_pop(struct walk *w)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	const struct instruction *instruction = &ahead->instruction;
	u32 opcode = instruction->opcode;
	u32 named = opcode % 8 + (instruction->rex & REX_B ? 8 : 0);

	if (opcode / 8 == PUSH / 8) {
		push(w, *register_at(ahead, named));
	} else if (opcode / 8 == POP / 8) {
		u64 value = pop(w);

		*register_at(ahead, named) = value;
	} else if (opcode == PUSH_LONG || opcode == PUSH_BYTE || opcode == PUSH_FLAGS) {
		push(w, 0);
	} else if (opcode == INDIRECT && instruction->reg % 8 == INDIRECT_PUSH) {
		push(w, read_operand(w));
	} else if (opcode == POP_RM) {
		write_operand(w, pop(w));
	} else if (opcode == POP_FLAGS) {
		ahead->registers[CODED_SP] += 8;
	} else if (opcode == LEAVE) {
		ahead->registers[CODED_SP] = ahead->registers[CODED_BP];
		ahead->registers[CODED_BP] = pop(w);
	} else {
		return false;
	}
	return true;
}

/* 0 if it is not known. */
static ALWAYS_INLINE u64 calculate(u32 operation, u64 value, s64 immediate)
{
	if (operation == ADD)
		return value + immediate;
	if (operation == SUBTRACT)
		return value - immediate;
	if (operation == AND)
		return value & immediate;
	return operation == COMPARE ? value : 0;
}

/* An instruction on whole registers. */
static ALWAYS_INLINE void move_or_calculate(struct walk *w)
{
	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	const struct instruction *instruction = &ahead->instruction;
	u64 *reg = register_at(ahead, instruction->reg), *rm = register_at(ahead, instruction->rm);
	u32 opcode = instruction->opcode;

	if (opcode == MOVE_TO_RM) {
		write_operand(w, *reg);
	} else if (opcode == MOVE_FROM_RM) {
		*reg = read_operand(w);
	} else if (opcode == LOAD_ADDRESS) {
		*reg = operand_address(ahead);
	} else if (opcode == ARITHMETIC_BYTE || opcode == ARITHMETIC_LONG) {
		if (!instruction->in_memory)
			*rm = calculate(instruction->reg % 8, *rm, instruction->immediate);
	} else if (opcode < END_OF_ARITHMETIC && opcode % 8 < 4 && opcode / 8 != COMPARE) {
		if (opcode & TO_REG)
			*reg = 0;
		else if (!instruction->in_memory)
			*rm = 0;
	}
}

WALKER int hotspot_apply_instruction(struct walk *w)
{
	if (!w)
		return false;

	struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 sp = ahead->registers[CODED_SP];

	if (!push_or_pop(w) && ahead->instruction.rex & REX_W)
		move_or_calculate(w);
	if (ahead->registers[CODED_SP] != sp)
		ahead->moved_by = ahead->instruction.opcode;
	if (ahead->registers[CODED_SP] - sp + MAX_FRAME_BYTES < 2 * MAX_FRAME_BYTES)
		return true;
	ahead->registers[CODED_SP] = sp;
	return false;
}

WALKER int hotspot_return_ahead(struct walk *w, u64 words)
{
	if (!w)
		return false;

	const struct look_ahead *ahead = &hotspot_state(w)->ahead;
	u64 slot = ahead->registers[CODED_SP] + 8 * words - 8;
	u64 bp = words > 1 ? hotspot_word_ahead(w, slot - 8) : ahead->registers[CODED_BP];
	/* The call that made the frame has been made, so its word is not yet to come. */
	u64 pc = slot >= hotspot_register(w, REGISTER_SP) ? hotspot_stack_word(w, slot) : 0;

	return hotspot_set_caller(w, pc, slot + 8, bp);
}
