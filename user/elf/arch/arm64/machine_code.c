#include "elf/machine_code.h"

#include "elf/exits.h"
#include "trace.h"

enum {
	MAX_STEPS = 128,
	MAX_CALL_DEPTH = 4,
	MAX_SCANNED_BYTES = 1 << 20,
	/* Words above the stack pointer, where unoptimised code keeps its values. */
	SLOTS = 32,
};

struct machine {
	struct elf_file *file;
	struct chain registers[REGISTER_COUNT];
	struct chain slots[SLOTS];
};

static GArray *trace_range(const struct elf_file *file, struct address_range range)
{
	return code_trace(file, range.start, MIN(range.end - range.start, MAX_SCANNED_BYTES));
}

/* Where control goes from a call or jump, looking through the GOT and PLT. 0 if it leaves the file.
 */
static u64 destination(struct elf_file *file, u64 target, bool through_pointer)
{
	return jump_target(file, &(struct listed_instruction){
					 .target = target, .through_pointer = through_pointer });
}

static void add_reference(GArray *references, enum reference_kind kind, u64 address, u32 bytes)
{
	g_array_append_val(references, ((struct code_reference){ kind, address, bytes }));
}

static void add_data_references(const struct traced_instruction *at, GArray *references)
{
	struct memory_access access;

	if (!decode_access(at->code, &access))
		access = (struct memory_access){ 0 };
	add_reference(references, REFERENCE_DATA, at->named, access.bytes);
	if (access.is_pair)
		add_reference(references, REFERENCE_DATA, at->named + access.bytes, access.bytes);
}

static void add_references(struct elf_file *file, const struct traced_instruction *at,
			   struct address_range range, GArray *references)
{
	u64 target = branch_target(at->code, at->address), callee = 0;

	if (is_direct_call(at->code) || is_direct_jump(at->code))
		callee = range_contains(&range, target) ? 0 : destination(file, target, false);
	else if (is_indirect_call(at->code) || is_indirect_jump(at->code))
		callee = at->first.kind == KNOWN_GLOBAL && !at->calls_descriptor
				 ? destination(file, at->first.value, true)
				 : 0;
	else if (is_branch(at->code) && !range_contains(&range, target))
		add_reference(references, REFERENCE_BRANCH, target, 0);
	else if (at->named)
		add_data_references(at, references);
	else if (at->result.kind == KNOWN_NUMBER)
		add_reference(references, REFERENCE_NUMBER, at->result.value, 0);
	if (callee && !range_contains(&range, callee))
		add_reference(references, REFERENCE_CALL, callee, 0);
}

GArray *code_references(struct elf_file *file, struct address_range range)
{
	GArray *references = g_array_new(FALSE, FALSE, sizeof(struct code_reference));
	g_autoptr(GArray) trace = trace_range(file, range);

	for (guint i = 0; i < trace->len; i++)
		add_references(file, traced_at(trace, i), range, references);
	return references;
}

GArray *code_pointer_calls(struct elf_file *file, struct address_range range)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct pointer_call));
	g_autoptr(GArray) trace = trace_range(file, range);

	for (guint i = 0; i < trace->len; i++) {
		const struct traced_instruction *at = traced_at(trace, i);
		bool in_structure = at->first.kind == KNOWN_FIELD;
		struct pointer_call call = { at->address + INSTRUCTION_BYTES, in_structure,
					     in_structure ? (s64)at->first.value : 0 };

		if (is_indirect_call(at->code) && at->first.kind != KNOWN_GLOBAL)
			g_array_append_val(calls, call);
	}
	return calls;
}

static bool is_call_or_jump(u32 code)
{
	return is_call(code) || is_direct_jump(code) || is_indirect_jump(code);
}

u64 code_end_of_first_stores(struct elf_file *file, u64 function)
{
	g_autoptr(GArray) trace = code_trace(file, function, (u64)MAX_STEPS * INSTRUCTION_BYTES);
	struct memory_access access;
	bool has_stored = false;

	for (guint i = 0; i < trace->len; i++) {
		u32 code = traced_at(trace, i)->code;

		if (has_stored && (is_call_or_jump(code) || is_branch(code) || is_return(code)))
			return traced_at(trace, i)->address;
		has_stored |= decode_access(code, &access) && !access.is_load &&
			      access.base != REGISTER_SP && access.base != REGISTER_FP;
	}
	return 0;
}

static struct chain number_chain(u64 number)
{
	return (struct chain){ CHAIN_GLOBAL, .displacement = (s64)number };
}

static bool is_number(const struct chain *chain)
{
	return chain->origin == CHAIN_GLOBAL && !chain->path.load_count;
}

static bool is_thread_pointer(const struct chain *chain)
{
	return chain->path.tls.model == TLS_FIXED && !chain->path.load_count;
}

static struct chain displaced(struct chain chain, s64 distance)
{
	chain.displacement = (s64)((u64)chain.displacement + distance);
	return chain;
}

static struct chain sum_of(struct chain first, struct chain second)
{
	if (is_thread_pointer(&first))
		return displaced(chain_add_thread_pointer(second), first.displacement);
	if (is_thread_pointer(&second))
		return displaced(chain_add_thread_pointer(first), second.displacement);
	if (is_number(&first))
		return displaced(second, first.displacement);
	return is_number(&second) ? displaced(first, second.displacement)
				  : (struct chain){ CHAIN_UNKNOWN };
}

