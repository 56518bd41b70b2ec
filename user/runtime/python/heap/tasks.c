/* Suspended asyncio tasks, for dump: each is a chain of coroutines that await one another. */
#include "runtime/tasks.h"

#include <unistd.h>

#include "runtime/python/heap/reader.h"
#include "runtime/python/python.h"
#include "walk/python/python.h"

#define KEPT_CHANGING "their list kept changing"

enum {
	/* From this version on, a task written in C is in a list of its thread's, and in no set. */
	FIRST_WITH_LISTS = 314,
	MAX_THREADS = 1 << 16,
	/* A set's entry is a key and its hash. */
	SET_ENTRY_BYTES = 2 * WORD,
	MAX_SET_ENTRIES = 1 << 22,
};

/* _Py_AsyncioModuleDebugOffsets, which is a section of the file that has _asyncio. */
struct described_offsets {
	struct {
		u64 bytes, name, awaited_by, is_task, awaited_by_is_set, coroutine, node;
	} task;
	struct {
		u64 bytes, tasks;
	} interpreter;
	struct {
		u64 bytes, running_loop, running_task, tasks;
	} thread;
};

/* In TaskObj these come just before task_context, in every version. */
struct task_members {
	u64 future, coroutine, name;
};

struct tasks {
	struct reader reader;
	const struct heap_target *target;
};

static void close_reader(void *context)
{
	struct tasks *tasks = context;

	py_reader_clear(&tasks->reader);
	heap_graph_free(tasks->reader.graph);
	g_free(tasks);
}

/* The graph only keeps names. */
static void *open_reader(const struct heap_target *target, GError **error)
{
	struct tasks *tasks = g_new(struct tasks, 1);

	*tasks = (struct tasks){ py_reader_new(target, heap_graph_new()), target };
	if (python_heap_offsets(target, &tasks->reader.at, error))
		return tasks;
	close_reader(tasks);
	return NULL;
}

static bool copy_section(const struct elf_file *file, struct described_offsets *offsets)
{
	GElf_Shdr header;
	const Elf_Data *data = file ? elf_file_section(file, ".AsyncioDebug", &header) : NULL;

	return data && data->d_buf && data->d_size >= sizeof(*offsets) &&
	       memcpy(offsets, data->d_buf, sizeof(*offsets));
}

/* _asyncio is a library of its own, or else part of the interpreter. */
static bool read_offsets(const struct loaded_file *loaded, struct described_offsets *offsets)
{
	const GArray *mappings = loaded->process->mappings;

	for (guint i = 0; i < mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(mappings, struct process_mapping, i);
		int fd = strstr(mapping->path, "/_asyncio.")
				 ? process_open_mapped_file(loaded->process, mapping)
				 : -1;

		if (fd < 0)
			continue;

		struct elf_file *file = elf_file_open(fd, NULL);
		bool has_section = copy_section(file, offsets);

		g_clear_pointer(&file, elf_file_free);
		close(fd);
		return has_section;
	}
	return copy_section(loaded->elf, offsets);
}

static void add_task(GArray *places, u64 task)
{
	if (places->len < MAX_TASKS)
		g_array_append_vals(places, &(struct task_place){ task, task }, 1);
}

/* False if a task ended just as it was reached: its node then leads nowhere, or out of turn. */
static bool add_ring(struct reader *reader, u64 head, u64 node_offset, GArray *places)
{
	struct {
		u64 next, previous;
	} links = { py_word(reader, head) };

	for (u64 last = head; links.next != head && places->len < MAX_TASKS;) {
		u64 node = links.next;

		if (!process_read(reader->process, node, &links, sizeof(links)) ||
		    links.previous != last)
			return false;
		add_task(places, node - node_offset);
		last = node;
	}
	return true;
}

