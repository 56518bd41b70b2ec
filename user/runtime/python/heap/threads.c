/* Threads as roots: their frames, their contexts, and the exceptions that they are handling. */
#include "runtime/python/heap/reader.h"

enum {
	/* An int is a row of digits of this many bits, each in a u32, after its length. */
	DIGIT_BITS = 30,
};

u64 py_int(struct reader *reader, u64 address)
{
	u64 digits = address + reader->at.object_length + WORD, value = 0;
	struct object number;

	if (!py_load(reader, address, &number))
		return 0;
	for (u64 i = 0; i < number.length && i * DIGIT_BITS < 64; i++)
		value |= py_read(reader, digits + i * sizeof(u32), sizeof(u32)) << i * DIGIT_BITS;
	return value;
}

/* By their ids: the Thread objects in threading._active. */
static GHashTable *find_known_threads(struct reader *reader, u64 interpreter)
{
	GHashTable *threads = g_hash_table_new(NULL, NULL);
	u64 modules = py_modules(reader, interpreter);
	u64 active = py_attribute(reader, py_lookup(reader, modules, "threading"), "_active");
	struct entries entries;

	for (py_entries_begin(&entries, reader, active); py_entries_next(&entries);)
		g_hash_table_insert(threads, ADDRESS_KEY(py_int(reader, entries.key)),
				    ADDRESS_KEY(entries.value));
	return threads;
}

/* The first thread is the last of the list. */
static u32 name_thread(struct reader *reader, u64 thread, GHashTable *known)
{
	const struct python_offsets *at = &reader->walker->at;
	u64 object = GPOINTER_TO_SIZE(
		g_hash_table_lookup(known, ADDRESS_KEY(py_word(reader, thread + at->thread_id))));
	g_autofree char *name = py_text(reader, py_attribute(reader, object, "_name"));
	const char *otherwise =
		py_word(reader, thread + at->thread_next) ? "unnamed" : "MainThread";
	g_autofree char *mark = g_strdup_printf("[thread %s]", name ?: otherwise);

	return py_mark_name(reader, mark);
}

/* seen has the threads and frames that were met, which ends any circle. */
static void hold_thread(struct reader *reader, u64 thread, u32 name, GHashTable *seen)
{
	const struct python_offsets *walker = &reader->walker->at;
	const struct python_heap_offsets *at = &reader->at;
	u64 frame = py_word(reader, thread + walker->thread_frame);

	py_add_root(reader, py_word(reader, thread + at->thread_context), name, HOLD_OF_STACK);
	py_add_root(reader, py_word(reader, thread + at->thread_exception), name, HOLD_OF_STACK);
	py_add_root(reader, py_word(reader, thread + at->thread_dict), name, HOLD_OF_RUNTIME);
	if (reader->walker->traits.has_cframe)
		frame = py_word(reader, frame + walker->cframe_frame);
	for (; frame && g_hash_table_add(seen, ADDRESS_KEY(frame));
	     frame = py_word(reader, frame + walker->frame_previous))
		py_hold_frame(reader, frame, name);
}

void py_hold_threads(struct reader *reader, u64 interpreter)
{
	const struct python_offsets *at = &reader->walker->at;
	g_autoptr(GHashTable) known = find_known_threads(reader, interpreter);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (u64 thread = py_word(reader, interpreter + at->interpreter_threads);
	     thread && py_word(reader, thread + at->thread_interpreter) == interpreter &&
	     g_hash_table_add(seen, ADDRESS_KEY(thread));
	     thread = py_word(reader, thread + at->thread_next))
		hold_thread(reader, thread, name_thread(reader, thread, known), seen);
}
