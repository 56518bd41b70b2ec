/* Virtual threads that no carrier is running, for dump. Their frames are in the heap. */
#include "format/hprof/java_names.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/objects.h"
#include "runtime/tasks.h"
#include "walk/hotspot/hotspot.h"
#include "walk/runtimes.h"

#define VIRTUAL_THREAD "java/lang/VirtualThread"
/* It makes every one, so it is not loaded before the first. */
#define BUILDERS "java/lang/ThreadBuilders"
#define WAITER_OFFSET "_ZN23java_lang_VirtualThread20_objectWaiter_offsetE"
#define LOCK_COUNT_OFFSET "_ZN26jdk_internal_vm_StackChunk21_lockStackSize_offsetE"
#define CONTAINERS "jdk/internal/vm/ThreadContainers"

enum {
	FIRST_WITH_VIRTUAL_THREADS = 21,
	MAX_SEARCHED_OBJECTS = 8 * MAX_TASKS,
	/* In an ObjectWaiter, from 24: the handle of its virtual thread, and its ObjectMonitor. */
	WAITER_THREAD = 24,
	WAITER_MONITOR = 32,
};

/* The static fields where the JDK's own thread dump begins. */
static const struct {
	const char *class, *field;
} roots[] = {
	{ CONTAINERS, "CONTAINER_REGISTRY" },
	{ CONTAINERS "$RootContainer$TrackingRootContainer", "VTHREADS" },
};

/* The fields that lead from those, and from the scopes that a thread owns, to threads. */
static const char *const links[] = {
	/* ConcurrentHashMap, its view, its nodes, and the weak references in the registry. */
	"map",
	"table",
	"nextTable",
	"first",
	"key",
	"next",
	"referent",
	/* Executors. */
	"threads",
	"virtualThreads",
	/* StructuredTaskScope. */
	"previous",
	"flock",
};

/* VirtualThread's constants. In any other state it is ready to run. */
static const struct {
	const char *name;
	enum thread_state state;
	const char *awaited;
} states[] = {
	{ "PARKED", STATE_SLEEP },
	{ "TIMED_PARKED", STATE_SLEEP },
	{ "BLOCKED", STATE_LOCK },
	{ "WAIT", STATE_SLEEP, "a notify" },
	{ "TIMED_WAIT", STATE_SLEEP, "a notify" },
};

struct reader {
	struct walk *w;
	struct java_objects *objects;
	/* The symbols of the methods in which a thread parks for a socket. */
	GHashTable *polling;
	/* By object: the id of the thread that has locked it, though no monitor says so yet. */
	GHashTable *lockers;
	/* From 24, and else 0: where a thread has its ObjectWaiter, and a chunk counts such
	 * objects. */
	u64 waiter_offset, lock_count_offset;
};

static bool is_set(const struct vm_structs *structs, const struct loaded_file *loaded,
		   const char *flag)
{
	return process_read_number(loaded->process, vm_structs_flag(structs, loaded, flag), 1);
}

static bool can_read(const struct heap_target *target, const struct vm_structs *structs,
		     GError **error)
{
	const struct hotspot_layout *layout = hotspot_layout(target->walk);

	if (!layout->symbols.return_barrier || !layout->locks.thread_id)
		return failed(error, "its libjvm.so has no symbol table");
	if (is_set(structs, &target->loaded, "UseZGC") ||
	    is_set(structs, &target->loaded, "UseShenandoahGC"))
		return failed(
			error,
			"its collector moves objects while the program runs: try 'jcmd PID Thread.dump_to_file FILE'");
	return true;
}

static u64 read_offset(const struct heap_target *target, const char *variable)
{
	const struct elf_symbol *symbol = elf_file_symbol(target->loaded.elf, variable);

	return symbol ? hotspot_global(target->walk, symbol->address, 4) : 0;
}

static void *open_reader(const struct heap_target *target, GError **error)
{
	struct walk *w = target->walk;

	if (hotspot_layout(w)->major_version < FIRST_WITH_VIRTUAL_THREADS || !hotspot_load(w))
		return NULL;

	g_autoptr(VmStructs) structs = vm_structs_read(&target->loaded);
	g_autoptr(JavaObjects) objects = java_objects_new(w, structs, error);

	if (!objects || !java_boot_class(objects, BUILDERS) || !can_read(target, structs, error))
		return NULL;

	struct reader reader = { w,
				 g_steal_pointer(&objects),
				 g_hash_table_new(NULL, NULL),
				 g_hash_table_new(NULL, NULL),
				 read_offset(target, WAITER_OFFSET),
				 read_offset(target, LOCK_COUNT_OFFSET) };

	return g_memdup2(&reader, sizeof(reader));
}

