/* Subs, and the lexical variables in their pads. A sub has a pad for each depth of recursion. */
#include "base/short_path.h"
#include "runtime/perl/heap/reader.h"
#include "walk/perl/perl.h"

enum {
	MAX_PADS = 1 << 24,
	MAX_PAD_SLOTS = 1 << 22,
};

enum slot_kind {
	/* A temporary, a glob, a prototype of closures, or the stand-in of an `our`. */
	SLOT_OF_RUNTIME,
	SLOT_CONSTANT,
	SLOT_OWN,
	SLOT_STATE,
	SLOT_CAPTURED,
};

struct pad_slot {
	enum slot_kind kind;
	u32 name;
	const char *text;
	/* Of a lexical sub. */
	u64 prototype;
};

/* Closures of one sub share these. */
struct pad_names {
	const char *path;
	/* The name of the sub, if it is anonymous. */
	u32 anonymous_name;
	/* Until a sub is charged for them. */
	u64 bytes;
	u32 count;
	struct pad_slot slots[];
};

struct sub {
	u64 address, code;
	u32 flags, depth;
	/* u64 addresses: of its names, and then of its pads. */
	GArray *pads;
	struct pad_names *names;
};

static void clear_sub(struct sub *sub)
{
	g_clear_pointer(&sub->pads, g_array_unref);
}

u32 perl_heap_sub_line(const struct reader *reader, u64 sub)
{
	struct walk *w = reader->target->walk;

	return perl_load_sub(w, sub) && !(perl_state(w)->sub.flags & SUB_IS_XS) ? perl_first_line(w)
										: 0;
}

/* As its frames are called. */
static u32 name_sub(const struct reader *reader, u64 address, const char *path, u32 parent)
{
	struct walk *w = reader->target->walk;
	u32 line = perl_heap_sub_line(reader, address);

	w->fault = false;

	const u64 *keys = perl_find_names(w) ? perl_state(w)->names : (const u64[PERL_FILE]){ 0 };
	g_autofree char *package = perl_heap_key_text(reader, keys[PERL_PACKAGE]);
	g_autofree char *name = perl_heap_key_text(reader, keys[PERL_NAME]) ?: g_strdup("__ANON__");
	g_autoptr(GString) text = g_string_new(name);

	if (package && !(perl_state(w)->sub.flags & SUB_IS_LEXICAL))
		g_string_printf(text, "%s::%s", package, name);
	if (g_str_equal(name, "__ANON__") && line)
		g_string_append_printf(text, "@%u", line);
	return heap_add_name(reader->graph, &(struct heap_name){ text->str, path, line, parent });
}

static struct pad_slot read_slot(struct reader *reader, u64 address, struct pad_names *names)
{
	const struct perl_heap_offsets *at = reader->at;
	struct record name;

	if (!perl_heap_bytes(reader, address, &name, at->pad_name_flags + 1) ||
	    !word_at(&name, PAD_NAME_TEXT))
		return (struct pad_slot){ SLOT_OF_RUNTIME };

	u8 length = name.bytes[at->pad_name_length], flags = name.bytes[at->pad_name_flags];

	if (!length)
		return (struct pad_slot){ SLOT_CONSTANT };

	g_autofree char *text = perl_heap_text(reader, word_at(&name, PAD_NAME_TEXT), length, true);

	names->bytes += at->pad_name_flags + length + 2;
	if (!text || length == 1 || word_at(&name, PAD_NAME_OUR_STASH))
		return (struct pad_slot){ SLOT_OF_RUNTIME };
	/* A method's pad has the fields of its object only while it runs. */
	return (struct pad_slot){ flags & at->pad_name_is_field  ? SLOT_OWN
				  : flags & PAD_NAME_IS_CAPTURED ? SLOT_CAPTURED
				  : flags & PAD_NAME_IS_STATE    ? SLOT_STATE
								 : SLOT_OWN,
				  heap_add_name(reader->graph,
						&(struct heap_name){ text, names->path }),
				  g_string_chunk_insert_const(reader->texts, text),
				  *text == '&' ? word_at(&name, PAD_NAME_PROTOTYPE) : 0 };
}

