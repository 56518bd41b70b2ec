/* The names of IDs and classes. No other string is ever read, but for paths and threads' names. */
#include "profile/heaps.h"
#include "runtime/ruby/heap/reader.h"

enum {
	MAX_TEXT_BYTES = 1024,
	MAX_ANCESTORS = 1024,
	MAX_MEMBERS = 1024,
	STATIC_SYMBOL_TAG = 0x0c, /* RUBY_SYMBOL_FLAG, in the lowest byte */
	STATIC_SYMBOL_SHIFT = 8,
};

char *ruby_text(const struct reader *r, u64 string)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 flags = flags_of(r, string), length_flags = r->walker->traits.embedded_length_flags;
	bool is_outside = flags & STRING_OUTSIDE;
	char text[MAX_TEXT_BYTES];

	if ((flags & TYPE_MASK) != TYPE_STRING)
		return NULL;

	u64 length = !is_outside && length_flags ? flag_field(flags, length_flags)
						 : word_at(r, string + at->string_length);
	u64 start =
		is_outside ? word_at(r, string + at->string_pointer) : string + at->string_embedded;

	if (!length || length > sizeof(text) || !process_read(r->process, start, text, length))
		return NULL;
	return g_utf8_make_valid(text, (gssize)length);
}

u32 ruby_add_mark(struct reader *r, const char *text, u32 parent)
{
	return heap_add_name(r->graph,
			     &(struct heap_name){ text, .parent = parent, .is_mark = true });
}

u32 ruby_name_below(struct reader *r, u32 parent, const char *text)
{
	return heap_add_name(r->graph, &(struct heap_name){ text, .parent = parent });
}

const struct id_name *ruby_id_name(struct reader *r, u64 id)
{
	struct id_name *known = find_at(r->ids, id);

	if (known)
		return known;

	g_autofree char *text = ruby_text(r, ruby_id_string(r->target->walk, id));

	known = g_new(struct id_name, 1);
	known->name = text ? ruby_name_below(r, HEAP_NONE, text) : HEAP_NONE;
	known->text = g_string_chunk_insert(r->id_texts, text ?: "");
	g_hash_table_insert(r->ids, GSIZE_TO_POINTER(id), known);
	return known;
}

char *ruby_symbol_text(struct reader *r, u64 symbol)
{
	if ((u8)symbol == STATIC_SYMBOL_TAG)
		return g_strdup(ruby_id_name(r, symbol >> STATIC_SYMBOL_SHIFT)->text);
	return type_of(r, symbol) == TYPE_SYMBOL ? ruby_text(r, word_at(r, symbol + SYMBOL_STRING))
						 : NULL;
}

/* #<Module:0x00007f5c>::Part becomes #<Module>::Part. */
static void drop_addresses(char *path)
{
	for (char *at; (at = strstr(path, ":0x"));) {
		const char *rest = at + strlen(":0x");

		rest += strspn(rest, "0123456789abcdef");
		memmove(at, rest, strlen(rest) + 1);
	}
}

char *ruby_class_path(struct reader *r, u64 klass)
{
	char *path;

	if (r->walker->traits.class_names == RUBY_NAMES_IN_FIELDS) {
		path = ruby_text(r, word_at(r, klass + r->walker->at.class_path));
	} else {
		struct variables variables = ruby_class_variables(r, klass);

		path = ruby_text(r,
				 ruby_find_variable(r, &variables, "__classpath__")
					 ?: ruby_find_variable(r, &variables, "__tmp_classpath__"));
	}
	if (path)
		drop_addresses(path);
	return path;
}

static u64 real_class(const struct reader *r, u64 klass)
{
	for (u32 i = 0; i < MAX_ANCESTORS && is_pointer(klass); i++) {
		u64 flags = flags_of(r, klass);

		if ((flags & TYPE_MASK) == TYPE_CLASS &&
		    !(flags & r->walker->traits.singleton_flag))
			return klass;
		if ((flags & TYPE_MASK) != TYPE_CLASS &&
		    (flags & TYPE_MASK) != TYPE_INCLUDED_MODULE)
			break;
		klass = word_at(r, klass + r->at->klass.super);
	}
	return 0;
}

