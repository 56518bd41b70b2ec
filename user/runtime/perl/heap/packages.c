/* Packages: their variables and subs as roots, their names as classes, and their fields. */
#include "runtime/perl/heap/reader.h"
#include "walk/perl/perl.h"

enum {
	MAX_FIELDS = 1 << 16,
	MAX_ANCESTORS = 256,
};

static const struct slot {
	const char *sigil;
	u32 offset, imported;
} slot_kinds[] = {
	{ "$", SLOTS_SCALAR, GLOB_IMPORTED_SCALAR },
	{ "@", SLOTS_ARRAY, GLOB_IMPORTED_ARRAY },
	{ "%", SLOTS_HASH, GLOB_IMPORTED_HASH },
	{ "&", SLOTS_SUB, GLOB_IMPORTED_SUB },
	{ "*", SLOTS_HANDLE },
	{ "*", SLOTS_FORMAT },
};

/* The walk of one stash. */
struct listing {
	const char *package;
	/* The first, in the alphabet, of the files that its own subs are in. */
	const char *path;
	GArray *stashes_to_come;
};

static char *stash_name(const struct reader *reader, u64 stash)
{
	return perl_heap_key_text(reader, perl_stash_name(reader->target->walk, stash))
		       ?: g_strdup("__ANON__");
}

static struct package *add_package(struct reader *reader, u64 stash, const char *path)
{
	g_autofree char *name = stash_name(reader, stash);
	struct package *package = g_new0(struct package, 1);

	package->name = heap_add_name(reader->graph, &(struct heap_name){ name, path });
	g_hash_table_insert(reader->packages, GSIZE_TO_POINTER(stash), package);
	return package;
}

struct package *perl_heap_package(struct reader *reader, u64 stash)
{
	return g_hash_table_lookup(reader->packages, GSIZE_TO_POINTER(stash))
		       ?: add_package(reader, stash, NULL);
}

void perl_heap_free_package(gpointer package)
{
	g_clear_pointer(&((struct package *)package)->fields, g_array_unref);
	g_free(package);
}

/* Perl makes these stand for other values while a loop, a sort or a call lasts. */
static bool is_alias(const char *symbol)
{
	return g_str_equal(symbol, "_") || g_str_equal(symbol, "a") || g_str_equal(symbol, "b");
}

/* name has the sigil as its text. A symbol such as ${^TAINT} begins with a control character. */
static void add_root(const struct reader *reader, const struct listing *listing, const char *symbol,
		     u64 address, struct heap_name name)
{
	bool is_control = *symbol && (u8)*symbol < ' ';
	g_autofree char *text =
		is_control ? g_strdup_printf("%s{^%c%s}", name.text, *symbol + '@', symbol + 1)
			   : g_strconcat(name.text, listing->package, "::", symbol, NULL);
	enum heap_hold hold = is_alias(symbol) && *name.text != '&' && *name.text != '%'
				      ? HOLD_OF_RUNTIME
				      : HOLD_OF_PROGRAM;

	name.text = text;
	name.parent = reader->interpreter->parent_name;
	perl_heap_add_variable(reader, address, heap_add_name(reader->graph, &name), hold);
}

/* A name that was imported has no path, so that the original one is preferred. */
static void add_sub(struct reader *reader, struct listing *listing, const char *symbol, u64 address,
		    bool is_imported)
{
	struct heap_name name = { "&" };
	struct value sub;

	if (!is_imported && perl_heap_value(reader, address, &sub) && sub.type == VALUE_SUB &&
	    (name.line = perl_heap_sub_line(reader, address)))
		name.path = perl_heap_path(reader, perl_heap_word(reader, sub.body + SUB_FILE));
	if (name.path && (!listing->path || strcmp(name.path, listing->path) < 0))
		listing->path = name.path;
	g_hash_table_add(reader->listed, GSIZE_TO_POINTER(address));
	perl_heap_note_identifier(reader, symbol);
	add_root(reader, listing, symbol, address, name);
}

static void add_glob(struct reader *reader, struct listing *listing, const char *symbol,
		     const struct value *glob)
{
	u64 flags = perl_heap_word(reader, glob->body + STRING_LENGTH);
	struct record slots;

	g_hash_table_add(reader->listed, GSIZE_TO_POINTER(glob->address));
	perl_heap_bytes(reader, glob->content, &slots, SLOTS_SIZE);

	u64 file = word_at(&slots, SLOTS_FILE);
	const char *path = file ? perl_heap_path(reader, file + KEY_TEXT) : NULL;
	u32 line = half_at(&slots, SLOTS_LINE) & INT32_MAX;

	for (const struct slot *slot = slot_kinds; slot < slot_kinds + G_N_ELEMENTS(slot_kinds);
	     slot++) {
		u64 held = word_at(&slots, slot->offset);
		bool is_imported = flags & slot->imported;

		if (!held || (slot->offset == SLOTS_SUB && half_at(&slots, SLOTS_IS_CACHE)))
			continue;
		if (slot->offset == SLOTS_SUB)
			add_sub(reader, listing, symbol, held, is_imported);
		else if (slot->offset == SLOTS_HASH && g_str_has_suffix(symbol, "::"))
			g_array_append_val(listing->stashes_to_come, held);
		else
			add_root(reader, listing, symbol, held,
				 (struct heap_name){ slot->sigil, is_imported ? NULL : path,
						     is_imported ? 0 : line });
	}
}

