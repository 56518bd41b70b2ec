/* Objects that wrap a C structure (T_DATA). Only its mark function knows what that holds. */
#include "runtime/ruby/heap/reader.h"

enum {
	/* RData.dmark; and RTypedData.typed_flag, where no flag of the object says it. */
	DATA_MARKER = 16,
	DATA_KIND = 24,
	KIND_TYPED = 1,
	KIND_TYPED_INSIDE = 3,
	TYPE_TAG_INSIDE = 1, /* TYPED_DATA_EMBEDDED */
	TYPE_MARKER = 8,     /* rb_data_type_t.function.dmark */
	MAX_TYPE_NAME = 24,

	/* What is searched of a structure whose size is not known. */
	LIKELY_BYTES = 64,
	/* rb_captured_block, with which a Proc and a Binding start. */
	BLOCK_EP = 8,
	BLOCK_CODE = 16,
	BINDING_PATH = 32,
	QUEUE_ARRAY = 24,
	METHOD_BYTES = 40,
	/* time_object, up to its zone. */
	TIME_BYTES = 40,
};

struct wrapper {
	u32 id;
	u64 type, marker, data, bytes;
	bool is_inside;
};

static struct wrapper unwrap(const struct reader *r, const struct object *object)
{
	struct wrapper wrapper = { object->id, .data = member(object, DATA_POINTER) };
	u64 type = member(object, r->at->data_type), kind = member(object, DATA_KIND);

	if (r->at->flag.is_typed_data && object->flags & r->at->flag.is_typed_data) {
		wrapper.type = type & ~(u64)TYPE_TAG_INSIDE;
		wrapper.is_inside = type & TYPE_TAG_INSIDE;
	} else if (!r->at->flag.is_typed_data &&
		   (kind == KIND_TYPED || kind == KIND_TYPED_INSIDE)) {
		wrapper.type = type;
		wrapper.is_inside = kind == KIND_TYPED_INSIDE;
	}
	wrapper.marker =
		wrapper.type ? word_at(r, wrapper.type + TYPE_MARKER) : member(object, DATA_MARKER);
	if (wrapper.is_inside) {
		wrapper.data = object->address + DATA_POINTER;
		wrapper.bytes = object->slot_bytes - DATA_POINTER;
	} else {
		wrapper.bytes = ruby_block_bytes(r, wrapper.data);
	}
	return wrapper;
}

static void hold_nothing(G_GNUC_UNUSED struct reader *r,
			 G_GNUC_UNUSED const struct wrapper *wrapper)
{
}

static void hold_structure(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_guesses(r, wrapper->data, wrapper->bytes ?: LIKELY_BYTES, BY_RUNTIME);
}

static void hold_all_it_leads_to(struct reader *r, const struct wrapper *wrapper)
{
	ruby_search_native(r, wrapper->id, wrapper->data, wrapper->bytes ?: LIKELY_BYTES);
}

static void hold_block(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_guess(r, word_at(r, wrapper->data), BY_NAME(r->names.self));
	ruby_hold_scope(r, word_at(r, wrapper->data + BLOCK_EP), BY_PROGRAM);
	ruby_hold_guess(r, word_at(r, wrapper->data + BLOCK_CODE), BY_PROGRAM);
}

static void hold_binding(struct reader *r, const struct wrapper *wrapper)
{
	hold_block(r, wrapper);
	ruby_hold_guess(r, word_at(r, wrapper->data + BINDING_PATH), BY_RUNTIME);
}

static void hold_method(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_guess(r, word_at(r, wrapper->data), BY_PROGRAM);
	ruby_hold_guesses(r, wrapper->data + WORD, METHOD_BYTES - WORD, BY_RUNTIME);
}

static void hold_queue(struct reader *r, const struct wrapper *wrapper)
{
	if (!ruby_hold_guess(r, word_at(r, wrapper->data + QUEUE_ARRAY), BY_PROGRAM))
		hold_all_it_leads_to(r, wrapper);
}

