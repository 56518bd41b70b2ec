/* The JVM's record of the walked thread, and its name there. The kernel keeps only 15 bytes. */
#include "arch_pthread.h"
#include "walk/hotspot/hotspot.h"
#include "walk/runtimes.h"

enum {
	/* The limit of -Xss. */
	MAX_JAVA_STACK_BYTES = 1 << 30,
	/* NamedThread::max_name_len */
	OWN_NAME_BYTES = 64,
	/* In place of a version, for the name of one of the JVM's own threads. */
	NEVER_CHANGES = 1,
};

static ALWAYS_INLINE int hotspot_is_own_thread(struct walk *w, u64 thread)
{
	if (thread < PAGE_BYTES)
		return false;

	u64 depth = hotspot_pointer(w, thread, hotspot_layout(w)->monitors.stack_base) -
		    w->stack.registers.general[REGISTER_SP];

	return depth < MAX_JAVA_STACK_BYTES &&
	       depth < hotspot_pointer(w, thread, hotspot_layout(w)->monitors.stack_bytes);
}

/* The JVM also keeps its Thread under a pthread key, which needs no symbol to be found. */
WALKER u64 hotspot_own_thread(struct walk *w)
{
	if (!w)
		return 0;
	if (hotspot_layout(w)->symbols.current_thread.model)
		return read_tls(w, &hotspot_layout(w)->symbols.current_thread);
	if (!env_read(w, w->scratch, KEYS_PER_BLOCK * KEY_SLOT_BYTES,
		      pthread_of(w) + FIRST_KEY_BLOCK))
		return 0;
	for (u32 key = 0; key < KEYS_PER_BLOCK; key++) {
		u64 thread = w->scratch[(key * KEY_SLOT_BYTES + KEY_SLOT_VALUE) / 8];

		if (hotspot_is_own_thread(w, thread))
			return thread;
	}
	return 0;
}

static ALWAYS_INLINE u64 word_of(const char *name, u32 index)
{
	return ((const u64 *)name)[index];
}

/* Whether the kernel's name is the symbol's text, which has zeros after it, or the start of it. */
static ALWAYS_INLINE bool kernel_agrees(const struct walk *w)
{
	return word_of(w->symbol.text, 0) == word_of(w->stack.thread.name, 0) &&
	       word_of(w->symbol.text, 1) << 8 == word_of(w->stack.thread.name, 1) << 8;
}

/* The launcher's thread is the only one that Java names and the kernel is not told of. */
static ALWAYS_INLINE bool is_main(const struct walk *w)
{
	return code_begins(word_of(w->symbol.text, 0), (u64)TEXT_OF('m', 'a', 'i', 'n') << 8, 5);
}

/* Caches the symbol. A name that the kernel has whole needs none, so its threads share stacks. */
static ALWAYS_INLINE u64 keep_name(struct walk *w, u64 key, u64 version)
{
	bool is_needed = w->symbol.text[TASK_NAME_BYTES - 1] || !kernel_agrees(w);

	w->cached[0] = is_needed ? symbol_finish(w) : 0;
	w->cached[1] = version;
	if (w->cached[0] || !is_needed)
		cache_store(w, key);
	return w->cached[0];
}

/* A collector's thread is a NamedThread. Any other has something else where its name would be. */
static ALWAYS_INLINE u64 hotspot_own_name(struct walk *w, u64 thread, u64 key)
{
	if (!hotspot_layout(w)->threads.own_name.offset)
		return 0;

	u64 name = hotspot_pointer(w, thread, hotspot_layout(w)->threads.own_name);
	bool has_ended = false;

	symbol_begin(w);
	if (!symbol_add(w, 0, name, OWN_NAME_BYTES))
		return 0;
	for (u32 i = 0; i < OWN_NAME_BYTES; i++) {
		w->symbol.text[i] = (char)(w->symbol.text[i] & (opaque(has_ended) - 1));
		has_ended = opaque((u64)(u8)w->symbol.text[i] - 1) >> 63;
	}
	return kernel_agrees(w) ? keep_name(w, key, NEVER_CHANGES) : 0;
}

/* An object that points back has not been overwritten. */
WALKER u64 hotspot_thread_object(struct walk *w, u64 thread)
{
	if (!w)
		return 0;

	const struct hotspot_layout *layout = hotspot_layout(w);
	u64 object = hotspot_pointer(w, thread, layout->threads.object);

	if (object && layout->major_version >= FIRST_WITH_MONITOR_HANDLES)
		object = hotspot_uncolour(read_u64(w, object));
	if (!object)
		return 0;
	return read_u64(w, object + hotspot_global(w, layout->threads.java_thread, 4)) == thread
		       ? object
		       : 0;
}

/* Puts the name in the walk's symbol. Text that ZGC may have moved needs a second witness. */
static ALWAYS_INLINE bool read_name(struct walk *w, u64 reference)
{
	hotspot_state(w)->may_have_moved = false;
	symbol_begin(w);
	return hotspot_add_string(w, hotspot_follow(w, reference)) &&
	       (!hotspot_state(w)->may_have_moved || kernel_agrees(w) || is_main(w));
}

/* A thread that renames itself tells the kernel, and then what was known of it no longer counts. */
static ALWAYS_INLINE u64 name_key(const struct walk *w, u64 thread)
{
	u64 key = hash_mix(hash_mix(w->epoch, thread), w->stack.thread.tid);

	return hash_mix(hash_mix(key, word_of(w->stack.thread.name, 0)),
			word_of(w->stack.thread.name, 1));
}

/* The walk's own copy of the cache may be older than what another CPU has read. */
static ALWAYS_INLINE u64 last_name(struct walk *w, u64 key)
{
	return cache_find_shared(w, key) ? w->cached[0] : 0;
}

/*
 * A String never changes, and only a collection puts another at its address, so its text is read
 * once in between. While a collector has the objects in motion, the last name that was read stands.
 */
static ALWAYS_INLINE u64 name_symbol(struct walk *w, u64 thread)
{
	u64 key = name_key(w, thread);
	bool is_known = cache_find(w, key);
	u64 known = w->cached[0], known_version = is_known ? w->cached[1] : 0;

	if (known_version == NEVER_CHANGES)
		return known;

	u64 object = hotspot_thread_object(w, thread);

	if (!object)
		return is_known ? last_name(w, key) : hotspot_own_name(w, thread, key);
	if (!hotspot_state(w)->loaded && !hotspot_load(w))
		return 0;

	u64 reference = hotspot_reference(w, object, hotspot_layout(w)->threads.name);
	u64 version = hash_mix(reference, hotspot_state(w)->collections);

	if (is_known && version == known_version)
		return known;
	return read_name(w, reference) ? keep_name(w, key, version) : last_name(w, key);
}

/* Java's frames are in the native run, so this one has only the name. */
WALKER int hotspot_walk(struct walk *w)
{
	if (!w || !hotspot_layout(w)->threads.name || !hotspot_layout(w)->threads.object.offset)
		return END_WHOLE;
	w->fault = false;

	u64 thread = hotspot_own_thread(w);
	u64 symbol = thread ? name_symbol(w, thread) : 0;

	if (symbol)
		walk_push(w, RAW_THREAD_NAME, symbol, 0);
	w->fault = false;
	return END_WHOLE;
}