static bool add_listed(struct tasks *tasks, u64 interpreter, GArray *places, GError **error)
{
	struct reader *reader = &tasks->reader;
	const struct python_offsets *at = &reader->walker->at;
	u64 thread = py_word(reader, interpreter + at->interpreter_threads);
	struct described_offsets offsets;

	if (!read_offsets(&tasks->target->loaded, &offsets))
		return failed(error, "its _asyncio does not describe itself");

	bool is_whole = add_ring(reader, interpreter + offsets.interpreter.tasks, offsets.task.node,
				 places);

	for (u32 i = 0; thread && i < MAX_THREADS;
	     i++, thread = py_word(reader, thread + at->thread_next))
		is_whole &=
			add_ring(reader, thread + offsets.thread.tasks, offsets.task.node, places);
	return is_whole || failed(error, KEPT_CHANGING);
}

/* A weak reference has its object just after its header. */
static bool add_weak_set(struct reader *reader, u64 weak_set, GArray *places, GError **error)
{
	const struct python_heap_offsets *at = &reader->at;
	u64 set = py_attribute(reader, weak_set, "data");

	if (!set)
		return true;

	u64 table = py_word(reader, set + at->set_table);
	u64 count = MIN(py_word(reader, set + at->set_mask), MAX_SET_ENTRIES) + 1;
	g_autofree u64 *entries = g_malloc(count * SET_ENTRY_BYTES);

	if (!process_read(reader->process, table, entries, count * SET_ENTRY_BYTES) ||
	    py_word(reader, set + at->set_table) != table)
		return failed(error, KEPT_CHANGING);
	for (u64 i = 0; i < count; i++) {
		u64 reference = entries[i * SET_ENTRY_BYTES / WORD];
		u64 task = reference ? py_word(reader, reference + at->object_bytes) : 0;

		if (task)
			add_task(places, task);
	}
	return true;
}

static bool list(void *context, GArray *places, GError **error)
{
	struct tasks *tasks = context;
	struct reader *reader = &tasks->reader;
	g_autoptr(GArray) interpreters = py_list_interpreters(tasks->target->walk);

	for (guint i = 0; i < interpreters->len; i++) {
		u64 interpreter = g_array_index(interpreters, u64, i);
		u64 modules = py_modules(reader, interpreter);
		u64 module = py_lookup(reader, modules, "asyncio.tasks");

		if (!add_weak_set(reader,
				  py_attribute(reader, module, "_scheduled_tasks")
					  ?: py_attribute(reader, module, "_all_tasks"),
				  places, error))
			return false;
		if (reader->at.version >= FIRST_WITH_LISTS &&
		    py_lookup(reader, modules, "_asyncio") &&
		    !add_listed(tasks, interpreter, places, error))
			return false;
	}
	return true;
}

static const char *kind_of(struct reader *reader, u64 object)
{
	const struct shape *shape = py_identify(reader, object, NULL);

	return shape ? shape->kind->type : "";
}

/* All zeros unless it is a task. One that is written in Python has them as attributes. */
static struct task_members members_of(struct reader *reader, u64 task)
{
	struct task_members members = { 0 };
	struct object object;

	if (!py_load(reader, task, &object))
		return members;
	if (!g_str_equal(object.shape->kind->type, "_asyncio.Future"))
		return (struct task_members){ py_attribute(reader, task, "_fut_waiter"),
					      py_attribute(reader, task, "_coro"),
					      py_attribute(reader, task, "_name") };
	/* The future's own context, which is its first callback's, comes earlier. */
	for (u32 at = object.loaded_bytes / WORD * WORD;
	     at > reader->at.object_bytes + sizeof(members);) {
		at -= WORD;
		if (g_str_has_suffix(kind_of(reader, py_field(reader, &object, at)), "Context")) {
			memcpy(&members, object.loaded + at - sizeof(members), sizeof(members));
			break;
		}
	}
	return members;
}

/* For g_free; "" if it is no object. */
static char *class_of(struct reader *reader, u64 object)
{
	const struct shape *shape = py_identify(reader, object, NULL);
	const char *file;

	return (shape ? py_spell_type(reader, shape, &file) : NULL) ?: g_strdup("");
}