/* A sub or a constant that needs no glob is in the stash as a reference. */
static void add_stash(struct reader *reader, u64 stash, GArray *stashes_to_come)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	g_autofree char *package = stash_name(reader, stash);
	struct listing listing = { package, NULL, stashes_to_come };
	struct value value;

	perl_heap_list_entries(reader, stash, entries);
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);
		g_autofree char *symbol = perl_heap_key_text(reader, entry->key);

		if (!symbol || !perl_heap_value(reader, entry->value, &value))
			continue;
		if (value.type == VALUE_GLOB)
			add_glob(reader, &listing, symbol, &value);
		else if (value.flags & VALUE_IS_REFERENCE)
			add_sub(reader, &listing, symbol, value.content, false);
	}
	add_root(reader, &listing, "", stash, (struct heap_name){ "%", listing.path });
	add_package(reader, stash, listing.path)->is_listed = true;
}

void perl_heap_add_package_roots(struct reader *reader)
{
	g_autoptr(GArray) stashes = g_array_new(FALSE, FALSE, WORD);

	g_array_append_val(stashes, reader->interpreter->variables.main_stash);
	for (guint i = 0; i < stashes->len; i++) {
		u64 stash = g_array_index(stashes, u64, i);

		if (stash && !g_hash_table_contains(reader->packages, GSIZE_TO_POINTER(stash)))
			add_stash(reader, stash, stashes);
	}
}

void perl_heap_gather_glob(struct reader *reader, const struct value *glob)
{
	bool is_listed = g_hash_table_contains(reader->listed, GSIZE_TO_POINTER(glob->address));
	struct record slots;

	if (!perl_heap_bytes(reader, glob->content, &slots, SLOTS_SIZE))
		return;
	reader->bytes += SLOTS_SIZE / MAX(half_at(&slots, SLOTS_COUNT), 1);
	for (size_t i = 0; i < G_N_ELEMENTS(slot_kinds); i++)
		perl_heap_refer(reader, word_at(&slots, slot_kinds[i].offset), HEAP_NONE,
				is_listed ? HOLD_OF_RUNTIME : HOLD_OF_PROGRAM);
}

static void name_fields(const struct reader *reader, u64 list, GArray *fields)
{
	g_autoptr(GArray) names = g_array_new(FALSE, FALSE, WORD);
	struct record name;

	if (list)
		perl_heap_words(reader, perl_heap_word(reader, list + PAD_NAMES_ARRAY),
				MIN(perl_heap_word(reader, list + PAD_NAMES_LAST) + 1, MAX_FIELDS),
				names);
	for (guint i = 0; i < names->len; i++) {
		if (!perl_heap_bytes(reader, g_array_index(names, u64, i), &name,
				     reader->at->pad_name_flags))
			continue;

		u64 index = perl_heap_word(reader, word_at(&name, reader->at->pad_name_field) +
							   reader->at->field_index);
		g_autofree char *text =
			perl_heap_text(reader, word_at(&name, PAD_NAME_TEXT),
				       name.bytes[reader->at->pad_name_length], true);

		if (!text || index >= MAX_FIELDS)
			continue;
		g_array_set_size(fields, MAX(fields->len, index + 1));
		g_array_index(fields, u32, index) =
			heap_add_name(reader->graph, &(struct heap_name){ text });
	}
}

static GArray *fields_of_class(const struct reader *reader, u64 stash)
{
	const struct perl_heap_offsets *at = reader->at;
	GArray *fields = g_array_new(FALSE, TRUE, sizeof(u32));
	struct value value;

	for (u32 i = 0; i < MAX_ANCESTORS && perl_heap_value(reader, stash, &value); i++) {
		u64 extra = perl_heap_hash_extra(reader, &value);

		if (!extra ||
		    !(perl_heap_word(reader, extra + at->extra_flags) & at->extra_is_class))
			break;
		name_fields(reader, perl_heap_word(reader, extra + at->class_fields), fields);
		stash = perl_heap_word(reader, extra + at->class_parent);
	}
	return fields;
}

void perl_heap_gather_fields(struct reader *reader, const struct record *body)
{
	struct package *package = perl_heap_package(reader, word_at(body, BODY_STASH));
	g_autoptr(GArray) values = g_array_new(FALSE, FALSE, WORD);

	if (!package->fields)
		package->fields = fields_of_class(reader, word_at(body, BODY_STASH));
	reader->bytes +=
		WORD *
		perl_heap_words(reader, word_at(body, reader->at->object_fields),
				MIN(word_at(body, reader->at->object_last_field) + 1, MAX_FIELDS),
				values);
	for (guint i = 0; i < values->len; i++)
		perl_heap_refer(reader, g_array_index(values, u64, i),
				i < package->fields->len ? g_array_index(package->fields, u32, i)
							 : HEAP_NONE,
				HOLD_OF_PROGRAM);
}
