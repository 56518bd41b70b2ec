/* Instance variables: where an object has them, and what they are called. */
#include "runtime/ruby/heap/reader.h"

enum {
	/* More variables than this are held, but not by name. */
	MAX_NAMED = 4096,
	SHAPE_SHIFT = 32,
	SHAPE_NAME = 8,     /* rb_shape.edge_name */
	SHAPE_VARIABLE = 1, /* SHAPE_IVAR */
	/* RObject, under VARIABLES_BY_CLASS. */
	OBJECT_COUNT = 16,
	OBJECT_VALUES = 24,
	/* gen_ivtbl has a count and then the values, or else the address of a table. */
	GENERIC_VALUES = 8,
	/* RTypedData.fields_obj and RStruct.as.heap.fields_obj */
	WRAPPER_FIELDS = 16,
	STRUCT_FIELDS = 32,
};

struct shape {
	u64 address;
	u32 id, count, capacity;
	bool is_complex;
};

static GPtrArray *remember_names(struct reader *r, u64 key)
{
	GPtrArray *names = g_ptr_array_new();

	g_hash_table_insert(r->variable_names, GSIZE_TO_POINTER(key), names);
	return names;
}

static void set_name(struct reader *r, GPtrArray *names, u64 place, u64 id)
{
	if (place >= MAX_NAMED)
		return;
	if (place >= names->len)
		g_ptr_array_set_size(names, (gint)place + 1);
	names->pdata[place] = (void *)ruby_id_name(r, id);
}

static const GPtrArray *names_by_class(struct reader *r, u64 klass)
{
	GPtrArray *names = find_at(r->variable_names, klass);
	struct records records;

	if (names)
		return names;
	names = remember_names(r, klass);

	u64 base = ruby_class_base(r, ruby_class_facts(r, klass)->real_class);

	FOR_RECORDS (entry, r, &records,
		     ruby_table(r, word_at(r, base + r->at->klass.variable_places)))
		set_name(r, names, number_at(r, entry[ENTRY_VALUE], sizeof(u32)), entry[ENTRY_KEY]);
	return names;
}

static struct shape shape_of(const struct reader *r, u64 flags)
{
	const struct ruby_shape_layout *at = &r->at->shape;
	u32 id = flags >> SHAPE_SHIFT;
	struct shape shape = { r->shapes + (u64)(id & at->id_mask) * at->bytes, id & at->id_mask };
	u8 bytes[SMALLEST_SLOT] = { 0 };

	process_read(r->process, shape.address, bytes, at->bytes);
	memcpy(&shape.count, bytes + at->count, at->count_bytes);
	memcpy(&shape.capacity, bytes + at->capacity, at->count_bytes);
	shape.is_complex =
		at->complex_bit ? id & at->complex_bit : bytes[at->type] == at->complex_type;
	return shape;
}

/* A shape names the last variable that was added, and its parent, an earlier shape, the others. */
static const GPtrArray *names_by_shape(struct reader *r, const struct shape *shape)
{
	const struct ruby_shape_layout *at = &r->at->shape;
	GPtrArray *names = find_at(r->variable_names, shape->id);

	if (names)
		return names;
	names = remember_names(r, shape->id);
	for (u32 id = shape->id, steps = 0; id && steps < 2 * MAX_NAMED; steps++) {
		u64 address = r->shapes + (u64)id * at->bytes;

		if (number_at(r, address + at->type, 1) == SHAPE_VARIABLE)
			set_name(r, names, number_at(r, address + at->count, at->count_bytes) - 1,
				 word_at(r, address + SHAPE_NAME));

		u32 parent = number_at(r, address + at->parent, sizeof(u32));

		id = parent < id ? parent : 0;
	}
	return names;
}

/* Early releases of 3.2 give an object with too many shapes the other kind of table. */
static struct variables in_table(const struct reader *r, u64 table)
{
	struct span span = ruby_table(r, table);

	span.bytes += TABLE_BYTES;
	return (struct variables){ span.words ? span : ruby_id_table(r, table) };
}

static struct variables in_array(u64 address, u64 count, u64 bytes, const GPtrArray *names)
{
	return (struct variables){ { address, address ? count : 0, 1, RECORDS_PLAIN, bytes },
				   names };
}

static struct variables own_by_class(struct reader *r, const struct object *object)
{
	const GPtrArray *names = names_by_class(r, member(object, OBJECT_CLASS));
	u64 count = (u32)member(object, OBJECT_COUNT);

	if (object->flags & r->at->flag.variables_inside)
		return in_array(object->address + OBJECT_BODY,
				(object->slot_bytes - OBJECT_BODY) / WORD, 0, names);
	return in_array(member(object, OBJECT_VALUES), count, count * WORD, names);
}

struct variables ruby_own_variables(struct reader *r, const struct object *object)
{
	if (r->at->variables == VARIABLES_BY_CLASS)
		return own_by_class(r, object);

