/* What threads and fibers hold: their locals by name, and the frames on their stacks. */
#include "runtime/ruby/heap/reader.h"

enum {
	THREAD_OBJECT = 16,
	FIBER_OBJECT = 16,
	/* How far root_fiber lies before a thread's name, and fiber_ptr before an ec's thread. */
	ROOT_FIBER_DISTANCE = 24,
	FIBER_DISTANCE = 8,
	/* The end of a native stack follows its start. */
	NATIVE_STACK_END = 8,
	/* rb_ractor_pub.hooks, and rb_event_hook_t: an enabled TracePoint is the data of one. */
	RACTOR_HOOKS = 16,
	HOOK_DATA = 16,
	HOOK_NEXT = 24,
	MAX_STACK_BYTES = 1 << 30,
	MAX_CONTEXT_IN_FIBER = 256,
};

static struct hold named(struct hold hold, enum heap_hold kind, u32 name)
{
	return (struct hold){ kind, name, hold.is_root };
}

static u32 name_key(struct reader *r, u32 parent, const char *key)
{
	g_autofree char *text = key && *key ? g_strconcat(":", key, NULL) : NULL;

	return text ? ruby_name_below(r, parent, text) : parent;
}

static void hold_by_id(struct reader *r, u64 table, struct hold hold)
{
	struct records records;

	FOR_RECORDS (item, r, &records, ruby_id_table(r, table))
		if (is_pointer(item[ITEM_VALUE]))
			ruby_hold(r, item[ITEM_VALUE],
				  named(hold, HOLD_OF_PROGRAM,
					name_key(r, hold.name,
						 ruby_id_name(r, ruby_id_of_item(item))->text)));
}

/* Thread variables and Fiber#storage are hashes whose keys are the variables' names. */
static void hold_by_symbol(struct reader *r, u64 address, struct hold hold)
{
	u8 slot[SMALLEST_SLOT];
	struct object hash;
	struct records records;

	if (!ruby_read_object(r, address, slot, &hash) || (hash.flags & TYPE_MASK) != TYPE_HASH)
		return;

	struct span pairs = ruby_hash_pairs(r, &hash);

	FOR_RECORDS (pair, r, &records, pairs) {
		g_autofree char *key = ruby_symbol_text(r, pair[pairs.words - 2]);

		ruby_hold(r, pair[pairs.words - 1],
			  named(hold, HOLD_OF_PROGRAM, name_key(r, hold.name, key)));
	}
}

static void hold_frame(struct reader *r, u64 frame, struct hold hold)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 iseq = word_at(r, frame + at->frame_iseq), ep = word_at(r, frame + at->frame_env);
	u64 method = word_at(r, ep + EP_METHOD);

	if ((flags_of(r, method) & INTERNAL_MASK) != INTERNAL_METHOD)
		method = 0;
	if ((flags_of(r, iseq) & INTERNAL_MASK) != INTERNAL_ISEQ)
		iseq = 0;
	if (iseq || method)
		hold.name = ruby_name_code(r, iseq, method, hold.name);
	ruby_hold_locals(r, iseq, ep, hold);
	ruby_hold_scope(r, ep, hold);
	ruby_hold_guess(r, word_at(r, frame + at->frame_iseq), hold);
	ruby_hold_guess(r, word_at(r, frame + FRAME_SELF),
			named(hold, hold.kind, ruby_name_below(r, hold.name, "self")));
}

/* Values grow up from the start of the stack, and frames down from its end. */
static void hold_stack(struct reader *r, u64 ec, struct hold hold)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 start = word_at(r, ec + at->ec_stack), newest = word_at(r, ec + at->ec_frame);
	u64 bytes = word_at(r, ec + at->ec_stack_words) * WORD;
	u64 value_bytes = word_at(r, newest + FRAME_SP) - start;

	if (!start || bytes > MAX_STACK_BYTES || newest - start >= bytes)
		return;
	for (u64 frame = newest; frame - start + at->frame_size <= bytes; frame += at->frame_size)
		hold_frame(r, frame, hold);
	ruby_hold_guesses(r, start, MIN(value_bytes, newest - start), hold);
}

/* As far as it reached when the thread last let go of the GVL. Its words may be long dead. */
static void hold_native_stack(struct reader *r, u64 ec, struct hold hold)
{
	u64 high = word_at(r, ec + r->at->ec.native_stack);
	u64 low = word_at(r, ec + r->at->ec.native_stack + NATIVE_STACK_END);

	if (is_pointer(low) && high - low <= MAX_STACK_BYTES)
		ruby_hold_guesses(
			r, low, high - low,
			named(hold, HOLD_OF_RUNTIME, hold.is_root ? r->names.unknown : HEAP_NONE));
}

static void hold_context(struct reader *r, u64 ec, struct hold hold)
{
	hold_by_id(r, word_at(r, ec + r->at->ec.locals), hold);
	if (r->at->ec.storage)
		hold_by_symbol(r, word_at(r, ec + r->at->ec.storage), hold);
	hold_stack(r, ec, hold);
	ruby_hold_guesses(r, ec + r->at->ec.locals, r->at->ec.exception + WORD - r->at->ec.locals,
			  hold);
	hold_native_stack(r, ec, hold);
}

