/* Writes the saved form: gzipped pprof that holds every field of the profile. */
#include <string.h>

#include "base/item_set.h"
#include "format/format.h"
#include "format/gzip.h"
#include "format/pprof/requests.h"
#include "format/pprof/timeline.h"
#include "format/pprof/wire.h"
#include "format/varint.h"
#include "profile/labels.h"
#include "types.h"

/* Gives an optional field its value. */
#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

/* Protocol buffers that follow one another merge, so entries are written as they are met. */
struct writer {
	const struct profile *profile;
	GByteArray *packed;
	/* The index of each text, and by its address that of each of the frames' strings. */
	GHashTable *strings, *frame_strings;
	guint string_count;
	/* Of struct frame: the first of each function, and of each mapping. Ids in the file are one
	 * more. */
	struct item_set functions, mappings;
};

static void put(GByteArray *packed, const ProtobufCMessage *part)
{
	guint start = packed->len;

	g_byte_array_set_size(packed, start + protobuf_c_message_get_packed_size(part));
	if (packed->len > start)
		protobuf_c_message_pack(part, packed->data + start);
}

static void put_entry(struct writer *writer, unsigned field, const ProtobufCMessage *entry)
{
	protobuf_c_message_pack(entry, pprof_add_field(writer->packed, field,
						       protobuf_c_message_get_packed_size(entry)));
}

static gpointer add_string(struct writer *writer, const char *text)
{
	size_t size = strlen(text);

	memcpy(pprof_add_field(writer->packed, STRINGS_FIELD, size), text, size);
	return GUINT_TO_POINTER(writer->string_count++);
}

static int64_t put_string(struct writer *writer, const char *text)
{
	gpointer index;

	if (!g_hash_table_lookup_extended(writer->strings, text, NULL, &index))
		g_hash_table_insert(writer->strings, g_strdup(text),
				    index = add_string(writer, text));
	return GPOINTER_TO_UINT(index);
}

/* A profile keeps each string once, so addresses tell them apart. The empty one is the first. */
static int64_t put_frame_string(struct writer *writer, const char *text)
{
	gpointer index = g_hash_table_lookup(writer->frame_strings, text);

	if (!index && *text)
		g_hash_table_insert(writer->frame_strings, (char *)text,
				    index = add_string(writer, text));
	return GPOINTER_TO_UINT(index);
}

/* Numbers from 1 the frames that differ by the function. True for the first of its number. */
static bool assign_id(struct item_set *firsts, u64 hash, bool (*same)(const void *, const void *),
		      const struct frame *frame, uint64_t *id)
{
	uint32_t known = item_set_find(firsts, hash, same, frame);

	*id = 1 + (known == NO_ITEM ? item_set_add(firsts, hash, (void *)frame) : known);
	return known == NO_ITEM;
}

static Pprof__ValueType value_type(struct writer *writer, const char *name, const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	SET(&type, name, put_string(writer, name));
	SET(&type, unit, put_string(writer, unit));
	return type;
}

static void put_header(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	g_autofree char *version =
		g_strdup_printf(PPROF_VERSION_COMMENT "%d", PPROF_FORMAT_VERSION);
	g_autofree char *event = g_strconcat(PPROF_EVENT_COMMENT, profile->event, NULL);
	Pprof__Profile header = PPROF__PROFILE__INIT;
	Pprof__ValueType period_type;
	int64_t comments[2];

	put_string(writer, "");
	comments[0] = put_string(writer, version);
	comments[1] = put_string(writer, event);
	header.comments = comments;
	header.n_comments = G_N_ELEMENTS(comments);
	for (unsigned i = 0; i < profile->value_count; i++) {
		Pprof__ValueType type = value_type(writer, profile->value_types[i].name,
						   profile->value_types[i].unit);

		put_entry(writer, VALUE_TYPES_FIELD, &type.base);
	}
	SET(&header, default_value_name, put_string(writer, profile->value_types[0].name));
	SET(&header, start_ns, profile->start_ns);
	SET(&header, duration_ns, profile->duration_ns);
	/* Pyroscope makes the period's type a part of the profile's, so there always is one. */
	period_type = profile->period_ns ? value_type(writer, "cpu", "nanoseconds")
					 : value_type(writer, "events", "count");
	header.period_type = &period_type;
	SET(&header, period, profile->period_ns ?: 1);
	put(writer->packed, &header.base);
}

static bool same_mapping(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return a->kind == b->kind && a->flags == b->flags && a->module == b->module;
}

static uint64_t put_mapping(struct writer *writer, const struct frame *frame)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.has_id = true;
	if (!assign_id(&writer->mappings, hash_mix((uintptr_t)frame->module, frame->flags),
		       same_mapping, frame, &mapping.id))
		return mapping.id;

	g_autofree char *class = pprof_spell_class(frame);

	SET(&mapping, file, put_string(writer, frame->module));
	SET(&mapping, build_id, put_string(writer, class));
	/* Or pprof would look for the binary, to name the frames itself. */
	SET(&mapping, has_functions, true);
	SET(&mapping, has_files, true);
	SET(&mapping, has_lines, true);
	put_entry(writer, MAPPINGS_FIELD, &mapping.base);
	return mapping.id;
}

static bool same_function(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return a->name == b->name && a->file == b->file && a->path == b->path &&
	       a->first_line == b->first_line;
}

