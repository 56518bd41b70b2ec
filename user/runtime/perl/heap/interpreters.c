/* Finds a process's interpreters, and the values in their arenas. */
#include "runtime/perl/heap/reader.h"
#include "walk/perl/perl.h"

#define POOL_KEY "threads::_pool"
#define SHARING_MODULE "/threads/shared/shared.so"

enum {
	MAX_INTERPRETERS = 1 << 14,
	MAX_ARENA_VALUES = 1 << 16,
	ARENA_BLOCK_VALUES = 170,
	/* Of the data of one file that is searched for interpreters. */
	MAX_DATA_BYTES = 4 << 20,
	/* PL_modglobal has a key or two for each XS module. */
	MAX_MODULE_KEYS = 1 << 10,
};

/* How struct _ithread begins. It is private to threads.xs. */
struct thread_record {
	u64 next, previous, interpreter, id;
};

static u64 global(const struct reader *reader, const char *name)
{
	struct global_variable variable;

	return runtime_find_global(reader->target->loaded.elf, name, &variable, NULL)
		       ? global_address(reader->target->walk, &variable)
		       : 0;
}

static struct perl_variables read_variables(const struct reader *reader, u64 address)
{
	struct perl_variables variables;

#define X(field, name)                                                                             \
	variables.field = perl_heap_word(reader, address ? address + reader->at->interpreter.field \
							 : global(reader, "PL_" #name));
	PERL_HEAP_VARIABLES(X)
#undef X
	return variables;
}

static bool has_type(const struct reader *reader, u64 address, u32 type)
{
	struct value value;

	return perl_heap_value(reader, address, &value) && value.type == type;
}

/* One that has compiled nothing has no main stash, but it has these. */
static bool is_new_interpreter(const struct reader *reader, u64 address)
{
	if (!address || address % WORD ||
	    !has_type(reader, perl_heap_word(reader, address + reader->at->interpreter.key_table),
		      VALUE_HASH))
		return false;

	struct perl_variables variables = read_variables(reader, address);

	for (guint i = 0; i < reader->interpreters->len; i++)
		if (g_array_index(reader->interpreters, struct interpreter, i).address == address)
			return false;
	return has_type(reader, perl_heap_word(reader, variables.stack + STACK_VALUES),
			VALUE_ARRAY) &&
	       has_type(reader, variables.arenas, 0) &&
	       !perl_heap_find(reader, variables.key_table) &&
	       reader->interpreters->len < MAX_INTERPRETERS;
}

static void add_value(struct reader *reader, u64 address, const u8 *head)
{
	u32 type = half_at(head, VALUE_FLAGS) & VALUE_TYPE_MASK;

	if (half_at(head, VALUE_COUNT) && type <= VALUE_OBJECT &&
	    heap_object(reader->graph, address) && (type == VALUE_SUB || type == VALUE_FORMAT))
		g_array_append_val(reader->subs, address);
}

/* An arena's first head has the next arena as its body, and the number of heads as its count. */
static u64 add_arena(struct reader *reader, u64 arena, bool *is_sound)
{
	u8 heads[ARENA_BLOCK_VALUES][VALUE_BYTES];
	struct value first;

	*is_sound = perl_heap_value(reader, arena, &first) && !first.type &&
		    first.count <= MAX_ARENA_VALUES;
	for (u32 done = 1, part; *is_sound && done < first.count; done += part) {
		u64 start = arena + (u64)done * VALUE_BYTES;

		part = MIN(first.count - done, ARENA_BLOCK_VALUES);
		*is_sound = perl_heap_bytes(reader, start, heads, (size_t)part * VALUE_BYTES);
		for (u32 i = 0; i < part; i++)
			add_value(reader, start + (u64)i * VALUE_BYTES, heads[i]);
	}
	return first.body;
}

/* False if its list of arenas is broken. The oldest arena, at the end, has the table of keys. */
static bool add_interpreter(struct reader *reader, u64 address, u64 thread_record, const char *name)
{
	struct interpreter interpreter = { address,
					   read_variables(reader, address),
					   thread_record,
					   perl_heap_mark(reader, name, HEAP_NONE),
					   .first = reader->last_value + 1,
					   .first_sub = reader->subs->len };
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	bool is_sound = true;

	for (u64 arena = interpreter.variables.arenas; arena && is_sound;) {
		arena = add_arena(reader, arena, &is_sound);
		is_sound &= g_hash_table_add(seen, GSIZE_TO_POINTER(arena));
	}
	interpreter.last = reader->last_value = heap_last_object(reader->graph);
	interpreter.sub_count = reader->subs->len - interpreter.first_sub;
	if (reader->interpreters->len)
		interpreter.parent_name = interpreter.thread_name;
	g_array_append_val(reader->interpreters, interpreter);
	return is_sound && perl_heap_find(reader, interpreter.variables.key_table);
}

void perl_heap_interpreter_words(const struct reader *reader, const struct interpreter *interpreter,
				 GArray *words)
{
	const GArray *segments = elf_file_segments(reader->target->loaded.elf);

	perl_heap_words(reader, interpreter->address, reader->interpreter_bytes / WORD, words);
	for (guint i = 0; !interpreter->parent_name && i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);

		if (segment->p_flags & PF_W)
			perl_heap_words(reader,
					reader->target->loaded.bias +
						segment->p_vaddr / WORD * WORD,
					MIN(segment->p_memsz, MAX_DATA_BYTES) / WORD, words);
	}
}

/* The threads module leaves its list in PL_modglobal, whose place depends on the configuration. */
static u64 pool_in(const struct reader *reader, u64 address)
{
	struct value value;

	if (!perl_heap_find(reader, address) || !perl_heap_value(reader, address, &value) ||
	    value.type != VALUE_HASH ||
	    perl_heap_word(reader, value.body + HASH_KEYS) > MAX_MODULE_KEYS)
		return 0;

	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct entry));

	perl_heap_list_entries(reader, address, entries);
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);
		g_autofree char *key = perl_heap_key_text(reader, entry->key);

		if (key && g_str_has_prefix(key, POOL_KEY) &&
		    perl_heap_value(reader, entry->value, &value))
			return perl_heap_word(reader, value.body + STRING_SIZE);
	}
	return 0;
}