/* The frame that runs when this is awaited; or 0. A wrapper has what it wraps after its header. */
static u64 frame_behind(struct reader *reader, u64 awaitable)
{
	static const char *const generators[] = { "coroutine", "generator", "async_generator",
						  NULL };
	static const char *const wrappers[] = { "async_generator_asend", "async_generator_athrow",
						"coroutine_wrapper", NULL };

	if (!g_strv_contains(generators, kind_of(reader, awaitable))) {
		g_autofree char *class = class_of(reader, awaitable);

		if (!g_strv_contains(wrappers, class))
			return 0;
		awaitable = py_word(reader, awaitable + reader->at.object_bytes);
	}
	return py_generator_frame(reader, awaitable);
}

/* Their u64 addresses, outermost first. */
static GArray *list_frames(struct reader *reader, u64 coroutine)
{
	GArray *frames = g_array_new(FALSE, FALSE, WORD);

	for (u64 frame = frame_behind(reader, coroutine);
	     frame && frames->len < MAX_LANGUAGE_FRAMES;
	     frame = frame_behind(reader, py_frame_delegate(reader, frame)))
		g_array_append_val(frames, frame);
	return frames;
}

/* False if one of them is running: only then has it a caller. */
static bool push_frames(struct walk *w, const GArray *frames)
{
	struct python_frame *frame = &python_state(w)->frame;

	python_begin_frames(w);
	for (guint i = frames->len; i--;) {
		if (!python_read_frame(w, g_array_index(frames, u64, i)) || frame->previous)
			return false;
		frame->flags = 0;
		if (!python_push_frame(w))
			return false;
	}
	walk_end_run(w, frames->len < MAX_LANGUAGE_FRAMES ? END_WHOLE : END_TRUNCATED);
	return true;
}

static bool is_in_sleep(struct reader *reader, struct walk *w, u64 frame)
{
	const struct python_code *code = &python_state(w)->code;

	if (!python_read_frame(w, frame) || !python_read_code(w, python_state(w)->frame.code))
		return false;

	g_autofree char *name = py_text(reader, code->name), *file = py_text(reader, code->file);

	return name && file && g_str_equal(name, "sleep") &&
	       g_str_has_suffix(file, "/asyncio/tasks.py");
}

/* A lock, a queue or a stream awaits a bare future, and says more than that does. */
static char *name_awaited(struct reader *reader, struct walk *w, u64 future, u64 frame)
{
	g_autofree char *owner = class_of(reader, py_frame_self(reader, frame));

	if (g_str_has_prefix(owner, "asyncio."))
		return g_steal_pointer(&owner);
	return is_in_sleep(reader, w, frame) ? NULL : class_of(reader, future);
}

/* From 3.12, a task that was given no name has only its number until the name is asked for. */
static char *label_of(struct reader *reader, u64 name)
{
	g_autofree char *text = py_is(reader, name, TYPE_OF_INTS)
					? g_strdup_printf("Task-%llu", py_int(reader, name))
					: py_text(reader, name);

	return g_strdup_printf("\"%s\"", text ?: "");
}

static bool walk(void *context, u64 task, struct task_words *words)
{
	struct tasks *tasks = context;
	struct reader *reader = &tasks->reader;
	struct walk *w = tasks->target->walk;
	struct task_members members = members_of(reader, task);
	g_autoptr(GArray) frames = list_frames(reader, members.coroutine);
	g_autofree char *future = class_of(reader, members.future);

	if (!frames->len || !push_frames(w, frames))
		return false;
	words->label = label_of(reader, members.name);
	if (!*future || g_str_equal(future, "NoneType")) {
		w->wait.state = STATE_RUNNABLE;
		return true;
	}
	w->wait.holder = members.future;
	words->awaited = name_awaited(reader, w, members.future,
				      g_array_index(frames, u64, frames->len - 1));
	return true;
}

const struct runtime_tasks python_tasks = {
	.noun = "task",
	.open = open_reader,
	.close = close_reader,
	.list = list,
	.walk = walk,
};
