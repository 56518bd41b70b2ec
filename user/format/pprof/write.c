/* Writes the saved form: gzipped pprof that holds every field of the profile. */
#include "format/format.h"
#include "format/gzip.h"
#include "format/pprof/requests.h"
#include "format/pprof/timeline.h"
#include "profile/labels.h"

/* Gives an optional field its value. */
#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

/* Protocol buffers that follow one another merge, so each entry is written as its own Profile. */
struct writer {
	const struct profile *profile;
	GByteArray *packed;
	/* Each maps a text to its index or id. */
	GHashTable *strings, *mappings, *functions;
};

static void put(struct writer *writer, const Pprof__Profile *part)
{
	guint start = writer->packed->len;

	g_byte_array_set_size(writer->packed, start + pprof__profile__get_packed_size(part));
	pprof__profile__pack(part, writer->packed->data + start);
}

#define PUT_ENTRY(writer, field, entry)                                                            \
	do {                                                                                       \
		Pprof__Profile part = PPROF__PROFILE__INIT;                                        \
		__auto_type pointer = (entry);                                                     \
		part.n_##field = 1;                                                                \
		part.field = &pointer;                                                             \
		put(writer, &part);                                                                \
	} while (0)

/* Numbers distinct keys from 1. True when the key is new. */
static bool assign_id(GHashTable *ids, const char *key, uint64_t *id)
{
	*id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, key));
	if (*id)
		return false;
	*id = g_hash_table_size(ids) + 1;
	return g_hash_table_insert(ids, g_strdup(key), GUINT_TO_POINTER(*id));
}

static int64_t put_string(struct writer *writer, const char *text)
{
	uint64_t id;

	if (assign_id(writer->strings, text, &id))
		PUT_ENTRY(writer, strings, (char *)text);
	return (int64_t)id - 1;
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

		PUT_ENTRY(writer, value_types, &type);
	}
	SET(&header, default_value_name, put_string(writer, profile->value_types[0].name));
	SET(&header, start_ns, profile->start_ns);
	SET(&header, duration_ns, profile->duration_ns);
	/* Pyroscope makes the period's type a part of the profile's, so there always is one. */
	period_type = profile->period_ns ? value_type(writer, "cpu", "nanoseconds")
					 : value_type(writer, "events", "count");
	header.period_type = &period_type;
	SET(&header, period, profile->period_ns ?: 1);
	put(writer, &header);
}

static uint64_t put_mapping(struct writer *writer, const struct frame *frame)
{
	g_autofree char *class = pprof_spell_class(frame);
	g_autofree char *key = g_strconcat(class, " ", frame->module, NULL);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.has_id = true;
	if (!assign_id(writer->mappings, key, &mapping.id))
		return mapping.id;
	SET(&mapping, file, put_string(writer, frame->module));
	SET(&mapping, build_id, put_string(writer, class));
	/* Or pprof would look for the binary, to name the frames itself. */
	SET(&mapping, has_functions, true);
	SET(&mapping, has_files, true);
	SET(&mapping, has_lines, true);
	PUT_ENTRY(writer, mappings, &mapping);
	return mapping.id;
}

static uint64_t put_function(struct writer *writer, const struct frame *frame)
{
	/* A profile keeps each string once, so addresses tell them apart. */
	g_autofree char *key = g_strdup_printf("%p %p %p %u", frame->name, frame->file, frame->path,
					       frame->first_line);
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.has_id = true;
	if (!assign_id(writer->functions, key, &function.id))
		return function.id;
	SET(&function, name, put_string(writer, frame->name));
	SET(&function, path, put_string(writer, frame_source(frame)));
	SET(&function, first_line, frame->first_line);
	if (frame->file != frame->path && *frame->path)
		SET(&function, shown_file, put_string(writer, frame->file));
	else if (frame->file != frame->path)
		SET(&function, path_unknown, true);
	PUT_ENTRY(writer, functions, &function);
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
	PUT_ENTRY(writer, locations, &location);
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

/* For each thread, an array of its labels. */
static GPtrArray *label_threads(struct writer *writer)
{
	GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < writer->profile->threads->len; i++) {
		const struct thread *thread = profile_thread(writer->profile, i);
		GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
		g_auto(GStrv) others = labels_split(thread->labels);

		add_label(writer, labels, PPROF_PROCESS, thread->process_name, 0);
		add_label(writer, labels, PPROF_PID, "", thread->pid);
		add_label(writer, labels, PPROF_THREAD, thread->name, 0);
		add_label(writer, labels, PPROF_TID, "", thread->tid);
		for (char **other = others; *other; other += 2)
			add_label(writer, labels, other[0], other[1], 0);
		g_ptr_array_add(all, labels);
	}
	return all;
}

static void put_samples(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	g_autoptr(GPtrArray) threads = label_threads(writer);
	g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	Pprof__Sample message = PPROF__SAMPLE__INIT;

	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		const struct stack *stack = profile_stack(profile, sample->stack);
		const GPtrArray *labels = threads->pdata[sample->thread];

		message.n_locations = stack->depth;
		message.locations = (uint64_t *)g_array_set_size(locations, stack->depth)->data;
		for (uint32_t at = 0; at < stack->depth; at++)
			message.locations[stack->depth - 1 - at] = stack->frames[at] + 1;
		message.n_values = profile->value_count;
		message.values = (int64_t *)sample->values;
		message.n_labels = labels->len;
		message.labels = (Pprof__Label **)labels->pdata;
		PUT_ENTRY(writer, samples, &message);
	}
}

static bool write_pprof(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GByteArray) packed = g_byte_array_new();
	g_autoptr(GHashTable) strings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) mappings = g_hash_table_new_similar(strings);
	g_autoptr(GHashTable) functions = g_hash_table_new_similar(strings);
	struct writer writer = { view->profile, packed, strings, mappings, functions };

	put_header(&writer);
	for (guint i = 0; i < view->profile->frames->len; i++)
		put_location(&writer, i);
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
