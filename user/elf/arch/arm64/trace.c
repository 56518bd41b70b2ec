#include "trace.h"

enum {
	/* A compiler that knows the callee keeps values in any register but these across a call. */
	CHANGED_BY_ANY_CALL = 1 << REGISTER_X0 | 1 << REGISTER_X1 | PLT_REGISTERS,
};

enum mark {
	IS_TARGET = 1,
	IS_QUEUED = 2,
	IS_TRACED = 4,
};

struct way {
	guint index;
	struct known registers[REGISTER_COUNT];
};

struct tracer {
	GArray *trace;
	u64 start;
	u8 *marks;
	/* struct way. Those that only follow a call come last, since the call may never return. */
	GQueue ways;
	/* By index, a struct way for each jump through a register. */
	GHashTable *dispatches;
};

bool moves_number(u32 code, u64 *number)
{
	/* orr with the zero register. */
	if (is_logical_constant(code) && code_field(code, 29, 2) == 1 &&
	    code_rn(code) == REGISTER_ZERO)
		*number = logical_constant(code);
	else if (is_move_constant(code))
		*number = constant_moved(code, 0);
	else
		return false;
	return true;
}

static bool is_place(struct known known)
{
	return known.kind == KNOWN_PAGE || known.kind == KNOWN_ADDRESS;
}

/* ldr Rt, label */
static bool is_literal_load(u32 code)
{
	return (code & 0x3b000000) == 0x18000000;
}

static struct known access_result(struct traced_instruction *at, const struct memory_access *access)
{
	if (is_place(at->first))
		at->named = at->first.value + access->offset;
	if (!access->is_load || access->is_vector || access->base == REGISTER_SP)
		return (struct known){ 0 };
	return at->named ? (struct known){ at->named, KNOWN_GLOBAL, at->first.is_certain }
			 : (struct known){ access->offset, KNOWN_FIELD, true };
}

/* Also sets what the instruction names. */
static struct known result_of(struct traced_instruction *at, struct known before)
{
	struct memory_access access;
	u32 code = at->code;
	u64 number;

	if (is_page_address(code))
		return (struct known){ address_made(code, at->address), KNOWN_PAGE, true };
	if (is_address(code) || (is_add_constant(code) && is_place(at->first))) {
		at->named = is_address(code) ? address_made(code, at->address)
					     : at->first.value + constant_added(code);
		return (struct known){ at->named, KNOWN_ADDRESS,
				       is_address(code) || at->first.is_certain };
	}
	if (moves_number(code, &number))
		return (struct known){ number, KNOWN_NUMBER, true };
	if (is_move_part(code) && before.kind == KNOWN_NUMBER)
		return (struct known){ constant_moved(code, before.value), KNOWN_NUMBER,
				       before.is_certain };
	if (is_move(code))
		return at->second;
	if (is_literal_load(code))
		at->named = at->address + code_signed_field(code, 5, 19) * INSTRUCTION_BYTES;
	return decode_access(code, &access) ? access_result(at, &access) : (struct known){ 0 };
}

static void execute(struct traced_instruction *at, struct known registers[REGISTER_COUNT])
{
	u32 changed = registers_changed(at->code), result = code_rd(at->code);
	const struct known *argument = &registers[REGISTER_X0];

	at->first = registers[code_rn(at->code)];
	at->second = registers[code_rm(at->code)];
	at->result = result_of(at, registers[result]);
	/* Its function is its first word, and it is that function's argument. */
	at->calls_descriptor = is_indirect_call(at->code) && at->first.kind == KNOWN_GLOBAL &&
			       argument->kind == KNOWN_ADDRESS &&
			       argument->value == at->first.value;
	if (is_call(at->code))
		changed |= at->calls_descriptor ? 1 << REGISTER_X0 : CHANGED_BY_ANY_CALL;
	for (u32 left = changed; left; left &= left - 1)
		registers[__builtin_ctz(left)] = (struct known){ 0 };
	if (changed & general_bit(result))
		registers[result] = at->result;
}

/* Of a jump or branch within the range; otherwise the number of instructions. */
static guint target_index(const struct tracer *tracer, const struct traced_instruction *at)
{
	if (!is_direct_jump(at->code) && !is_branch(at->code))
		return tracer->trace->len;
	return MIN((branch_target(at->code, at->address) - tracer->start) / INSTRUCTION_BYTES,
		   tracer->trace->len);
}

static struct way *copy_way(const struct way *way, guint index)
{
	struct way *copy = g_memdup2(way, sizeof(*way));

	copy->index = index;
	return copy;
}

/* One past the last instruction is marked as traced. */
static void follow(struct tracer *tracer, struct way *way)
{
	u8 *marks = tracer->marks;

	for (guint i = way->index; !(marks[i] & IS_TRACED); i++) {
		struct traced_instruction *at =
			&g_array_index(tracer->trace, struct traced_instruction, i);
		guint target = target_index(tracer, at);

		for (u32 reg = 0; marks[i] & IS_TARGET && reg < REGISTER_COUNT; reg++)
			way->registers[reg].is_certain = false;
		marks[i] |= IS_TRACED;
		execute(at, way->registers);
		if (!(marks[target] & (IS_TRACED | IS_QUEUED)))
			g_queue_push_head(&tracer->ways, copy_way(way, target));
		marks[target] |= IS_QUEUED;
		if (is_indirect_jump(at->code) && at->first.kind != KNOWN_GLOBAL)
			g_hash_table_insert(tracer->dispatches, GUINT_TO_POINTER(i),
					    copy_way(way, i));
		if (is_direct_jump(at->code) || is_indirect_jump(at->code) || is_return(at->code))
			return;
		if (is_call(at->code) && marks[i + 1] & IS_TARGET) {
			g_queue_push_tail(&tracer->ways, copy_way(way, i + 1));
			return;
		}
	}
}

/* What no branch leads to is taken for a case of the switch before it. */
static void follow_all(struct tracer *tracer)
{
	const struct way entry = { 0 }, *dispatch = &entry;

	for (guint i = 0; i < tracer->trace->len; i++) {
		if (!(tracer->marks[i] & IS_TRACED)) {
			tracer->marks[i] |= IS_TARGET;
			g_queue_push_head(&tracer->ways, copy_way(dispatch, i));
		}
		for (struct way *way; (way = g_queue_pop_head(&tracer->ways)); g_free(way))
			follow(tracer, way);
		dispatch = g_hash_table_lookup(tracer->dispatches, GUINT_TO_POINTER(i)) ?: dispatch;
	}
}

GArray *code_trace(const struct elf_file *file, u64 start, u64 bytes)
{
	g_autofree u32 *codes = g_malloc(bytes);
	guint count = start % INSTRUCTION_BYTES
			      ? 0
			      : elf_file_read(file, start, codes, bytes) / INSTRUCTION_BYTES;
	g_autofree u8 *marks = g_malloc0(count + 1);
	g_autoptr(GHashTable) dispatches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	GArray *trace = g_array_sized_new(FALSE, FALSE, sizeof(struct traced_instruction), count);
	struct tracer tracer = { trace, start, marks, G_QUEUE_INIT, dispatches };

	for (u64 i = 0; i < count; i++)
		g_array_append_val(trace, ((struct traced_instruction){
						  start + i * INSTRUCTION_BYTES, codes[i] }));
	for (guint i = 0; i < count; i++)
		marks[target_index(&tracer, traced_at(trace, i))] |= IS_TARGET;
	marks[count] = IS_TRACED;
	follow_all(&tracer);
	return trace;
}
