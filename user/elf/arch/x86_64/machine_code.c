#include "elf/machine_code.h"

#include <Zydis/Zydis.h>

enum {
	MAX_STEPS = 128,
	MAX_CALL_DEPTH = 4,
	MAX_SCANNED_BYTES = 1 << 20,
	REGISTERS = 16,
	/* Stack slots near the stack or frame pointer, where unoptimised code keeps its values. */
	SLOTS = 32,
};

struct instruction {
	u64 address;
	u64 next;
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct machine {
	struct elf_file *file;
	struct chain registers[REGISTERS];
	struct chain slots[SLOTS];
};

static bool decode(const struct elf_file *file, u64 address, struct instruction *out)
{
	u8 bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
	size_t count = elf_file_read(file, address, bytes, sizeof(bytes));
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, count, &out->is, out->operands)))
		return false;
	out->address = address;
	out->next = address + out->is.length;
	return true;
}

/* The address that a relative or absolute operand names, or 0. */
static u64 fixed_address(const struct instruction *at, const ZydisDecodedOperand *operand)
{
	ZyanU64 address;

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.segment == ZYDIS_REGISTER_FS)
		return 0;
	return ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&at->is, operand, at->address, &address))
		       ? address
		       : 0;
}

/* Where a call or jump leads, looking through the GOT and PLT. 0 if it leaves the file. */
static u64 branch_target(struct elf_file *file, const struct instruction *branch)
{
	u64 target = fixed_address(branch, &branch->operands[0]);
	struct instruction stub;

	if (branch->operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY) {
		if (!decode(file, target, &stub) ||
		    (stub.is.mnemonic == ZYDIS_MNEMONIC_ENDBR64 &&
		     !decode(file, stub.next, &stub)) ||
		    stub.is.mnemonic != ZYDIS_MNEMONIC_JMP ||
		    stub.operands[0].type != ZYDIS_OPERAND_TYPE_MEMORY)
			return target;
		target = fixed_address(&stub, &stub.operands[0]);
	}

	const struct elf_relocation *entry = target ? elf_file_relocation(file, target) : NULL;

	return entry ? entry->target : 0;
}

static bool is_branch(const struct instruction *at)
{
	return at->is.mnemonic == ZYDIS_MNEMONIC_CALL || at->is.mnemonic == ZYDIS_MNEMONIC_JMP;
}

static void add_references(struct elf_file *file, const struct instruction *at,
			   struct address_range range, GArray *references)
{
	if (is_branch(at)) {
		struct code_reference call = { REFERENCE_CALL, branch_target(file, at), 0 };

		if (call.address && !range_contains(&range, call.address))
			g_array_append_val(references, call);
		return;
	}
	if (at->is.meta.category == ZYDIS_CATEGORY_COND_BR) {
		struct code_reference jump = { REFERENCE_BRANCH, fixed_address(at, at->operands) };

		if (!range_contains(&range, jump.address))
			g_array_append_val(references, jump);
	} else if (at->is.mnemonic == ZYDIS_MNEMONIC_MOV &&
		   at->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		struct code_reference number = { REFERENCE_NUMBER, at->operands[1].imm.value.u };

		g_array_append_val(references, number);
	}
	for (u32 i = 0; i < at->is.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &at->operands[i];
		struct code_reference data = { REFERENCE_DATA, fixed_address(at, operand),
					       at->is.mnemonic == ZYDIS_MNEMONIC_LEA
						       ? 0
						       : operand->size / 8 };

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && data.address)
			g_array_append_val(references, data);
	}
}

GArray *code_references(struct elf_file *file, struct address_range range)
{
	GArray *references = g_array_new(FALSE, FALSE, sizeof(struct code_reference));
	struct instruction at = { .next = range.start };

	while (at.next < MIN(range.end, range.start + MAX_SCANNED_BYTES) &&
	       decode(file, at.next, &at))
		add_references(file, &at, range, references);
	return references;
}

GArray *code_pointer_calls(struct elf_file *file, struct address_range range)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct pointer_call));
	struct instruction at = { .next = range.start };

	while (at.next < MIN(range.end, range.start + MAX_SCANNED_BYTES) &&
	       decode(file, at.next, &at)) {
		const ZydisDecodedOperand *target = &at.operands[0];
		struct pointer_call call = { at.next, target->type == ZYDIS_OPERAND_TYPE_MEMORY };

		if (at.is.mnemonic != ZYDIS_MNEMONIC_CALL || fixed_address(&at, target))
			continue;
		call.offset = call.in_structure ? target->mem.disp.value : 0;
		g_array_append_val(calls, call);
	}
	return calls;
}