void ruby_hold_fiber(struct reader *r, u64 fiber)
{
	u64 ec = fiber + r->context_in_fiber;

	if (!find_at(r->rooted_contexts, ec))
		hold_context(r, ec, (struct hold){ HOLD_OF_STACK });
}

/* A thread that has ended keeps its locals and its value. */
void ruby_hold_thread(struct reader *r, u64 thread)
{
	const struct ruby_offsets *at = &r->walker->at;

	ruby_hold_fiber(r, word_at(r, thread + at->thread_ec) - r->context_in_fiber);
	ruby_hold_guesses(r, thread, at->thread_name + WORD, BY_RUNTIME);
}

static void root_fiber(struct reader *r, u64 fiber, struct hold hold)
{
	u64 ec = fiber + r->context_in_fiber;

	if (!is_pointer(fiber) || !g_hash_table_add(r->rooted_contexts, GSIZE_TO_POINTER(ec)))
		return;
	ruby_bar_block(r, fiber);
	ruby_hold_guess(r, word_at(r, fiber + FIBER_OBJECT), hold);
	hold_context(r, ec, hold);
}

static u64 thread_variables(struct reader *r, u64 address)
{
	u8 slot[SMALLEST_SLOT], fields_slot[SMALLEST_SLOT];
	struct object thread, fields;

	if (!ruby_read_object(r, address, slot, &thread))
		return 0;

	struct variables variables =
		ruby_read_object(r, ruby_fields_of(r, &thread), fields_slot, &fields)
			? ruby_own_variables(r, &fields)
			: ruby_generic_variables(r, &thread);

	return ruby_find_variable(r, &variables, "locals");
}

static u32 name_thread(struct reader *r, u64 thread)
{
	const struct ruby_offsets *at = &r->walker->at;

	if (thread == word_at(r, r->vm + at->vm_main_thread))
		return r->names.main_thread;

	g_autofree char *name = ruby_text(r, word_at(r, thread + at->thread_name));
	g_autofree char *mark = name ? g_strdup_printf("[thread %s]", name) : NULL;

	return ruby_add_mark(r, mark ?: "[thread]", HEAP_NONE);
}

static void root_thread(struct reader *r, u64 thread)
{
	const struct ruby_offsets *at = &r->walker->at;
	struct hold hold = AS_ROOT(HOLD_OF_STACK, name_thread(r, thread));
	u64 object = word_at(r, thread + THREAD_OBJECT);

	ruby_bar_block(r, thread);
	ruby_hold(r, object, hold);
	hold_by_symbol(r, thread_variables(r, object), hold);
	root_fiber(r, word_at(r, thread + at->thread_ec) - r->context_in_fiber, hold);
	root_fiber(r, word_at(r, thread + at->thread_name - ROOT_FIBER_DISTANCE), hold);
}

/* Each node is visited once, so a list that has become a circle ends. */
static u64 next_node(const struct reader *r, GHashTable *seen, u64 node, u64 list)
{
	u64 next = word_at(r, node);

	return is_pointer(next) && next != list && g_hash_table_add(seen, GSIZE_TO_POINTER(next))
		       ? next
		       : 0;
}

static void root_ractor(struct reader *r, u64 node, GHashTable *seen)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 ractor = node - (at->ractor_node ?: past_mutexes(r, r->at->ractor_node));
	u64 list = ractor + at->ractor_threads;
	struct hold hold = AS_ROOT(HOLD_OF_RUNTIME, ruby_add_mark(r, "[ractor]", HEAP_NONE));

	ruby_bar_block(r, ractor);
	/* It starts with its object, and a thread with its node. */
	ruby_hold_guess(r, word_at(r, ractor), hold);
	hold_by_id(r, word_at(r, node + r->at->ractor_locals_after_node), hold);
	FOR_NODES (hook, r, word_at(r, ractor + RACTOR_HOOKS), HOOK_NEXT)
		ruby_hold_guess(r, word_at(r, hook + HOOK_DATA), hold);
	for (u64 thread = list; (thread = next_node(r, seen, thread, list));)
		if (word_at(r, thread + at->thread_vm) == r->vm)
			root_thread(r, thread);
}

bool ruby_measure_fibers(struct reader *r, GError **error)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 thread = word_at(r, r->vm + at->vm_main_thread);
	u64 ec = word_at(r, thread + at->thread_ec);

	r->context_in_fiber = ec - word_at(r, ec + at->ec_thread - FIBER_DISTANCE);
	if (r->context_in_fiber > MAX_CONTEXT_IN_FIBER ||
	    word_at(r, word_at(r, thread + THREAD_OBJECT) + DATA_POINTER) != thread)
		return failed(error, "the main thread does not lead to its fiber and its object");
	return true;
}

bool ruby_root_threads(struct reader *r, GError **error)
{
	const struct ruby_offsets *at = &r->walker->at;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	u64 thread = word_at(r, r->vm + at->vm_main_thread), list = r->vm + at->vm_ractors;
	u64 ec = word_at(r, thread + at->thread_ec);

	if (!ruby_measure_fibers(r, error))
		return false;
	for (u64 node = list; (node = next_node(r, seen, node, list));)
		root_ractor(r, node, seen);
	return find_at(r->rooted_contexts, ec) || failed(error, "no ractor has the main thread");
}