static struct pad_names *read_names(struct reader *reader, const struct sub *sub, u64 list,
				    u64 file)
{
	g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, WORD);
	struct record header;

	perl_heap_bytes(reader, list, &header, PAD_NAMES_LAST_ROOM + WORD);

	u64 count =
		MIN(word_at(&header, PAD_NAMES_LAST), word_at(&header, PAD_NAMES_LAST_ROOM)) + 1;

	if (count <= MAX_PAD_SLOTS)
		perl_heap_words(reader, word_at(&header, PAD_NAMES_ARRAY), count, addresses);

	struct pad_names *names =
		g_malloc0(sizeof(*names) + addresses->len * sizeof(struct pad_slot));

	names->path = sub->address == reader->interpreter->main_sub ? reader->interpreter->main_path
								    : perl_heap_path(reader, file);
	names->count = addresses->len;
	names->bytes = (u64)names->count * WORD;
	if (sub->flags & SUB_IS_ANONYMOUS)
		names->anonymous_name = name_sub(reader, sub->address, names->path, HEAP_NONE);
	for (u32 i = 0; i < names->count; i++)
		names->slots[i] = read_slot(reader, g_array_index(addresses, u64, i), names);
	g_hash_table_insert(reader->pad_names, GSIZE_TO_POINTER(list), names);
	return names;
}

/* Its names are NULL if it has no pads. */
static struct sub read_sub(struct reader *reader, u64 address, const struct record *body)
{
	struct sub sub = { address, word_at(body, reader->walker_at->sub_function),
			   half_at(body, reader->walker_at->sub_flags), half_at(body, SUB_DEPTH) };
	struct record list;

	if (sub.flags & SUB_IS_XS ||
	    !perl_heap_bytes(reader, word_at(body, SUB_PADS), &list, PADS_SIZE) ||
	    word_at(&list, PADS_LAST) >= MAX_PADS)
		return sub;
	if (address == reader->interpreter->main_sub)
		sub.code = reader->interpreter->main_code;
	sub.pads = g_array_new(FALSE, FALSE, WORD);
	if (!perl_heap_words(reader, word_at(&list, PADS_ARRAY), word_at(&list, PADS_LAST) + 1,
			     sub.pads))
		return sub;

	u64 names = g_array_index(sub.pads, u64, 0);

	sub.names = g_hash_table_lookup(reader->pad_names, GSIZE_TO_POINTER(names))
			    ?: read_names(reader, &sub, names, word_at(body, SUB_FILE));
	return sub;
}

/* Many files have a %cache, so its name says which. */
static u32 name_file_variable(const struct reader *reader, const char *text, const char *path)
{
	g_autofree char *name =
		path ? g_strdup_printf("%s (%s)", text, short_path(path, reader->library_folders))
		     : g_strdup(text);

	return heap_add_name(
		reader->graph,
		&(struct heap_name){ name, path, 0, reader->interpreter->parent_name });
}

/*
 * A file's pad is freed once the file has run. Its variables live on in the subs that captured
 * them: those with names, and those that were put in the symbol table.
 */
static bool is_file_variable(const struct reader *reader, const struct sub *sub,
			     enum slot_kind kind)
{
	if (sub->flags & SUB_RUNS_ONCE)
		return kind != SLOT_CAPTURED && sub->address == reader->interpreter->main_sub;
	return kind == SLOT_CAPTURED &&
	       (!(sub->flags & (SUB_IS_ANONYMOUS | SUB_IS_CLOSURE | SUB_IS_PROTOTYPE)) ||
		g_hash_table_contains(reader->listed, GSIZE_TO_POINTER(sub->address)));
}

/* frame is the name of the call that is using the pad, or HEAP_NONE. */
static void gather_slot(struct reader *reader, const struct sub *sub, const struct pad_slot *slot,
			u64 address, u32 frame)
{
	const char *path = sub->names->path;
	enum heap_hold hold = slot->name ? HOLD_OF_PROGRAM : HOLD_OF_RUNTIME;

	if (slot->kind == SLOT_CONSTANT && !(sub->flags & SUB_IS_CLOSURE))
		perl_heap_note_constant(reader, address);
	if (slot->name && is_file_variable(reader, sub, slot->kind)) {
		perl_heap_add_variable(reader, address,
				       name_file_variable(reader, slot->text, path), hold);
	} else if (slot->kind == SLOT_OWN && frame) {
		hold = HOLD_OF_STACK;
		perl_heap_add_variable(
			reader, address,
			heap_add_name(reader->graph,
				      &(struct heap_name){ slot->text, path, 0, frame }),
			hold);
	}
	perl_heap_refer(reader, address, slot->name, hold);
}

