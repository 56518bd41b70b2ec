#include "elf/listing.h"

#include <string.h>

#include "zydis_register.h"

enum {
	MOVE_TO_ESI = 0xbe,
	CALL_RELATIVE = 0xe8,
	JUMP_RELATIVE = 0xe9,
};

static struct probe_argument describe_operand(const ZydisDecodedOperand *operand)
{
	bool in_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
	int base = register_number(in_memory ? operand->mem.base : operand->reg.value);

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return constant_argument(operand->imm.value.s);
	if (base < 0 || (in_memory && (operand->mem.index != ZYDIS_REGISTER_NONE ||
				       operand->mem.segment == ZYDIS_REGISTER_FS)))
		return (struct probe_argument){ 0 };
	return (struct probe_argument){ in_memory ? operand->mem.disp.value : 0,
					in_memory ? ARGUMENT_IN_MEMORY : ARGUMENT_IN_REGISTER, base,
					.bytes = operand->size / 8 };
}

/* A table without a base register is read as index + index * (scale - 1). */
static struct probe_argument describe_table_entry(const ZydisDecodedOperand *operand)
{
	int base = register_number(operand->mem.base), index = register_number(operand->mem.index);

	return (struct probe_argument){
		operand->mem.disp.value,         ARGUMENT_IN_MEMORY,
		base < 0 ? index : base,         index,
		operand->mem.scale - (base < 0), .bytes = operand->size / 8
	};
}

static enum operation operation_of(const ZydisDecodedInstruction *is)
{
	switch (is->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return OPERATION_MOVE;
	case ZYDIS_MNEMONIC_TEST:
		return OPERATION_TEST;
	case ZYDIS_MNEMONIC_JMP:
		return OPERATION_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return OPERATION_CALL;
	case ZYDIS_MNEMONIC_RET:
		return OPERATION_RETURN;
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_ENDBR64:
		return OPERATION_PROLOGUE;
	default:
		return is->meta.category == ZYDIS_CATEGORY_COND_BR ? OPERATION_BRANCH
								   : OPERATION_OTHER;
	}
}

static struct listed_instruction describe(u64 address, const ZydisDecodedInstruction *is,
					  const ZydisDecodedOperand *operands)
{
	struct listed_instruction out = {
		{ address, address + is->length },
		operation_of(is),
		.through_pointer = is->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
				   is->operand_count_visible &&
				   operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY,
		.by_sign = is->mnemonic == ZYDIS_MNEMONIC_JS || is->mnemonic == ZYDIS_MNEMONIC_JNS,
		.is_switch = is->attributes & ZYDIS_ATTRIB_HAS_NOTRACK,
	};

	for (u32 i = 0; i < is->operand_count; i++) {
		const ZydisDecodedOperand *operand = &operands[i];
		ZyanU64 target;
		int number = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
				     ? register_number(operand->reg.value)
				     : -1;

		if (number >= 0 && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			out.changed |= 1 << number;
		if (i >= is->operand_count_visible)
			continue;
		if (ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(is, operand, address, &target)))
			out.target = target;
		else if (out.through_pointer && operand->mem.index != ZYDIS_REGISTER_NONE)
			out.destination = describe_table_entry(operand);
		else if (i < 2)
			*(i ? &out.source : &out.destination) = describe_operand(operand);
	}
	return out;
}

GArray *code_listing(const struct elf_file *file, struct address_range range)
{
	GArray *listing = g_array_new(FALSE, FALSE, sizeof(struct listed_instruction));
	size_t size = MIN(range.end - range.start, MAX_LISTED_BYTES);
	g_autofree u8 *bytes = g_malloc(size);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction is;
	ZydisDecoder decoder;

	size = elf_file_read(file, range.start, bytes, size);
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (size_t at = 0;
	     at < size &&
	     ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes + at, size - at, &is, operands));
	     at += is.length) {
		struct listed_instruction instruction = describe(range.start + at, &is, operands);

		g_array_append_val(listing, instruction);
	}
	return listing;
}

GArray *functions_naming(const struct elf_file *file, const GArray *functions,
			 const GArray *targets)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	GElf_Shdr header;
	const Elf_Data *text = targets->len ? elf_file_section(file, ".text", &header) : NULL;

	/* An instruction names an address by its distance, in its last four bytes. */
	for (size_t end = sizeof(s32); text && end <= text->d_size; end++) {
		const struct address_range *first = (const struct address_range *)targets->data;
		s32 distance;

		memcpy(&distance, (const u8 *)text->d_buf + end - sizeof(s32), sizeof(s32));

		u64 target = header.sh_addr + end + distance;

		if (target >= first->start && target < first[targets->len - 1].end &&
		    ranges_find(targets, target))
			add_function_at(functions, header.sh_addr + end - 1, found);
	}
	for (guint i = found->len; i--;)
		if (!function_names_any(file, g_array_index(found, struct address_range, i),
					targets))
			g_array_remove_index(found, i);
	return found;
}

GArray *functions_passing(const struct elf_file *file, const GArray *functions, u32 number)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	u8 move[1 + sizeof(number)] = { MOVE_TO_ESI };
	GElf_Shdr header;
	const Elf_Data *text = elf_file_section(file, ".text", &header);
	const u8 *start = text ? text->d_buf : NULL;

	memcpy(move + 1, &number, sizeof(number));
	for (const u8 *at = start;
	     at && (at = memmem(at, text->d_size - (at - start), move, sizeof(move))); at++)
		add_function_at(functions, header.sh_addr + (at - start), found);
	return found;
}

/* It needs no table of functions, which musl lacks. Five bytes are too many to match by chance. */
GArray *direct_calls_of(const struct elf_file *file, u64 function)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(u64));
	GElf_Shdr header;
	const Elf_Data *text = elf_file_section(file, ".text", &header);
	const size_t length = 1 + sizeof(s32);

	for (size_t at = 0; text && at + length <= text->d_size && found->len < MAX_FOUND; at++) {
		const u8 *code = (const u8 *)text->d_buf + at;
		u64 address = header.sh_addr + at;
		s32 distance;

		memcpy(&distance, code + 1, sizeof(distance));
		if ((*code == CALL_RELATIVE || *code == JUMP_RELATIVE) &&
		    address + length + distance == function)
			g_array_append_val(found, address);
	}
	return found;
}
