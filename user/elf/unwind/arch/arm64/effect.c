#include "elf/unwind/effect.h"

#include "arch_instructions.h"
#include "code_word.h"

#define NOP 0xd503201fU
/* mov x8, #SYS_exit */
#define SET_EXIT 0xd2800ba8U

enum {
	/* With X16, which linkers' veneers and compilers' indirect tail calls jump through. */
	REGISTER_X17 = REGISTER_X16 + 1
};

/* Where the number of SP means the register that is always zero. */
static s8 general_register(u32 number)
{
	return (s8)(number == REGISTER_ZERO ? NO_REGISTER : (int)number);
}

static enum action action_of_access(struct effect *effect, const struct memory_access *access)
{
	bool is_whole = !access->is_vector && access->bytes == sizeof(u64);

	effect->base = (s8)access->base;
	effect->displacement = access->offset;
	effect->moves_base = (s16)access->moves_base;
	effect->is_pair = access->is_pair;
	if (!access->is_load)
		effect->stored_bytes = access->bytes << access->is_pair;
	if (!is_whole)
		return ACTION_OTHER;
	effect->reg = general_register(access->first);
	effect->second = general_register(access->second);
	return access->is_load ? ACTION_LOAD : ACTION_STORE;
}

/* ld1 to ld4 and st1 to st4 of whole vectors, which then move their base past them. */
static bool is_access_of_vectors(u32 word)
{
	return (word & 0xbfbf0000) == 0x0c9f0000;
}

static enum action action_of_vectors(struct effect *effect, u32 word)
{
	/* By opcode. */
	static const u8 vectors[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	u8 bytes = vectors[code_field(word, 12, 4)] * 8 << code_field(word, 30, 1);

	effect->base = (s8)code_rn(word);
	effect->moves_base = bytes;
	effect->stored_bytes = code_field(word, 22, 1) ? 0 : bytes;
	return bytes ? ACTION_OTHER : ACTION_INVALID;
}

/* add or sub Xd, Xn, Xm, in the form that can name SP. A large frame is made with it. */
static bool is_add_register(u32 word)
{
	return (word & 0xbfe0fc00) == 0x8b206000;
}

static enum action action_on_registers(struct effect *effect, u32 word)
{
	effect->reg = (s8)code_rd(word);
	effect->base = (s8)code_rn(word);
	if (is_add_constant(word)) {
		effect->displacement = constant_added(word);
		return ACTION_ADDRESS;
	}
	if (is_add_register(word)) {
		effect->second = general_register(code_rm(word));
		effect->displacement = code_field(word, 30, 1) ? -1 : 1;
		return ACTION_ADD;
	}
	if (!effect->changed)
		return ACTION_OTHER;
	if (is_move(word)) {
		effect->base = general_register(code_rm(word));
		return ACTION_ADDRESS;
	}
	/* movk, of a part above the lowest, counts as adding that part. */
	effect->base = (s8)(is_move_part(word) ? effect->reg : NO_REGISTER);
	effect->displacement = (s64)constant_moved(word, 0);
	return is_move_constant(word) || (is_move_part(word) && code_field(word, 21, 2))
		       ? ACTION_NUMBER
		       : ACTION_OTHER;
}

static enum action action_of_jump(struct effect *effect, u32 word)
{
	/* retaa and retab name no register. */
	if (is_return(word) && (code_rn(word) == REGISTER_LR || code_field(word, 11, 1)))
		return ACTION_RETURN;
	effect->reg = general_register(code_rn(word));
	effect->is_tail_call = effect->reg == REGISTER_X16 || effect->reg == REGISTER_X17;
	return effect->reg == REGISTER_LR ? ACTION_RETURN : ACTION_INDIRECT_JUMP;
}

/* udf, brk, hlt. A debugger goes on after brk #0. */
static bool is_trap(u32 word)
{
	return word >> 16 == 0 || ((word & 0xffe0001f) == 0xd4200000 && code_field(word, 5, 16)) ||
	       (word & 0xffe0001f) == 0xd4400000;
}

/* Of the main groups of instructions, three are not in use, but for the matrix extension's. */
static bool is_unallocated(u32 word)
{
	u32 group = code_field(word, 25, 4);

	return group == 1 || group == 3 || (group == 0 && !(word >> 31));
}

static enum action action_of(struct effect *effect, u32 word, u32 word_before)
{
	struct memory_access access;

	if (word == NOP)
		return ACTION_PADDING;
	if (is_trap(word) || (is_system_call(word) && word_before == SET_EXIT))
		return ACTION_TRAP;
	if (is_unallocated(word))
		return ACTION_INVALID;
	if (is_call(word)) {
		effect->reg =
			general_register(is_direct_call(word) ? REGISTER_ZERO : code_rn(word));
		if (is_direct_call(word))
			effect->displacement = (s64)branch_target(word, effect->range.start);
		return ACTION_CALL;
	}
	if (is_direct_jump(word) || is_branch(word)) {
		effect->displacement = (s64)branch_target(word, effect->range.start);
		return is_branch(word) ? ACTION_BRANCH : ACTION_JUMP;
	}
	if (is_return(word) || is_indirect_jump(word))
		return action_of_jump(effect, word);
	if (is_system_call(word)) {
		effect->changed = 1U << REGISTER_X0;
		return ACTION_SYSTEM_CALL;
	}
	if (decode_access(word, &access))
		return action_of_access(effect, &access);
	return is_access_of_vectors(word) ? action_of_vectors(effect, word)
					  : action_on_registers(effect, word);
}

struct effect effect_at(const struct code *code, u64 address)
{
	u32 word = word_at(code, address);
	struct effect effect = { { address, address + INSTRUCTION_BYTES },
				 ACTION_INVALID,
				 NO_REGISTER,
				 NO_REGISTER,
				 NO_REGISTER,
				 .changed = registers_changed(word) };

	if (range_contains(&code->range, address) && effect.range.end <= code->range.end)
		effect.action =
			action_of(&effect, word, word_at(code, address - INSTRUCTION_BYTES));
	return effect;
}

bool is_filler(const struct code *code, u64 address)
{
	return !word_at(code, address);
}
