/* The variables of functions: in closures, in defaults, and in frames. */
#include "runtime/python/heap/reader.h"

enum {
	MAX_SLOTS = 1 << 16,
	/* From 3.14 a slot's lowest bits say how it holds. With both set, it is a number. */
	SLOT_TAG = 3,
};

struct code {
	/* The function's. */
	char *name, *file;
	u32 line, argument_count, stack_size;
	/* The addresses of its variables' names, and their ids below the function's name. */
	GArray *variables;
	u32 *ids;
};

/* The variables come first, and then the stack of values. */
struct slots {
	struct code *code;
	u64 address, used;
};

static void add_variables(struct reader *reader, u64 address, u32 offset, GArray *variables)
{
	u64 names = offset ? py_word(reader, address + offset) : 0;
	u64 count = py_tuple_length(reader, names);

	for (u64 i = 0; i < count && variables->len < MAX_SLOTS; i++)
		g_array_append_vals(variables, &(u64){ py_tuple_item(reader, names, i) }, 1);
}

/* NULL if it is not a code object. */
static struct code *code_at(struct reader *reader, u64 address)
{
	const struct python_offsets *walker = &reader->walker->at;
	const struct python_heap_offsets *at = &reader->at;
	struct code *code = g_hash_table_lookup(reader->codes, ADDRESS_KEY(address));
	const struct shape *shape = code ? NULL : py_identify(reader, address, NULL);

	if (!shape || !g_str_equal(shape->kind->type, "code"))
		return code;
	code = g_new(struct code, 1);
	*code = (struct code){
		py_text(reader, py_word(reader, address + walker->code_name)) ?: g_strdup("?"),
		py_text(reader, py_word(reader, address + walker->code_file)),
		py_read(reader, address + walker->code_first_line, sizeof(int)),
		py_read(reader, address + at->code_argument_count, sizeof(int)),
		py_read(reader, address + at->code_stack_size, sizeof(int)) % MAX_SLOTS,
		g_array_new(FALSE, FALSE, WORD),
	};
	add_variables(reader, address, at->code_locals, code->variables);
	add_variables(reader, address, at->code_cells, code->variables);
	add_variables(reader, address, at->code_free_variables, code->variables);
	code->ids = g_new0(u32, code->variables->len);
	g_hash_table_insert(reader->codes, ADDRESS_KEY(address), code);
	return code;
}

void py_code_free(gpointer pointer)
{
	struct code *code = pointer;

	g_free(code->name);
	g_free(code->file);
	g_array_unref(code->variables);
	g_free(code->ids);
	g_free(code);
}

/* A slot that is no variable has only the function's name. */
static u32 name_slot(struct reader *reader, const struct code *code, u64 slot, u32 parent)
{
	struct heap_name name = { code->name, code->file, code->line, parent };
	g_autofree char *text = slot < code->variables->len
					? py_text(reader, g_array_index(code->variables, u64, slot))
					: NULL;

	name.parent = heap_add_name(reader->graph, &name);
	name.text = text;
	return text ? heap_add_name(reader->graph, &name) : name.parent;
}

static u32 variable_name(struct reader *reader, struct code *code, u64 slot)
{
	if (slot >= code->variables->len)
		return HEAP_NONE;
	if (!code->ids[slot])
		code->ids[slot] = name_slot(reader, code, slot, HEAP_NONE);
	return code->ids[slot];
}

/* The tuple has the values of the variables just before this one. */
static void name_items(struct reader *reader, u64 tuple, struct code *code, u64 end)
{
	u64 count = py_tuple_length(reader, tuple);

	for (u64 i = 0; count <= MIN(end, MAX_SLOTS) && i < count; i++)
		py_refer(reader, py_tuple_item(reader, tuple, i),
			 variable_name(reader, code, end - count + i));
}

/* Its fields lead to the same objects, but by way of tuples, which have no names for them. */
void py_follow_function(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 closure = py_field(reader, object, at->function_closure);
	u64 defaults = py_field(reader, object, at->function_defaults);
	struct code *code = closure || defaults
				    ? code_at(reader, py_field(reader, object, at->function_code))
				    : NULL;

	py_mark(reader, py_field(reader, object, at->function_keyword_defaults), IS_NAMESPACE);
	if (!code)
		return;
	name_items(reader, closure, code, code->variables->len);
	name_items(reader, defaults, code, code->argument_count);
}

static u64 read_slot(struct reader *reader, u64 address)
{
	u64 word = py_word(reader, address);

	return (word & SLOT_TAG) == SLOT_TAG ? 0 : word & ~(u64)SLOT_TAG;
}

static u64 room_of(const struct code *code)
{
	return code ? code->variables->len + code->stack_size : 0;
}

/* A running frame may keep the top of its stack in a register. Then only variables count. */
static struct slots slots_of(struct reader *reader, u64 frame)
{
	const struct python_heap_offsets *at = &reader->at;
	struct slots slots = { code_at(reader,
				       read_slot(reader, frame + reader->walker->at.frame_code)),
			       frame + at->frame_slots };

	if (!slots.code)
		return slots;

	u64 variables = slots.code->variables->len;

