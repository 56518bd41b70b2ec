/* Suspended fibers, for dump. Ruby has no list of them, so the collector's pages are searched. */
#include "process/memory_copy.h"
#include "runtime/ruby/heap/reader.h"
#include "runtime/ruby/ruby.h"
#include "runtime/tasks.h"

enum {
	/* How far a thread's scheduler lies before its name. */
	SCHEDULER_DISTANCE = 16,
	/* A scheduler's own frames are among the newest so many. */
	SEARCHED_FRAMES = 32,
};

/* The methods by which Ruby hands a fiber's wait to its scheduler, but for block. */
static const struct {
	const char *name;
	enum thread_state state;
	const char *awaited;
} hooks[] = {
	{ "kernel_sleep", STATE_SLEEP },
	{ "io_wait", STATE_IO },
	{ "io_read", STATE_IO },
	{ "io_pread", STATE_IO },
	{ "io_write", STATE_IO },
	{ "io_pwrite", STATE_IO },
	{ "io_select", STATE_IO },
	{ "address_resolve", STATE_IO, "the address of a host" },
	{ "process_wait", STATE_SLEEP, "a child process" },
	{ "blocking_operation_wait", STATE_SLEEP, "a call without the GVL" },
};

static void close_reader(void *context)
{
	struct reader *r = context;

	ruby_clear_reader(r);
	heap_graph_free(r->graph);
	g_free(r);
}

/* The graph only keeps names. */
static void *open_reader(const struct heap_target *target, GError **error)
{
	struct reader *r = g_new(struct reader, 1);

	*r = ruby_new_reader(target, heap_graph_new());
	if (r->at ? ruby_measure_fibers(r, error) && ruby_find_shapes(r, error)
		  : failed(error, "the heap of Ruby %s cannot be read", target->image->version))
		return r;
	close_reader(r);
	return NULL;
}

static void add_fiber(struct reader *r, struct object *object, void *context)
{
	GArray *places = context;
	u64 fiber = places->len < MAX_TASKS ? ruby_unwrap_fiber(r, object) : 0;
	u64 id = fiber ? ruby_fiber_id(r->target->walk, fiber + r->context_in_fiber) : 0;

	if (id)
		g_array_append_vals(places, &(struct task_place){ id, object->address }, 1);
}

static bool list(void *reader, GArray *places, G_GNUC_UNUSED GError **error)
{
	struct reader *r = reader;
	g_autoptr(GArray) ranges = anonymous_ranges_in_use(r->process);

	for (guint i = 0; i < ranges->len; i++)
		ruby_find_pages_in(r, g_array_index(ranges, struct address_range, i));
	ruby_each_object(r, 1 << TYPE_DATA, add_fiber, places);
	return true;
}

static const char *method_name(struct reader *r, u64 frame)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 method = word_at(r, word_at(r, frame + at->frame_env) + EP_METHOD);

	if ((flags_of(r, method) & INTERNAL_MASK) != INTERNAL_METHOD)
		return "";

	u64 definition = word_at(r, method + at->method_definition);

	return ruby_id_name(r, word_at(r, definition + at->definition_id))->text;
}

/* The blocker is block's first argument, which follows its receiver on top of the caller's stack.
 */
static void explain_block(struct reader *r, u64 frame, struct task_words *words)
{
	struct wait *wait = &r->target->walk->wait;
	u64 blocker = word_at(r, word_at(r, frame + r->walker->at.frame_size + FRAME_SP) + WORD);

	if (!is_pointer(blocker))
		return;
	words->awaited = ruby_class_path(
		r, ruby_class_facts(r, word_at(r, blocker + OBJECT_CLASS))->real_class);
	if (g_strcmp0(words->awaited, "Thread::Mutex") == 0) {
		g_clear_pointer(&words->awaited, g_free);
		wait->state = STATE_LOCK;
		wait->holder = blocker;
	}
}

/* False unless the frame is one of the scheduler's hooks. */
static bool explain_hook(struct reader *r, u64 frame, struct task_words *words)
{
	const char *name = method_name(r, frame);

	for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++) {
		if (g_str_equal(name, hooks[i].name)) {
			r->target->walk->wait.state = hooks[i].state;
			words->awaited = g_strdup(hooks[i].awaited);
			return true;
		}
	}
	if (g_str_equal(name, "block"))
		explain_block(r, frame, words);
	return g_str_equal(name, "block");
}

/* One hook may call another, so the outermost tells. */
static void explain(struct reader *r, u64 ec, u64 thread, struct task_words *words)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 scheduler = word_at(r, thread + at->thread_name - SCHEDULER_DISTANCE);
	u64 newest = word_at(r, ec + at->ec_frame);
	u64 depth = (ruby_state(r->target->walk)->stack_end - newest) / at->frame_size;

	for (u64 i = is_pointer(scheduler) ? MIN(depth, SEARCHED_FRAMES) : 0; i--;) {
		u64 frame = newest + i * at->frame_size;

		if (word_at(r, frame + FRAME_SELF) == scheduler && explain_hook(r, frame, words))
			return;
	}
	words->awaited =
		g_strdup(g_str_equal(method_name(r, newest), "resume") ? "the fiber that it resumed"
								       : "a switch back to it");
}

/* A fiber has a stack from its first resume to its end, and so has a thread while it lives. */
static bool walk(void *reader, u64 address, struct task_words *words)
{
	struct reader *r = reader;
	const struct ruby_offsets *at = &r->walker->at;
	u8 slot[SMALLEST_SLOT];
	struct object object;

	if (!ruby_read_object(r, address, slot, &object) || (object.flags & TYPE_MASK) != TYPE_DATA)
		return false;

	u64 ec = ruby_unwrap_fiber(r, &object) + r->context_in_fiber;
	u64 thread = word_at(r, ec + at->ec_thread), running = word_at(r, thread + at->thread_ec);

	if (running == ec || !word_at(r, ec + at->ec_stack) || !word_at(r, running + at->ec_stack))
		return false;
	ruby_walk_alone(r->target->walk, ec);
	explain(r, ec, thread, words);
	/* As Fiber#inspect has it. */
	words->label = g_strdup_printf("0x%016llx", address);
	return true;
}

static u64 holding_task(void *reader, u64 holder)
{
	return ruby_mutex_owner(((struct reader *)reader)->target->walk, holder);
}

const struct runtime_tasks ruby_tasks = {
	.noun = "fiber",
	.open = open_reader,
	.close = close_reader,
	.list = list,
	.walk = walk,
	.holding_task = holding_task,
};