static void close_reader(void *context)
{
	struct reader *reader = context;

	g_hash_table_unref(reader->polling);
	g_hash_table_unref(reader->lockers);
	java_objects_free(reader->objects);
	g_free(reader);
}

static u64 epoch(void *reader)
{
	return java_epoch(((struct reader *)reader)->objects);
}

static void visit(struct reader *reader, u64 object, GArray *found, GArray *places)
{
	const struct java_class *class = java_class_of(reader->objects, object);

	if (g_str_equal(class->name, VIRTUAL_THREAD))
		g_array_append_vals(
			places,
			&(struct task_place){ hotspot_thread_id(reader->w, object), object }, 1);
	if (g_str_has_prefix(class->name, "[L"))
		java_add_elements(reader->objects, class, object, found);
	java_add_object(found,
			java_reference(reader->objects, class, object, "headStackableScopes"));
	/* A thread of the program's own class may use the other names for anything. */
	if (!g_str_has_prefix(class->name, "java/") && !g_str_has_prefix(class->name, "jdk/"))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
		java_add_object(found, java_reference(reader->objects, class, object, links[i]));
}

static int compare_ids(const void *first, const void *second)
{
	const struct task_place *a = first, *b = second;

	return (a->id > b->id) - (a->id < b->id);
}

static bool list(void *context, GArray *places, G_GNUC_UNUSED GError **error)
{
	struct reader *reader = context;
	struct java_objects *objects = reader->objects;
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(u64));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	hotspot_load(reader->w);
	for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
		const struct java_class *class = java_boot_class(objects, roots[i].class);

		if (class)
			java_add_object(found,
					java_reference(objects, class, java_mirror(objects, class),
						       roots[i].field));
	}
	java_add_threads(objects, found);
	for (guint i = 0; i < found->len && i < MAX_SEARCHED_OBJECTS && places->len < MAX_TASKS;
	     i++)
		if (g_hash_table_add(seen, GSIZE_TO_POINTER(g_array_index(found, u64, i))))
			visit(reader, g_array_index(found, u64, i), found, places);
	g_array_sort(places, compare_ids);
	return true;
}

/* The walker remembers symbols, so this sees one's text only at first sight. */
static bool is_polling(struct reader *reader)
{
	struct walk *w = reader->w;
	g_autofree char *class = symbol_part(&w->symbol, HOTSPOT_CLASS);

	if (g_str_equal(class, "sun/nio/ch/Poller"))
		g_hash_table_add(reader->polling, GSIZE_TO_POINTER(w->symbol.id));
	return w->frame_count &&
	       g_hash_table_contains(reader->polling,
				     GSIZE_TO_POINTER(w->frames[w->frame_count - 1].id));
}

/* Steps until the walker leaves the last chunk for a carrier. True if the thread waits for I/O. */
static bool push_frames(struct reader *reader, u64 chunk)
{
	struct walk *w = reader->w;
	const struct hotspot_state *state = hotspot_state(w);
	bool polls = false;

	w->fault = false;
	hotspot_leap_to_chunk(w, chunk);
	hotspot_restore_registers(w);

	int step = native_return(w, state->caller.pc, state->caller.sp);

	for (u32 i = 0; step == STEP_ON && state->chunk && i < MAX_NATIVE_FRAMES; i++) {
		step = hotspot_step_generated(w);
		polls |= is_polling(reader);
	}
	if (step != STEP_DONE && state->chunk)
		native_end(w, step == STEP_ON ? END_TRUNCATED : END_BAD_LANGUAGE_FRAME);
	w->stack.native_count = w->frame_count;
	return polls;
}

/* A synchronizer is a class within the one that a program knows, but for a condition. */
static char *name_blocker(const struct java_class *class)
{
	g_autofree char *name = g_strdup(g_str_has_suffix(class->name, "$ConditionObject")
						 ? "java/util/concurrent/locks/Condition"
						 : class->name);

	if (g_str_has_suffix(name, "Sync") && strchr(name, '$'))
		*strrchr(name, '$') = '\0';
	return *name ? java_class_name(name) : NULL;
}