static u32 name_frame(const struct reader *reader, const struct sub *sub)
{
	u32 thread = reader->interpreter->thread_name;

	if (!(sub->flags & SUB_RUNS_ONCE))
		return name_sub(reader, sub->address, sub->names->path, thread);
	return heap_add_name(reader->graph, &(struct heap_name){ "(eval)", .parent = thread });
}

static void describe_pad(struct reader *reader, const struct sub *sub, u32 depth, GArray *slots)
{
	u64 address = g_array_index(sub->pads, u64, depth);
	u32 frame = depth <= sub->depth ? name_frame(reader, sub) : HEAP_NONE;
	struct record body;
	struct value pad;

	if (!perl_heap_value(reader, address, &pad) || pad.type != VALUE_ARRAY ||
	    !perl_heap_bytes(reader, pad.body, &body, ARRAY_SIZE) ||
	    word_at(&body, ARRAY_LAST_ROOM) >= MAX_PAD_SLOTS)
		return;

	u64 room = word_at(&body, ARRAY_LAST_ROOM) + 1;

	g_array_set_size(slots, 0);
	perl_heap_words(reader, pad.content, MIN(word_at(&body, ARRAY_LAST) + 1, room), slots);
	if (depth == 1)
		perl_heap_describe_code(reader, sub->code, slots);
	for (guint i = 0; i < slots->len; i++) {
		const struct pad_slot *slot = i < sub->names->count ? &sub->names->slots[i] : NULL;

		/* Deeper pads repeat the first one's captured and state variables. */
		if (slot && (depth == 1 || slot->kind == SLOT_OWN))
			gather_slot(reader, sub, slot, g_array_index(slots, u64, i), frame);
		else
			perl_heap_guess(reader, g_array_index(slots, u64, i));
	}
	reader->bytes = VALUE_BYTES + ARRAY_SIZE + room * WORD;
	perl_heap_finish(reader, perl_heap_find(reader, address), reader->pad_name, pad.count);
}

void perl_heap_describe_pads(struct reader *reader, const struct value *value)
{
	struct record body;

	perl_heap_bytes(reader, value->body, &body, reader->at->sub_size);

	__attribute__((cleanup(clear_sub))) struct sub sub =
		read_sub(reader, value->address, &body);
	g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, WORD);

	for (guint depth = 1;
	     sub.names && depth < sub.pads->len && g_array_index(sub.pads, u64, depth); depth++)
		describe_pad(reader, &sub, depth, slots);
}

/* Closures, and the copies in other threads, only borrow a sub's code and names. */
static void gather_pads(struct reader *reader, const struct sub *sub)
{
	bool is_original = !(sub->flags & SUB_IS_CLOSURE) && !reader->interpreter->parent_name;
	struct reference code = { perl_heap_code(reader, sub->code), HEAP_NONE,
				  is_original ? HOLD_OF_PROGRAM : HOLD_OF_RUNTIME };

	g_array_append_val(reader->references, code);
	reader->bytes += PADS_SIZE + (u64)sub->pads->len * WORD;
	for (guint depth = 1; depth < sub->pads->len; depth++)
		perl_heap_refer(reader, g_array_index(sub->pads, u64, depth),
				sub->names->anonymous_name, HOLD_OF_PROGRAM);
	if (sub->flags & SUB_IS_CLOSURE)
		return;
	reader->bytes += sub->names->bytes;
	sub->names->bytes = 0;
	for (u32 i = 0; i < sub->names->count; i++)
		perl_heap_guess(reader, sub->names->slots[i].prototype);
}

void perl_heap_gather_sub(struct reader *reader, const struct value *value,
			  const struct record *body)
{
	__attribute__((cleanup(clear_sub))) struct sub sub = read_sub(reader, value->address, body);

	if (sub.names)
		gather_pads(reader, &sub);
	/* A constant is an XS sub with its value there. */
	if (sub.flags & SUB_IS_XS)
		perl_heap_guess(reader, word_at(body, reader->walker_at->sub_start));
	if (sub.flags & SUB_OWNS_GLOB)
		perl_heap_guess(reader, word_at(body, reader->walker_at->sub_name));
	if (!(sub.flags & SUB_OUTSIDE_IS_WEAK))
		perl_heap_guess(reader, word_at(body, SUB_OUTSIDE));
}
