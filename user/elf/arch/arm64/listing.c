#include "elf/listing.h"

#include <string.h>

#include "trace.h"

/* A PLT may have autia1716 before its jump. */
#define AUTHENTICATE_X17 0xd503219fU

/* Where the zero register can be named. */
static struct probe_argument register_operand(u32 number, bool is_wide)
{
	return number == REGISTER_ZERO
		       ? constant_argument(0)
		       : (struct probe_argument){ 0, ARGUMENT_IN_REGISTER, number,
						  .bytes = is_wide ? sizeof(u64) : sizeof(u32) };
}

static void describe_access(const struct memory_access *access, struct listed_instruction *out)
{
	struct probe_argument memory = { access->offset, ARGUMENT_IN_MEMORY, access->base,
					 .bytes = access->bytes << access->is_pair };
	struct probe_argument value = { 0 };

	if (!access->is_pair && !access->is_vector && !access->moves_base) {
		out->operation = OPERATION_MOVE;
		value = register_operand(access->first, access->bytes == sizeof(u64));
	}
	out->destination = access->is_load ? value : memory;
	out->source = access->is_load ? memory : value;
}

static void describe_branch(const struct traced_instruction *at, struct listed_instruction *out)
{
	u32 code = at->code;

	out->operation = OPERATION_BRANCH;
	out->target = branch_target(code, at->address);
	/* b.cond goes by the flags. */
	if (!code_field(code, 29, 1))
		return;
	out->source = out->destination = register_operand(code_rd(code), code >> 31);
	if (is_branch_on_bit(code))
		out->source = constant_argument(
			(s64)(1ULL << (code >> 31 << 5 | code_field(code, 19, 5))));
}

static void describe_call_or_jump(const struct traced_instruction *at,
				  struct listed_instruction *out)
{
	out->operation = is_call(at->code) ? OPERATION_CALL : OPERATION_JUMP;
	if (is_direct_call(at->code) || is_direct_jump(at->code)) {
		out->target = branch_target(at->code, at->address);
		return;
	}
	out->destination = register_operand(code_rn(at->code), true);
	out->through_pointer = at->first.is_certain && at->first.kind == KNOWN_GLOBAL;
	if (out->through_pointer || (at->first.is_certain && at->first.kind == KNOWN_ADDRESS))
		out->target = at->first.value;
}

/* ands, with a constant or a register that is not shifted. */
static bool is_test(u32 code)
{
	return (code & 0x7f800000) == 0x72000000 || (code & 0x7f20fc00) == 0x6a000000;
}

/* Few masks fit in the instruction, and the rest are put in a register first. */
static void describe_test(const struct traced_instruction *at, struct listed_instruction *out)
{
	bool is_wide = at->code >> 31;

	out->operation = OPERATION_TEST;
	out->destination = register_operand(code_rn(at->code), is_wide);
	out->source = register_operand(code_rm(at->code), is_wide);
	if (is_logical_constant(at->code)) {
		out->source = constant_argument((s64)logical_constant(at->code));
	} else if (at->second.kind == KNOWN_NUMBER) {
		out->source = constant_argument((s64)at->second.value);
	} else if (at->first.kind == KNOWN_NUMBER) {
		out->destination = out->source;
		out->source = constant_argument((s64)at->first.value);
	}
}

static struct listed_instruction describe(const struct traced_instruction *at)
{
	u32 code = at->code;
	struct listed_instruction out = { { at->address, at->address + INSTRUCTION_BYTES },
					  .target = at->named,
					  .changed = registers_changed(code) };
	struct memory_access access;