static void hold_set(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_all(r, ruby_set_table(r, wrapper->data), ENTRY_KEY, BY_PROGRAM);
}

static void hold_values_of_weak_keys(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_all(r, ruby_table(r, word_at(r, wrapper->data)), ENTRY_VALUE, BY_PROGRAM);
}

static void hold_autoloads(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_all(r, ruby_table(r, wrapper->data), ENTRY_VALUE, BY_RUNTIME);
}

static void hold_time(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_guesses(r, wrapper->data, TIME_BYTES, BY_RUNTIME);
}

static void hold_thread(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_thread(r, wrapper->data);
}

static void hold_fiber(struct reader *r, const struct wrapper *wrapper)
{
	ruby_hold_fiber(r, wrapper->data);
	hold_structure(r, wrapper);
}

typedef void hold_contents(struct reader *r, const struct wrapper *wrapper);

/*
 * Of the interpreter's other types only the structure itself is searched. Their pointers lead to
 * weak tables, such as a WeakMap's, and to the VM.
 */
static const struct {
	const char *name;
	hold_contents *hold;
} own_types[] = {
	{ "proc", hold_block },
	{ "binding", hold_binding },
	{ "method", hold_method },
	{ "queue", hold_queue },
	{ "sized_queue", hold_queue },
	{ "set", hold_set },
	{ "time", hold_time },
	{ "weakkeymap", hold_values_of_weak_keys },
	{ "VM/thread", hold_thread },
	{ "fiber", hold_fiber },
	{ "VM/pin_array_list", hold_all_it_leads_to },
	{ "autoload_table", hold_autoloads },
	{ "autoload", hold_autoloads },
	{ "VM", hold_nothing },
	{ "mutex", hold_nothing },
	{ "weakmap", hold_nothing },
	{ "VM/concurrent_set", hold_nothing },
};

static bool is_the_interpreters(const struct reader *r, u64 address)
{
	const GArray *mappings = r->process->mappings;
	const struct process_mapping *found = ranges_find(mappings, address),
				     *own = ranges_find(mappings,
							r->target->walk->runtime.mapping.start);

	return found && own && found->inode == own->inode && found->device == own->device;
}

static hold_contents *choose(const struct reader *r, const struct wrapper *wrapper)
{
	char name[MAX_TYPE_NAME + 1] = "";

	if (!wrapper->marker)
		return hold_nothing;
	if (!is_the_interpreters(r, wrapper->type))
		return hold_all_it_leads_to;
	process_read(r->process, word_at(r, wrapper->type), name, MAX_TYPE_NAME);
	for (size_t i = 0; i < G_N_ELEMENTS(own_types); i++)
		if (g_str_equal(name, own_types[i].name))
			return own_types[i].hold;
	return hold_structure;
}

static hold_contents *choose_once(struct reader *r, const struct wrapper *wrapper)
{
	hold_contents *hold = find_at(r->wrapper_types, wrapper->type);

	if (!hold) {
		hold = choose(r, wrapper);
		if (wrapper->type)
			g_hash_table_insert(r->wrapper_types, GSIZE_TO_POINTER(wrapper->type),
					    hold);
	}
	return hold;
}

u64 ruby_unwrap_fiber(struct reader *r, const struct object *object)
{
	struct wrapper wrapper = unwrap(r, object);

	return choose_once(r, &wrapper) == hold_fiber ? wrapper.data : 0;
}

void ruby_describe_wrapper(struct reader *r, const struct object *object)
{
	struct wrapper wrapper = unwrap(r, object);
	hold_contents *hold = choose_once(r, &wrapper);

	ruby_begin_object(r, object,
			  (wrapper.is_inside ? 0 : wrapper.bytes) +
				  (hold == hold_set ? ruby_set_table(r, wrapper.data).bytes : 0));
	/* Some wrap another object. */
	if (is_pointer(wrapper.data) && !ruby_hold_guess(r, wrapper.data, BY_RUNTIME))
		hold(r, &wrapper);
}
