#include "elf/unwind/effect.h"

#include <string.h>

#include "zydis_register.h"

enum {
	CALL_OPCODE = 0xe8,
	CALL_BYTES = 5,
};

static s8 whole_register(const ZydisDecodedOperand *operand)
{
	bool is_whole = operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 64;

	return (s8)(is_whole ? register_number(operand->reg.value) : NO_REGISTER);
}

static void note_address(struct effect *effect, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;

	effect->is_thread_local = memory->segment == ZYDIS_REGISTER_FS;
	effect->displacement = memory->disp.value;
	if (memory->index != ZYDIS_REGISTER_NONE)
		return;
	if (memory->base == ZYDIS_REGISTER_RIP)
		effect->displacement += (s64)effect->range.end;
	if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_NONE)
		effect->base = FIXED_ADDRESS;
	else
		effect->base = (s8)register_number(memory->base);
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		effect->stored_bytes = MIN(operand->size / 8, G_MAXUINT8);
}

static void note_operands(struct effect *effect, const ZydisDecodedInstruction *is,
			  const ZydisDecodedOperand *operands)
{
	for (u32 i = 0; i < is->operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];
		int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
				     ? register_number(operand->reg.value)
				     : NO_REGISTER;

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && i < is->operand_count_visible)
			note_address(effect, operand);
		else if (number >= 0 && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			effect->changed |= 1 << number;
	}
	if (is->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
		effect->changed |= 1 << REGISTER_AX;
	if (is->operand_count_visible)
		effect->reg = whole_register(operands);
}

static enum action action_of_move(struct effect *effect, const ZydisDecodedOperand *operands)
{
	if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY) {
		effect->reg = whole_register(&operands[1]);
		return effect->reg == NO_REGISTER ? ACTION_OTHER : ACTION_STORE;
	}
	if (effect->reg == NO_REGISTER)
		return ACTION_OTHER;
	if (operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY)
		return ACTION_LOAD;
	if (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		effect->displacement = operands[1].imm.value.s;
		return ACTION_NUMBER;
	}
	effect->base = whole_register(&operands[1]);
	return ACTION_ADDRESS;
}

static enum action action_of_sum(struct effect *effect, const ZydisDecodedOperand *term, s64 sign)
{
	if (effect->reg == NO_REGISTER || term->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return sign < 0 ? ACTION_SUBTRACT : ACTION_OTHER;
	effect->base = effect->reg;
	effect->displacement = sign * term->imm.value.s;
	return ACTION_ADDRESS;
}

static enum action action_of_jump(struct effect *effect, const ZydisDecodedInstruction *is,
				  const ZydisDecodedOperand *target)
{
	if (target->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return ACTION_INDIRECT_JUMP;
	effect->displacement = (s64)(effect->range.end + target->imm.value.u);
	return is->mnemonic == ZYDIS_MNEMONIC_JMP ? ACTION_JUMP : ACTION_BRANCH;
}

/* Tables among the code soon decode as one of these. */
static bool is_unlikely(const ZydisDecodedInstruction *is)
{
	return (is->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED &&
		is->mnemonic != ZYDIS_MNEMONIC_HLT) ||
	       is->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	       is->meta.category == ZYDIS_CATEGORY_IO ||
	       is->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
	       (is->meta.category == ZYDIS_CATEGORY_RET &&
		(is->mnemonic != ZYDIS_MNEMONIC_RET || is->operand_count_visible));
}

static enum action action_of(struct effect *effect, const ZydisDecodedInstruction *is,
			     const ZydisDecodedOperand *operands)
{
	switch (is->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return action_of_move(effect, operands);
	case ZYDIS_MNEMONIC_LEA:
		return effect->reg == NO_REGISTER ? ACTION_OTHER : ACTION_ADDRESS;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		return action_of_sum(effect, &operands[1],
				     is->mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		return is->operand_width == 64 ? ACTION_PUSH : ACTION_INVALID;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		return is->operand_width == 64 ? ACTION_POP : ACTION_INVALID;
	case ZYDIS_MNEMONIC_LEAVE:
		return ACTION_LEAVE;
	case ZYDIS_MNEMONIC_CMP:
		return ACTION_COMPARE;
	case ZYDIS_MNEMONIC_NOP:
		return ACTION_PADDING;
	case ZYDIS_MNEMONIC_CALL:
		return ACTION_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return action_of_jump(effect, is, operands);
	case ZYDIS_MNEMONIC_RET:
		return ACTION_RETURN;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return ACTION_TRAP;
	default:
		return is->meta.category == ZYDIS_CATEGORY_COND_BR && is->operand_count_visible
			       ? action_of_jump(effect, is, operands)
			       : ACTION_OTHER;
	}
}

struct effect effect_at(const struct code *code, u64 address)
{
	struct effect effect = {
		{ address, address + 1 }, ACTION_INVALID, NO_REGISTER, NO_REGISTER
	};
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction is;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!range_contains(&code->range, address) ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder,
						 code->bytes + (address - code->range.start),
						 code->range.end - address, &is, operands)) ||
	    is_unlikely(&is))
		return effect;
	effect.range.end = address + is.length;
	note_operands(&effect, &is, operands);
	effect.action = action_of(&effect, &is, operands);
	return effect;
}

/* Some of these bytes are no calls, so this only ever keeps code from being followed. */
void mark_callees(struct code *code)
{
	for (u64 at = 0; at + CALL_BYTES <= code->range.end - code->range.start; at++) {
		s32 distance;

		memcpy(&distance, code->bytes + at + 1, sizeof(distance));
		if (code->bytes[at] != CALL_OPCODE || !distance)
			continue;

		u64 call = code->range.start + at, callee = call + CALL_BYTES + distance;

		code_mark(code, callee, BYTE_IS_CALLED);
		if (code_has_mark(code, callee, BYTE_NEVER_RETURNS))
			code_mark(code, call, BYTE_ENDS_PATH);
	}
}

bool is_filler(const struct code *code, u64 address)
{
	return !code->bytes[address - code->range.start];
}