static void explain_monitor(const struct reader *reader, u64 thread)
{
	struct walk *w = reader->w;
	u64 waiter = reader->waiter_offset ? read_u64(w, thread + reader->waiter_offset) : 0;

	if (read_u64(w, read_u64(w, waiter + WAITER_THREAD)) == thread)
		hotspot_inspect_monitor(w, read_u64(w, waiter + WAITER_MONITOR));
}

static void explain(struct reader *reader, const struct java_class *class, u64 thread, bool polls,
		    struct task_words *words)
{
	struct java_objects *objects = reader->objects;
	struct wait *wait = &reader->w->wait;
	u64 mirror = java_mirror(objects, class);
	u32 state = java_int(objects, class, thread, "state");

	wait->state = STATE_RUNNABLE;
	for (size_t i = 0; i < G_N_ELEMENTS(states) && wait->state == STATE_RUNNABLE; i++) {
		if (state && state == java_int(objects, class, mirror, states[i].name)) {
			wait->state = states[i].state;
			words->awaited = g_strdup(states[i].awaited);
		}
	}
	if (wait->state == STATE_LOCK)
		explain_monitor(reader, thread);
	if (wait->state != STATE_SLEEP || words->awaited)
		return;
	wait->state = polls ? STATE_IO : STATE_SLEEP;
	hotspot_inspect_blocker(reader->w, thread);
	if (wait->state == STATE_SLEEP)
		words->awaited = name_blocker(java_class_of(
			objects, java_reference(objects, class, thread, "parkBlocker")));
}

/* As the JDK's own dump has it. */
static char *label_of(struct reader *reader, const struct java_class *class, u64 thread)
{
	struct walk *w = reader->w;
	u64 string = java_reference(reader->objects, class, thread, "name");

	w->fault = false;
	symbol_begin(w);
	hotspot_add_string(w, string);

	g_autofree char *name = symbol_part(&w->symbol, 0);

	return g_strdup_printf("#%llu \"%s\"", hotspot_thread_id(w, thread), name);
}

/* They are the first words of its stack, and are compressed once a collection has seen them. */
static void note_locked_objects(struct reader *reader, u64 thread, u64 chunk)
{
	struct walk *w = reader->w;
	u64 count = reader->lock_count_offset
			    ? read_unsigned(w, chunk + reader->lock_count_offset, 1)
			    : 0;

	for (u64 i = 0; i < count; i++) {
		u64 slot = chunk + hotspot_global(w, hotspot_layout(w)->symbols.chunk_stack, 4) +
			   8 * i;
		gpointer id = GSIZE_TO_POINTER(hotspot_thread_id(w, thread));

		g_hash_table_insert(reader->lockers, GSIZE_TO_POINTER(read_u64(w, slot)), id);
		g_hash_table_insert(reader->lockers,
				    GSIZE_TO_POINTER(hotspot_reference(w, slot, 0)), id);
	}
}

static bool walk(void *context, u64 thread, struct task_words *words)
{
	struct reader *reader = context;
	struct java_objects *objects = reader->objects;

	if (!hotspot_load(reader->w))
		return false;

	const struct java_class *class = java_class_of(objects, thread);
	u64 continuation = java_reference(objects, class, thread, "cont");
	u64 chunk =
		java_reference(objects, java_class_of(objects, continuation), continuation, "tail");

	if (!chunk || java_reference(objects, class, thread, "carrierThread"))
		return false;
	explain(reader, class, thread, push_frames(reader, chunk), words);
	note_locked_objects(reader, thread, chunk);
	words->label = label_of(reader, class, thread);
	return reader->w->frame_count;
}

static u64 holding_task(void *context, u64 holder)
{
	struct reader *reader = context;
	u64 owner = hotspot_owner(reader->w, holder);

	if (holder & HOLDER_IS_ID || owner != ANONYMOUS_OWNER)
		return owner;
	return GPOINTER_TO_SIZE(g_hash_table_lookup(
		reader->lockers, GSIZE_TO_POINTER(hotspot_monitor_object(reader->w, holder))));
}

const struct runtime_tasks hotspot_tasks = {
	.noun = "virtual thread",
	.open = open_reader,
	.close = close_reader,
	.epoch = epoch,
	.list = list,
	.walk = walk,
	.holding_task = holding_task,
};