u64 code_end_of_first_stores(struct elf_file *file, u64 function)
{
	struct instruction at = { .next = function };
	const ZydisDecodedOperand *result = &at.operands[0];
	bool has_stored = false;

	for (u32 step = 0; step < MAX_STEPS && decode(file, at.next, &at); step++) {
		if (has_stored && at.is.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
			return at.address;
		has_stored |=
			at.is.mnemonic == ZYDIS_MNEMONIC_MOV &&
			result->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			result->mem.base != ZYDIS_REGISTER_RSP &&
			(result->mem.base != ZYDIS_REGISTER_RBP || result->mem.disp.value > 0);
	}
	return 0;
}

static struct chain *register_value(struct machine *machine, ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NULL;
	return &machine->registers[whole - ZYDIS_REGISTER_RAX];
}

/* The register or stack slot that an operand names, or NULL. */
static struct chain *place_of(struct machine *machine, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return register_value(machine, operand->reg.value);
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE)
		return NULL;

	s64 slot = SLOTS / 2 + operand->mem.disp.value / 8;
	bool on_stack = operand->mem.base == ZYDIS_REGISTER_RSP ||
			(operand->mem.base == ZYDIS_REGISTER_RBP &&
			 register_value(machine, ZYDIS_REGISTER_RBP)->origin == CHAIN_UNKNOWN);

	return on_stack && slot >= 0 && slot < SLOTS ? &machine->slots[slot] : NULL;
}

static struct chain address_of(struct machine *machine, const struct instruction *at,
			       const ZydisDecodedOperandMem *memory)
{
	const struct chain *base = register_value(machine, memory->base);
	struct chain address = base ? *base : (struct chain){ CHAIN_GLOBAL };

	if (memory->index != ZYDIS_REGISTER_NONE)
		return (struct chain){ CHAIN_UNKNOWN };
	address.displacement += memory->disp.value;
	if (memory->base == ZYDIS_REGISTER_RIP)
		address.displacement += (s64)at->next;
	return memory->segment == ZYDIS_REGISTER_FS ? chain_add_thread_pointer(address) : address;
}

static struct chain load(struct chain address)
{
	/* The thread's control block begins with a pointer to itself. */
	if (address.path.tls.model == TLS_FIXED && !address.path.load_count &&
	    !address.displacement)
		return address;
	return chain_load(address);
}

static struct chain read_operand(struct machine *machine, const struct instruction *at,
				 const ZydisDecodedOperand *operand)
{
	const struct chain *place = place_of(machine, operand);

	if (place)
		return *place;
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (struct chain){ CHAIN_GLOBAL, .displacement = operand->imm.value.s };
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return load(address_of(machine, at, &operand->mem));
	return (struct chain){ CHAIN_UNKNOWN };
}

static void execute(struct machine *machine, const struct instruction *at)
{
	const ZydisDecodedOperand *source = &at->operands[1];
	struct chain *result = place_of(machine, &at->operands[0]);

	if (!at->is.operand_count_visible || !result ||
	    !(at->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return;

	bool immediate =
		at->is.operand_count_visible > 1 && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	ZydisMnemonic mnemonic = at->is.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
	    mnemonic == ZYDIS_MNEMONIC_MOVSXD)
		*result = read_operand(machine, at, source);
	else if (mnemonic == ZYDIS_MNEMONIC_LEA)
		*result = address_of(machine, at, &source->mem);
	else if (mnemonic == ZYDIS_MNEMONIC_ADD && immediate)
		result->displacement += source->imm.value.s;
	else if (mnemonic == ZYDIS_MNEMONIC_SHR && immediate)
		result->path.shift += source->imm.value.u;
	else if (mnemonic != ZYDIS_MNEMONIC_AND || !immediate)
		*result = (struct chain){ CHAIN_UNKNOWN };
}

/* A call of __tls_get_addr or of a TLS descriptor, known by the GOT entry that it is given. */
static bool execute_tls_call(struct machine *machine)
{
	struct chain *rax = register_value(machine, ZYDIS_REGISTER_RAX);
	struct chain *rdi = register_value(machine, ZYDIS_REGISTER_RDI);

	if (chain_is_relocation(machine->file, rdi, R_X86_64_DTPMOD64)) {
		*rax = thread_local_chain(TLS_MODULE_IN_GOT, rdi->displacement);
		*rdi = (struct chain){ CHAIN_UNKNOWN };
		return true;
	}
	if (!chain_is_relocation(machine->file, rax, R_X86_64_TLSDESC))
		return false;
	/* In a library loaded at start, the descriptor's second word is the offset. */
	rax->displacement += 8;
	*rax = load(*rax);
	return true;
}

bool code_returned_value(struct elf_file *file, u64 function, struct access_path *path)
{
	g_autofree struct machine *machine = g_new0(struct machine, 1);
	struct instruction at = { .next = function };
	u64 callers[MAX_CALL_DEPTH];
	u32 depth = 0;

	machine->file = file;
	for (u32 step = 0; step < MAX_STEPS && decode(file, at.next, &at); step++) {
		if (at.is.mnemonic == ZYDIS_MNEMONIC_RET && depth) {
			at.next = callers[--depth];
		} else if (at.is.mnemonic == ZYDIS_MNEMONIC_RET) {
			return chain_finish(register_value(machine, ZYDIS_REGISTER_RAX), path);
		} else if (!is_branch(&at)) {
			execute(machine, &at);
		} else if (at.is.mnemonic == ZYDIS_MNEMONIC_JMP) {
			at.next = branch_target(file, &at);
		} else if (!execute_tls_call(machine)) {
			if (depth == MAX_CALL_DEPTH)
				return false;
			callers[depth++] = at.next;
			at.next = branch_target(file, &at);
		}
	}
	return false;
}