/* One that is being made or ended may have broken arenas, and is read as far as it can be. */
static void add_threads(struct reader *reader, u64 main_interpreter)
{
	g_autoptr(GArray) words = g_array_new(FALSE, FALSE, WORD);
	u64 pool = 0;

	perl_heap_words(reader, main_interpreter, reader->interpreter_bytes / WORD, words);
	for (guint i = 0; i < words->len && !pool; i++)
		if (g_array_index(words, u64, i) !=
		    g_array_index(reader->interpreters, struct interpreter, 0).variables.key_table)
			pool = pool_in(reader, g_array_index(words, u64, i));

	struct thread_record thread;

	for (u64 at = pool, steps = 0; steps < MAX_INTERPRETERS && (at != pool || !steps) &&
				       perl_heap_bytes(reader, at, &thread, sizeof(thread));
	     at = thread.next, steps++) {
		g_autofree char *name = g_strdup_printf("[thread %u]", (u32)thread.id);

		if (is_new_interpreter(reader, thread.interpreter))
			add_interpreter(reader, thread.interpreter, at, name);
	}
}

/* threads::shared has an interpreter in a static variable, and so may an application. */
static void add_others(struct reader *reader)
{
	const GArray *mappings = reader->target->loaded.process->mappings;
	g_autoptr(GArray) words = g_array_new(FALSE, FALSE, WORD);

	for (guint i = 0; i < mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(mappings, struct process_mapping, i);
		u64 bytes = mapping->range.end - mapping->range.start;
		const char *name = g_str_has_suffix(mapping->path, SHARING_MODULE)
					   ? "[shared by threads]"
					   : "[other interpreter]";

		if (!mapping->is_private_data || !mapping->inode || bytes > MAX_DATA_BYTES)
			continue;
		g_array_set_size(words, 0);
		perl_heap_words(reader, mapping->range.start, bytes / WORD, words);
		for (guint j = 0; j < words->len; j++) {
			u64 word = g_array_index(words, u64, j);
			const struct process_mapping *home = ranges_find(mappings, word);

			if (home && home->is_private_data && is_new_interpreter(reader, word))
				add_interpreter(reader, word, 0, name);
		}
	}
}

bool perl_heap_find_interpreters(struct reader *reader, GError **error)
{
	const struct perl_layout *layout = perl_layout(reader->target->walk);
	u64 address = 0;

	if (layout->has_interpreters) {
		address = perl_heap_word(reader, global(reader, "PL_curinterp"));
		reader->interpreter_bytes =
			(u16)perl_heap_word(reader, global(reader, "PL_interp_size"));
	}
	if (!add_interpreter(reader, address, 0, "[thread main]"))
		return failed(error, "the list of its values is damaged, or changed while it was "
				     "copied, which --pause avoids");
	if (layout->has_threads)
		add_threads(reader, address);
	if (layout->has_interpreters) {
		add_others(reader);
	} else {
		struct interpreter *only = (struct interpreter *)reader->interpreters->data;

		only->main_sub = perl_heap_word(reader, global(reader, "PL_main_cv"));
		only->main_code = perl_heap_word(reader, global(reader, "PL_main_root"));
	}
	return true;
}