static u64 superclass(const struct reader *r, u64 klass)
{
	return real_class(r, word_at(r, klass + r->at->klass.super));
}

/* One that has no name goes by its nearest ancestor that has. */
static u32 name_class(struct reader *r, u64 klass)
{
	for (u32 i = 0; klass && i < MAX_ANCESTORS; i++, klass = superclass(r, klass)) {
		g_autofree char *path = ruby_class_path(r, klass);
		g_autofree char *text = path && i ? g_strdup_printf("(anonymous %s)", path) : NULL;

		if (path)
			return ruby_name_below(r, HEAP_NONE, text ?: path);
	}
	return r->names.no_class;
}

static struct class_facts *facts_at(struct reader *r, u64 klass)
{
	struct class_facts *facts = find_at(r->classes, klass);

	if (!facts) {
		facts = g_new0(struct class_facts, 1);
		facts->real_class = real_class(r, klass);
		g_hash_table_insert(r->classes, GSIZE_TO_POINTER(klass), facts);
	}
	return facts;
}

struct class_facts *ruby_class_facts(struct reader *r, u64 klass)
{
	struct class_facts *facts = facts_at(r, klass);

	if (!facts->name) {
		struct class_facts *real = facts_at(r, facts->real_class);

		facts->name = real->name = real->name ?: name_class(r, facts->real_class);
	}
	return facts;
}

void ruby_free_class_facts(void *facts)
{
	g_clear_pointer(&((struct class_facts *)facts)->members, g_array_unref);
	g_free(facts);
}

static void list_members(struct reader *r, u64 klass, GArray *names)
{
	u64 symbols = 0;
	u8 slot[SMALLEST_SLOT];
	struct object array;
	struct records records;

	for (u32 i = 0; klass && !symbols && i < MAX_ANCESTORS; i++, klass = superclass(r, klass)) {
		struct variables variables = ruby_class_variables(r, klass);

		symbols = ruby_find_variable(r, &variables, "__members__");
	}
	if (!ruby_read_object(r, symbols, slot, &array) || (array.flags & TYPE_MASK) != TYPE_ARRAY)
		return;

	struct span items = ruby_array_items(r, &array);

	items.count = MIN(items.count, MAX_MEMBERS);
	FOR_RECORDS (symbol, r, &records, items) {
		g_autofree char *text = ruby_symbol_text(r, *symbol);
		u32 name = text && *text ? ruby_name_below(r, HEAP_NONE, text) : HEAP_NONE;

		g_array_append_val(names, name);
	}
}

const GArray *ruby_struct_members(struct reader *r, u64 klass)
{
	struct class_facts *facts = facts_at(r, klass);

	if (!facts->members) {
		facts->members = g_array_new(FALSE, FALSE, sizeof(u32));
		list_members(r, facts->real_class, facts->members);
	}
	return facts->members;
}

static u32 plumbing(struct reader *r, const char *text)
{
	return heap_add_name(r->graph, &(struct heap_name){ text, .is_transparent = true });
}

void ruby_add_own_names(struct reader *r)
{
	r->names = (struct own_names){
		.code = plumbing(r, "(code)"),
		.method = plumbing(r, "(method)"),
		.scope = plumbing(r, "(captured variables)"),
		.call_cache = plumbing(r, "(cache of code)"),
		.internal = plumbing(r, "(internal)"),
		.variables = plumbing(r, "(instance variables)"),
		.included_module = plumbing(r, "(included module)"),
		.singleton_class = plumbing(r, "(singleton class)"),
		.hidden_array = plumbing(r, "(hidden Array)"),
		.hidden_hash = plumbing(r, "(hidden Hash)"),
		.hidden_string = plumbing(r, "(hidden String)"),
		.hidden_other = plumbing(r, "(hidden object)"),
		.no_class = ruby_name_below(r, HEAP_NONE, "(unknown class)"),
		.self = ruby_name_below(r, HEAP_NONE, "self"),
		.runtime = ruby_add_mark(r, "[interpreter]", HEAP_NONE),
		.unknown = ruby_add_mark(r, HOLDER_UNKNOWN, HEAP_NONE),
		.main_thread = ruby_add_mark(r, "[thread main]", HEAP_NONE),
	};
}