	struct shape shape = shape_of(r, object->flags);
	u64 inside = r->at->flag.variables_inside;

	if (shape.is_complex)
		return in_table(r, member(object, OBJECT_BODY));
	if (inside ? object->flags & inside : !(object->flags & r->at->flag.variables_outside))
		return in_array(object->address + OBJECT_BODY,
				MIN(shape.count, LARGEST_SLOT / WORD), 0,
				names_by_shape(r, &shape));
	return in_array(member(object, OBJECT_BODY), shape.count, (u64)shape.capacity * WORD,
			names_by_shape(r, &shape));
}

struct variables ruby_class_variables(struct reader *r, u64 klass)
{
	u64 store = word_at(r, ruby_class_base(r, klass) + r->at->klass.variables);
	u8 slot[SMALLEST_SLOT];
	struct object fields;

	if (r->at->variables == VARIABLES_BY_CLASS)
		return in_table(r, store);
	if (r->at->variables == VARIABLES_IN_FIELDS)
		return ruby_read_object(r, store, slot, &fields) ? ruby_own_variables(r, &fields)
								 : (struct variables){ 0 };

	struct shape shape = shape_of(r, flags_of(r, klass));

	if (shape.is_complex)
		return in_table(r, store);
	return in_array(store, shape.count, (u64)shape.count * WORD, names_by_shape(r, &shape));
}

struct variables ruby_generic_variables(struct reader *r, const struct object *object)
{
	u64 store = object->flags & r->at->flag.has_generic_variables
			    ? GPOINTER_TO_SIZE(find_at(r->generic_variables, object->address))
			    : 0;

	if (!store)
		return (struct variables){ 0 };

	u64 room = number_at(r, store, sizeof(u32)), bytes = GENERIC_VALUES + room * WORD;

	if (r->at->variables == VARIABLES_BY_CLASS)
		return in_array(store + GENERIC_VALUES, room, bytes,
				names_by_class(r, member(object, OBJECT_CLASS)));

	struct shape shape = shape_of(r, object->flags);

	if (shape.is_complex)
		return in_table(r, word_at(r, store));
	return in_array(store + GENERIC_VALUES, MIN(room, shape.count), bytes,
			names_by_shape(r, &shape));
}

u64 ruby_fields_of(struct reader *r, const struct object *object)
{
	u32 type = object->flags & TYPE_MASK, shape = object->flags >> SHAPE_SHIFT;

	if (r->at->variables != VARIABLES_IN_FIELDS ||
	    !(shape & (r->at->shape.id_mask | r->at->shape.complex_bit)))
		return 0;
	if (type == TYPE_DATA && object->flags & r->at->flag.is_typed_data)
		return member(object, WRAPPER_FIELDS);

	u64 fields = GPOINTER_TO_SIZE(find_at(r->generic_variables, object->address));
	u32 members = flag_field(object->flags, r->at->flag.struct_length);

	if (fields || type != TYPE_STRUCT)
		return fields;
	return member(object, members ? OBJECT_BODY + members * WORD : STRUCT_FIELDS);
}

void ruby_each_variable(struct reader *r, const struct variables *variables, visit_variable *visit,
			void *context)
{
	static const struct id_name nameless = { .text = "" };
	const GPtrArray *names = variables->names;
	struct records records;
	u64 place = 0;

	FOR_RECORDS (record, r, &records, variables->span) {
		const struct id_name *name =
			names && place < names->len ? names->pdata[place] : NULL;

		place++;
		if (variables->span.kind == RECORDS_HASHED)
			visit(r, ruby_id_name(r, record[ENTRY_KEY]), record[ENTRY_VALUE], context);
		else if (variables->span.kind == RECORDS_BY_ID)
			visit(r, ruby_id_name(r, ruby_id_of_item(record)), record[ITEM_VALUE],
			      context);
		else
			visit(r, name ?: &nameless, *record, context);
	}
}

static void hold_variable(struct reader *r, const struct id_name *name, u64 value,
			  G_GNUC_UNUSED void *context)
{
	/* Such as __classpath__ and __attached__, which Ruby keeps for itself. */
	bool is_hidden = name->text[0] == '_' && name->text[1] == '_';

	ruby_hold(r, value, is_hidden ? BY_RUNTIME : BY_NAME(name->name));
}

void ruby_hold_variables(struct reader *r, const struct variables *variables)
{
	if (variables->span.count)
		ruby_each_variable(r, variables, hold_variable, NULL);
}

struct wanted {
	const char *name;
	u64 value;
};

static void match_variable(G_GNUC_UNUSED struct reader *r, const struct id_name *name, u64 value,
			   void *context)
{
	struct wanted *wanted = context;

	if (is_pointer(value) && g_str_equal(name->text, wanted->name))
		wanted->value = value;
}

u64 ruby_find_variable(struct reader *r, const struct variables *variables, const char *name)
{
	struct wanted wanted = { name };

	ruby_each_variable(r, variables, match_variable, &wanted);
	return wanted.value;
}