	if (is_prologue(code)) {
		out.operation = OPERATION_PROLOGUE;
	} else if (code == AUTHENTICATE_X17) {
		out.changed = PLT_REGISTERS;
	} else if (at->calls_descriptor) {
		out.changed |= 1 << REGISTER_X0;
	} else if (is_return(code)) {
		out.operation = OPERATION_RETURN;
	} else if (is_call(code) || is_direct_jump(code) || is_indirect_jump(code)) {
		describe_call_or_jump(at, &out);
	} else if (is_branch(code)) {
		describe_branch(at, &out);
	} else if (is_test(code)) {
		describe_test(at, &out);
	} else if (decode_access(code, &access)) {
		describe_access(&access, &out);
	} else if (is_move(code | 1U << 31) ||
		   (at->result.kind == KNOWN_NUMBER && at->result.is_certain)) {
		out.operation = OPERATION_MOVE;
		out.destination = register_operand(code_rd(code), code >> 31);
		out.source = is_move(code | 1U << 31) ? register_operand(code_rm(code), code >> 31)
						      : constant_argument((s64)at->result.value);
	}
	return out;
}

GArray *code_listing(const struct elf_file *file, struct address_range range)
{
	g_autoptr(GArray) trace =
		code_trace(file, range.start, MIN(range.end - range.start, MAX_LISTED_BYTES));
	GArray *listing = g_array_new(FALSE, FALSE, sizeof(struct listed_instruction));

	for (guint i = 0; i < trace->len; i++) {
		struct listed_instruction instruction = describe(traced_at(trace, i));

		g_array_append_val(listing, instruction);
	}
	return listing;
}

/* Goes through the instructions of .text. */
struct scan {
	const Elf_Data *text;
	u64 start;
	size_t next;
	u64 address;
	u32 code;
};

static struct scan scan_text(const struct elf_file *file)
{
	GElf_Shdr header;
	const Elf_Data *text = elf_file_section(file, ".text", &header);

	return (struct scan){ text, text ? header.sh_addr : 0 };
}

static bool scan_next(struct scan *scan)
{
	if (!scan->text || scan->next + INSTRUCTION_BYTES > scan->text->d_size)
		return false;
	memcpy(&scan->code, (const u8 *)scan->text->d_buf + scan->next, INSTRUCTION_BYTES);
	scan->address = scan->start + scan->next;
	scan->next += INSTRUCTION_BYTES;
	return true;
}

static bool is_in_page_of(const GArray *targets, u64 page)
{
	for (guint i = 0; i < targets->len; i++) {
		const struct address_range *range =
			&g_array_index(targets, struct address_range, i);

		if (range->start < page + PAGE_BYTES && page < range->end)
			return true;
	}
	return false;
}

static bool may_name(const struct scan *at, const GArray *targets)
{
	if (is_page_address(at->code))
		return is_in_page_of(targets, address_made(at->code, at->address));
	if (is_address(at->code))
		return ranges_find(targets, address_made(at->code, at->address));
	return (is_direct_call(at->code) || is_direct_jump(at->code) || is_branch(at->code)) &&
	       ranges_find(targets, branch_target(at->code, at->address));
}

GArray *functions_naming(const struct elf_file *file, const GArray *functions,
			 const GArray *targets)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	u64 searched_until = 0;

	for (struct scan at = scan_text(file); targets->len && scan_next(&at);) {
		const struct address_range *function =
			at.address >= searched_until && may_name(&at, targets)
				? ranges_find(functions, at.address)
				: NULL;

		if (!function)
			continue;
		searched_until = function->end;
		if (function_names_any(file, *function, targets))
			add_function_at(functions, at.address, found);
	}
	return found;
}

GArray *functions_passing(const struct elf_file *file, const GArray *functions, u32 number)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	u64 moved;

	for (struct scan at = scan_text(file); scan_next(&at);)
		if (code_rd(at.code) == REGISTER_X1 && moves_number(at.code, &moved) &&
		    moved == number)
			add_function_at(functions, at.address, found);
	return found;
}

GArray *direct_calls_of(const struct elf_file *file, u64 function)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(u64));

	for (struct scan at = scan_text(file); found->len < MAX_FOUND && scan_next(&at);)
		if ((is_direct_call(at.code) || is_direct_jump(at.code)) &&
		    branch_target(at.code, at.address) == function)
			g_array_append_val(found, at.address);
	return found;
}