/* The slot of the stack that it names, or NULL. */
static struct chain *slot_of(struct machine *machine, const struct memory_access *access)
{
	u32 slot = (u32)access->offset / sizeof(u64);

	return access->base == REGISTER_SP && !access->moves_base && slot < SLOTS
		       ? &machine->slots[slot]
		       : NULL;
}

/* What a load leaves in Rt. */
static struct chain execute_access(struct machine *machine, const struct memory_access *access)
{
	struct chain *slot = slot_of(machine, access);

	if (access->is_load)
		return slot ? *slot
			    : chain_load(
				      displaced(machine->registers[access->base], access->offset));
	if (slot)
		*slot = access->is_vector ? (struct chain){ CHAIN_UNKNOWN }
					  : machine->registers[access->first];
	return (struct chain){ CHAIN_UNKNOWN };
}

/* ubfx, lsr, and the extensions, which all take the bits from one of them up. */
static bool takes_bits(u32 code)
{
	return (code & 0x3f800000) == 0x13000000 &&
	       code_field(code, 10, 6) >= code_field(code, 16, 6);
}

/* What it leaves in Rd, if it writes that. */
static struct chain result_of(struct machine *machine, u32 code, u64 address)
{
	struct chain first = machine->registers[code_rn(code)];
	struct chain second = machine->registers[code_rm(code)];
	const struct chain *before = &machine->registers[code_rd(code)];
	struct memory_access access;
	u64 number;

	if (is_address(code))
		return number_chain(address_made(code, address));
	if (moves_number(code, &number))
		return number_chain(number);
	if (is_move_part(code) && is_number(before))
		return number_chain(constant_moved(code, before->displacement));
	if (is_move(code | 1U << 31))
		return second;
	if (is_add_constant(code))
		return displaced(first, constant_added(code));
	if (decode_access(code, &access))
		return execute_access(machine, &access);
	/* mrs Xt, tpidr_el0 */
	if ((code & 0xffffffe0) == 0xd53bd040)
		return thread_local_chain(TLS_FIXED, 0);
	/* add Xd, Xn, Xm */
	if ((code & 0xffe0fc00) == 0x8b000000)
		return sum_of(first, second);
	/* ldr Rt, [Xn, Xm], of any size */
	if ((code & 0x3fe0fc00) == 0x38606800)
		return chain_load(sum_of(first, second));
	if (takes_bits(code))
		first.path.shift += code_field(code, 16, 6);
	/* and Rd, Rn, #constant */
	return takes_bits(code) || (code & 0x7f800000) == 0x12000000
		       ? first
		       : (struct chain){ CHAIN_UNKNOWN };
}

static void execute(struct machine *machine, u32 code, u64 address)
{
	struct chain result = result_of(machine, code, address);
	u32 changed = registers_changed(code);

	for (u32 i = 0; i < REGISTER_SP; i++)
		if (changed >> i & 1)
			machine->registers[i] =
				i == code_rd(code) ? result : (struct chain){ CHAIN_UNKNOWN };
}

/* A call of a TLS descriptor or of __tls_get_addr, known by the GOT entry that it is given. */
static bool execute_tls_call(struct machine *machine)
{
	struct chain *x0 = &machine->registers[REGISTER_X0];

	if (chain_is_relocation(machine->file, x0, R_AARCH64_TLSDESC)) {
		*x0 = thread_local_chain(TLS_DESCRIPTOR, x0->displacement);
		x0->origin = CHAIN_THREAD_OFFSET;
	} else if (chain_is_relocation(machine->file, x0, RELOCATION_TLS_MODULE)) {
		*x0 = thread_local_chain(TLS_MODULE_IN_GOT, x0->displacement);
	} else {
		return false;
	}
	return true;
}

static u64 next_function(struct machine *machine, u32 code, u64 address)
{
	const struct chain *pointer = &machine->registers[code_rn(code)];

	if (is_direct_call(code) || is_direct_jump(code))
		return destination(machine->file, branch_target(code, address), false);
	return pointer->origin == CHAIN_GLOBAL && pointer->path.load_count == 1
		       ? destination(machine->file, pointer->path.offsets[0], true)
		       : 0;
}

bool code_returned_value(struct elf_file *file, u64 function, struct access_path *path)
{
	g_autofree struct machine *machine = g_new0(struct machine, 1);
	u64 callers[MAX_CALL_DEPTH], next = function;
	u32 depth = 0, code;

	machine->file = file;
	for (u32 step = 0; step < MAX_STEPS && next &&
			   elf_file_read(file, next, &code, sizeof(code)) == sizeof(code);
	     step++) {
		u64 address = next;

		next += INSTRUCTION_BYTES;
		if (is_return(code) && !depth)
			return chain_finish(&machine->registers[REGISTER_X0], path);
		if (is_return(code)) {
			next = callers[--depth];
		} else if (!is_call_or_jump(code)) {
			execute(machine, code, address);
		} else if (!is_call(code)) {
			next = next_function(machine, code, address);
		} else if (!execute_tls_call(machine)) {
			if (depth == MAX_CALL_DEPTH)
				return false;
			callers[depth++] = next;
			next = next_function(machine, code, address);
		}
	}
	return false;
}
