#include "agent/otlp_dictionary.h"

#include <inttypes.h>
#include <string.h>

#include "base/arena.h"
#include "profile/languages.h"

enum table {
	MAPPINGS,
	LOCATIONS,
	FUNCTIONS,
	STRINGS,
	ATTRIBUTES,
	STACKS,
	TABLES
};

enum {
	TRACE_ID_BYTES = 16,
	SPAN_ID_BYTES = 8
};

struct dictionary {
	struct arena arena;
	GPtrArray *tables[TABLES];
	/* For each table, an entry's index by a text that describes it. */
	GHashTable *indexes[TABLES];
};

void *dictionary_keep(struct dictionary *dictionary, const void *item, size_t size)
{
	return size ? memcpy(arena_take(&dictionary->arena, size), item, size) : NULL;
}

static char *keep_text(struct dictionary *dictionary, const char *text)
{
	return dictionary_keep(dictionary, text, strlen(text) + 1);
}

static int32_t G_GNUC_PRINTF(4, 5) intern(struct dictionary *dictionary, enum table table,
					  void *entry, const char *format, ...)
{
	gpointer index = GUINT_TO_POINTER(dictionary->tables[table]->len);
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *key = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	if (!g_hash_table_lookup_extended(dictionary->indexes[table], key, NULL, &index)) {
		index = GUINT_TO_POINTER(dictionary->tables[table]->len);
		g_hash_table_insert(dictionary->indexes[table], g_steal_pointer(&key), index);
		g_ptr_array_add(dictionary->tables[table], entry);
	}
	return GPOINTER_TO_INT(index);
}

int32_t dictionary_string(struct dictionary *dictionary, const char *text)
{
	return intern(dictionary, STRINGS, keep_text(dictionary, text), "%s", text);
}

Otlp__Value *dictionary_value(struct dictionary *dictionary, const char *text, int64_t number)
{
	if (text)
		return MESSAGE(dictionary, Value, value, OTLP__VALUE__KIND_TEXT,
			       .text = keep_text(dictionary, text));
	return MESSAGE(dictionary, Value, value, OTLP__VALUE__KIND_NUMBER, .number = number);
}

int32_t dictionary_attribute(struct dictionary *dictionary, const char *key, const char *text,
			     int64_t number)
{
	return intern(dictionary, ATTRIBUTES,
		      MESSAGE(dictionary, Attribute, attribute, dictionary_string(dictionary, key),
			      dictionary_value(dictionary, text, number)),
		      "%s %" PRId64 " %s", key, number, text ?: "");
}

/* As OpenTelemetry's semantic conventions spell it. A mark has none. */
static const char *frame_type(const struct frame *frame)
{
	for (const struct language *language = languages; language->name; language++)
		if (frame->kind == FRAME_LANGUAGE && g_str_equal(frame->module, language->name))
			return language->frame_type;
	if (frame->kind == FRAME_LANGUAGE)
		return frame->module;
	return frame->kind == FRAME_MARK ? "" : frame->kind == FRAME_KERNEL ? "kernel" : "native";
}

static int32_t add_location(struct dictionary *dictionary, const struct frame *frame)
{
	int32_t module = dictionary_string(dictionary, frame->module);
	int32_t name = dictionary_string(dictionary, frame->name);
	int32_t path = dictionary_string(dictionary, frame_source(frame));
	int32_t mapping = intern(dictionary, MAPPINGS,
				 MESSAGE(dictionary, Mapping, mapping, module), "%d", module);
	int32_t function =
		intern(dictionary, FUNCTIONS,
		       MESSAGE(dictionary, Function, function, name, path, frame->first_line),
		       "%d %d %u", name, path, frame->first_line);
	int32_t type = *frame_type(frame) ? dictionary_attribute(dictionary, "profile.frame.type",
								 frame_type(frame), 0)
					  : 0;
	Otlp__Line *line = MESSAGE(dictionary, Line, line, function, frame->line);

	return intern(dictionary, LOCATIONS,
		      MESSAGE(dictionary, Location, location, mapping, 1, LIST_OF(dictionary, line),
			      type != 0, LIST_OF(dictionary, type)),
		      "%d %d %u %d", mapping, function, frame->line, type);
}

static void add_stacks(struct dictionary *dictionary, const struct profile *profile)
{
	int32_t *locations =
		arena_take(&dictionary->arena, profile->frames->len * sizeof(*locations));

	for (guint i = 0; i < profile->frames->len; i++)
		locations[i] = add_location(dictionary, profile_frame(profile, i));
	for (guint i = 0; i < profile->stacks->len; i++) {
		const struct stack *stack = profile_stack(profile, i);
		int32_t *indexes = arena_take(&dictionary->arena, stack->depth * sizeof(*indexes));

		for (uint32_t at = 0; at < stack->depth; at++)
			indexes[stack->depth - 1 - at] = locations[stack->frames[at]];
		g_ptr_array_add(dictionary->tables[STACKS],
				MESSAGE(dictionary, Stack, stack, stack->depth, indexes));
	}
}

struct dictionary *dictionary_new(const struct profile *profile)
{
	struct dictionary *dictionary = g_new0(struct dictionary, 1);

	for (enum table table = 0; table < TABLES; table++) {
		dictionary->tables[table] = g_ptr_array_new();
		dictionary->indexes[table] =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	}
	dictionary_string(dictionary, "");
	intern(dictionary, MAPPINGS, MESSAGE(dictionary, Mapping, mapping), "0");
	intern(dictionary, FUNCTIONS, MESSAGE(dictionary, Function, function), "0 0 0");
	g_ptr_array_add(dictionary->tables[LOCATIONS], MESSAGE(dictionary, Location, location));
	g_ptr_array_add(dictionary->tables[ATTRIBUTES], MESSAGE(dictionary, Attribute, attribute));
	g_ptr_array_add(dictionary->tables[STACKS], MESSAGE(dictionary, Stack, stack));
	add_stacks(dictionary, profile);
	return dictionary;
}

Otlp__Dictionary *dictionary_message(struct dictionary *dictionary)
{
	static uint8_t zeros[TRACE_ID_BYTES];
	Otlp__Link *link = MESSAGE(dictionary, Link, link, { TRACE_ID_BYTES, zeros },
				   { SPAN_ID_BYTES, zeros });

#define TABLE(table) dictionary->tables[table]->len, (void *)dictionary->tables[table]->pdata
	return MESSAGE(dictionary, Dictionary, dictionary, TABLE(MAPPINGS), TABLE(LOCATIONS),
		       TABLE(FUNCTIONS), 1, LIST_OF(dictionary, link), TABLE(STRINGS),
		       TABLE(ATTRIBUTES), TABLE(STACKS));
}

void dictionary_free(struct dictionary *dictionary)
{
	for (enum table table = 0; table < TABLES; table++) {
		g_ptr_array_unref(dictionary->tables[table]);
		g_hash_table_unref(dictionary->indexes[table]);
	}
	arena_clear(&dictionary->arena);
	g_free(dictionary);
}