	if (at->frame_top)
		slots.used = (py_word(reader, frame + at->frame_top) - slots.address) / WORD;
	else if (at->frame_slot_count)
		slots.used = py_read(reader, frame + at->frame_slot_count, sizeof(int));
	else
		slots.used =
			variables + py_read(reader, frame + at->frame_stack_depth, sizeof(int));
	if (slots.used > room_of(slots.code))
		slots.used = variables;
	return slots;
}

static void follow_slots(struct reader *reader, u64 frame)
{
	const struct python_heap_offsets *at = &reader->at;
	const u32 offsets[] = { at->frame_function, at->frame_globals, at->frame_locals,
				at->frame_object };
	struct slots slots = slots_of(reader, frame);

	py_refer(reader, read_slot(reader, frame + reader->walker->at.frame_code), HEAP_NONE);
	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
		if (offsets[i])
			py_refer(reader, read_slot(reader, frame + offsets[i]), HEAP_NONE);
	for (u64 i = 0; i < slots.used; i++)
		py_refer(reader, read_slot(reader, slots.address + i * WORD),
			 variable_name(reader, slots.code, i));
}

static u64 slot_bytes(struct reader *reader, u64 frame)
{
	return room_of(slots_of(reader, frame).code) * WORD;
}

static u64 frame_of(struct reader *reader, const struct object *object)
{
	u32 offset = reader->at.frame_object_frame;

	return offset ? py_field(reader, object, offset) : object->address;
}

u64 py_measure_frame(struct reader *reader, const struct object *object)
{
	return slot_bytes(reader, frame_of(reader, object));
}

/* From 3.11, a frame is its object's only once its thread or generator has left it. */
void py_follow_frame(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 frame = frame_of(reader, object);

	py_refer_field(reader, object, at->frame_object_back, NULL);
	py_refer_field(reader, object, at->frame_object_trace, NULL);
	if (!at->frame_owner ||
	    py_read(reader, frame + at->frame_owner, 1) == at->owner_frame_object)
		follow_slots(reader, frame);
}

/* 0 if it has ended, or is from before 3.11, when it points to a frame object. */
static u64 frame_within(struct reader *reader, u64 generator)
{
	const struct python_heap_offsets *at = &reader->at;
	bool has_frame = at->generator_frame &&
			 py_read(reader, generator + at->generator_state, 1) != at->state_cleared;

	return has_frame ? generator + at->generator_frame : 0;
}

u64 py_measure_generator(struct reader *reader, const struct object *object)
{
	u64 frame = frame_within(reader, object->address);

	return frame ? slot_bytes(reader, frame) : 0;
}

void py_follow_generator(struct reader *reader, const struct object *object)
{
	const struct python_heap_offsets *at = &reader->at;
	const u32 offsets[] = { at->generator_name,      at->generator_qualified_name,
				at->generator_code,      at->generator_frame_object,
				at->generator_exception, at->generator_traceback };
	u64 frame = frame_within(reader, object->address);

	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
		py_refer_field(reader, object, offsets[i], NULL);
	if (frame)
		follow_slots(reader, frame);
}

u64 py_generator_frame(struct reader *reader, u64 generator)
{
	u32 offset = reader->at.generator_frame_object;

	return offset ? py_word(reader, generator + offset) : frame_within(reader, generator);
}

/* It is on top of the stack of values, or from 3.15 below a slot that is empty. */
u64 py_frame_delegate(struct reader *reader, u64 frame)
{
	struct slots slots = slots_of(reader, frame);
	u64 depth = slots.code ? slots.used - slots.code->variables->len : 0;
	u64 end = slots.address + slots.used * WORD;
	u64 top = depth ? read_slot(reader, end - WORD) : 0;

	return top || depth < 2 ? top : read_slot(reader, end - 2 * WORD);
}

u64 py_frame_self(struct reader *reader, u64 frame)
{
	struct slots slots = slots_of(reader, frame);
	g_autofree char *name =
		slots.code && slots.code->variables->len
			? py_text(reader, g_array_index(slots.code->variables, u64, 0))
			: NULL;

	return g_strcmp0(name, "self") ? 0 : read_slot(reader, slots.address);
}

void py_hold_frame(struct reader *reader, u64 frame, u32 thread)
{
	const struct python_heap_offsets *at = &reader->at;

	/* The later owners have frames that only mark an entry of the interpreter. */
	if (at->frame_owner && py_read(reader, frame + at->frame_owner, 1) > at->owner_frame_object)
		return;

	struct slots slots = slots_of(reader, frame);

	if (!slots.code)
		return;

	u64 code = read_slot(reader, frame + reader->walker->at.frame_code);
	u32 function = name_slot(reader, slots.code, MAX_SLOTS, thread);
	const u32 offsets[] = { at->frame_function, at->frame_locals, at->frame_object };

	py_note_code(reader, code);
	py_add_root(reader, at->frame_owner ? code : frame, function, HOLD_OF_RUNTIME);
	for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++)
		if (offsets[i])
			py_add_root(reader, read_slot(reader, frame + offsets[i]), function,
				    HOLD_OF_STACK);
	for (u64 i = 0; i < room_of(slots.code); i++) {
		u64 value = read_slot(reader, slots.address + i * WORD);

		/* The rest may be stale. If it is alive, its count shows that something holds it.
		 */
		if (py_identify(reader, value, NULL) && py_object(reader, value) && i < slots.used)
			py_add_root(reader, value, name_slot(reader, slots.code, i, thread),
				    HOLD_OF_STACK);
	}
}