static uint64_t put_function(struct writer *writer, const struct frame *frame)
{
	u64 hash = hash_mix(hash_mix((uintptr_t)frame->name, frame->first_line),
			    (uintptr_t)frame->path);
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.has_id = true;
	if (!assign_id(&writer->functions, hash, same_function, frame, &function.id))
		return function.id;
	SET(&function, name, put_frame_string(writer, frame->name));
	SET(&function, path, put_frame_string(writer, frame_source(frame)));
	SET(&function, first_line, frame->first_line);
	if (frame->file != frame->path && *frame->path)
		SET(&function, shown_file, put_frame_string(writer, frame->file));
	else if (frame->file != frame->path)
		SET(&function, path_unknown, true);
	put_entry(writer, FUNCTIONS_FIELD, &function.base);
	return function.id;
}

static void put_location(struct writer *writer, uint32_t id)
{
	const struct frame *frame = profile_frame(writer->profile, id);
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT, *lines = &line;

	SET(&line, function, put_function(writer, frame));
	SET(&line, line, frame->line);
	SET(&location, id, id + 1);
	SET(&location, mapping, put_mapping(writer, frame));
	location.n_lines = 1;
	location.lines = &lines;
	put_entry(writer, LOCATION_TABLE_FIELD, &location.base);
}

static void add_label(struct writer *writer, GPtrArray *labels, const char *key, const char *text,
		      uint32_t number)
{
	Pprof__Label label = PPROF__LABEL__INIT;

	if (!*text && !number)
		return;
	SET(&label, key, put_string(writer, key));
	if (*text)
		SET(&label, text, put_string(writer, text));
	else
		SET(&label, number, number);
	g_ptr_array_add(labels, g_memdup2(&label, sizeof(label)));
}

/* For each thread, the bytes of a sample that has nothing but its labels. */
static GPtrArray *label_threads(struct writer *writer)
{
	GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);

	for (guint i = 0; i < writer->profile->threads->len; i++) {
		const struct thread *thread = profile_thread(writer->profile, i);
		g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
		g_auto(GStrv) others = labels_split(thread->labels);
		Pprof__Sample sample = PPROF__SAMPLE__INIT;

		add_label(writer, labels, PPROF_PROCESS, thread->process_name, 0);
		add_label(writer, labels, PPROF_PID, "", thread->pid);
		add_label(writer, labels, PPROF_THREAD, thread->name, 0);
		add_label(writer, labels, PPROF_TID, "", thread->tid);
		for (char **other = others; *other; other += 2)
			add_label(writer, labels, other[0], other[1], 0);
		sample.n_labels = labels->len;
		sample.labels = (Pprof__Label **)labels->pdata;
		g_ptr_array_add(all, g_byte_array_new());
		put(all->pdata[i], &sample.base);
	}
	return all;
}

/* A packed field, of the numbers from the scratch space's start to this end. */
static void put_numbers(GByteArray *message, unsigned field, const GByteArray *scratch,
			const uint8_t *end)
{
	size_t size = end - scratch->data;

	if (size)
		memcpy(pprof_add_field(message, field, size), scratch->data, size);
}

static void put_samples(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	g_autoptr(GPtrArray) threads = label_threads(writer);
	g_autoptr(GByteArray) message = g_byte_array_new();
	g_autoptr(GByteArray) scratch = g_byte_array_new();

	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		const struct stack *stack = profile_stack(profile, sample->stack);
		const GByteArray *labels = threads->pdata[sample->thread];
		uint8_t *end =
			g_byte_array_set_size(scratch, MAX(stack->depth, PROFILE_MAX_VALUES) *
							       MAX_VARINT_BYTES)
				->data;

		for (uint32_t at = stack->depth; at--;)
			end = put_varint(end, stack->frames[at] + 1);
		put_numbers(g_byte_array_set_size(message, 0), LOCATIONS_FIELD, scratch, end);
		end = scratch->data;
		for (unsigned value = 0; value < profile->value_count; value++)
			end = put_varint(end, sample->values[value]);
		put_numbers(message, VALUES_FIELD, scratch, end);
		g_byte_array_append(message, labels->data, labels->len);
		memcpy(pprof_add_field(writer->packed, SAMPLES_FIELD, message->len), message->data,
		       message->len);
	}
}

static bool write_pprof(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GByteArray) packed = g_byte_array_new();
	g_autoptr(GHashTable) strings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) frame_strings = g_hash_table_new(NULL, NULL);
	struct writer writer = {
		view->profile,     packed, strings, frame_strings, .functions = item_set_new(NULL),
		item_set_new(NULL)
	};

	put_header(&writer);
	for (guint i = 0; i < view->profile->frames->len; i++)
		put_location(&writer, i);
	item_set_clear(&writer.functions);
	item_set_clear(&writer.mappings);
	put_samples(&writer);
	pprof_write_timeline(view->profile, packed);
	pprof_write_requests(view->profile, packed);

	g_autoptr(GBytes) gzipped = gzip_bytes(packed->data, packed->len);

	fwrite(g_bytes_get_data(gzipped, NULL), 1, g_bytes_get_size(gzipped), out);
	return true;
}

const struct format pprof_format = {
	.name = "pprof",
	.patterns = { "*.pb.gz", "*.pprof" },
	.keeps_lines = true,
	.ignores_view = true,
	.is_binary = true,
	.write = write_pprof,
};
