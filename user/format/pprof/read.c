/* Reads pprof: the saved form, and what other tools write. */
#include <inttypes.h>
#include <malloc.h>
#include <string.h>

#include "format/pprof/requests.h"
#include "format/pprof/timeline.h"
#include "format/pprof/wire.h"
#include "profile/labels.h"

enum {
	/* For one thread. The agent writes far less. */
	MAX_LABEL_BYTES = 1 << 14,
	MAX_PACKED_LABEL_BYTES = 1 << 20,
	/* No name or path that the recorder writes is longer. */
	LONGEST_SAVED_NAME = 1 << 12,
};

/* Where a location's frame ids are in the reader's location_frames, outermost first. */
struct frame_run {
	uint64_t id;
	guint start, count;
};

struct reader {
	struct input *input;
	const Pprof__Profile *message;
	struct profile *profile;
	/* For each of the profile's values, its place among the file's. */
	size_t value_sources[PROFILE_MAX_VALUES];
	/* By id: the messages, and a struct frame_run. */
	GHashTable *mappings, *functions, *locations;
	struct frame_run *runs;
	GArray *location_frames;
	uint32_t *frames;
	/* The thread's id, by a GString of packed labels. */
	GHashTable *threads;
	/* Other tools have labels that differ from sample to sample, and those are not kept. */
	bool is_saved_form;
	/* Set once a string index was out of range. */
	bool bad_string;
	/* What the file uses many times and stores once: names, and frames within a location. */
	uint64_t name_bytes, inner_frames;
};

static const char *string_at(struct reader *reader, int64_t index)
{
	if (index < 0 || (size_t)index >= reader->message->n_strings) {
		reader->bad_string = true;
		return "";
	}
	if (reader->name_bytes > READ_MAX_NAME_BYTES)
		return "";

	const char *text = reader->message->strings[index];
	size_t length = strlen(text);

	if (!reader->input->is_saved_form || length > LONGEST_SAVED_NAME)
		reader->name_bytes += length;
	return text;
}

static bool check_strings(const struct reader *reader, GError **error)
{
	if (reader->name_bytes > READ_MAX_NAME_BYTES)
		return failed(error, "its names, counted at each use, are past the limit of %d MiB",
			      READ_MAX_NAME_BYTES >> 20);
	return !reader->bad_string || failed(error, "it refers to a string that the file lacks");
}

/* The rest of the first comment that starts this way, or NULL. */
static const char *find_comment(struct reader *reader, const char *prefix)
{
	for (size_t i = 0; i < reader->message->n_comments; i++) {
		const char *comment = string_at(reader, reader->message->comments[i]);

		if (g_str_has_prefix(comment, prefix))
			return comment + strlen(prefix);
	}
	return NULL;
}

/* pprof shows the last value unless the file names another; a profile has that one first. */
static unsigned pick_values(struct reader *reader, struct value_type *types)
{
	const Pprof__Profile *message = reader->message;
	size_t first = message->n_value_types - 1;
	unsigned count = 1;

	for (size_t i = message->n_value_types; message->default_value_name && i-- > 0;)
		if (message->value_types[i]->name == message->default_value_name)
			first = i;
	reader->value_sources[0] = first;
	for (size_t i = 0; i < message->n_value_types && count < PROFILE_MAX_VALUES; i++)
		if (i != first)
			reader->value_sources[count++] = i;
	for (unsigned i = 0; i < count; i++) {
		const Pprof__ValueType *type = message->value_types[reader->value_sources[i]];

		types[i].name = string_at(reader, type->name);
		types[i].unit = string_at(reader, type->unit);
	}
	if (count < message->n_value_types)
		g_ptr_array_add(reader->input->warnings,
				g_strdup_printf("only %u of its %zu values were read", count,
						message->n_value_types));
	return count;
}

static bool read_header(struct reader *reader, GError **error)
{
	const Pprof__Profile *message = reader->message;
	const Pprof__ValueType *period = message->period_type;
	const char *version = find_comment(reader, PPROF_VERSION_COMMENT);
	const char *event = find_comment(reader, PPROF_EVENT_COMMENT);
	struct value_type types[PROFILE_MAX_VALUES];

	if (version &&
	    !g_ascii_string_to_unsigned(version, 10, 1, PPROF_FORMAT_VERSION, NULL, NULL))
		return failed(error,
			      "it has format %.20s, and this wholestack reads up to %d: upgrade it",
			      version, PPROF_FORMAT_VERSION);
	if (!message->n_value_types)
		return failed(error,
			      "it is neither UTF-8 text nor whole pprof: it names no values");

	reader->is_saved_form = version;

	unsigned count = pick_values(reader, types);
	bool by_clock = period && g_str_equal(string_at(reader, period->name), "cpu") &&
			g_str_equal(string_at(reader, period->unit), "nanoseconds");

	reader->profile = profile_new(event      ? event
				      : by_clock ? "cpu"
						 : types[0].name,
				      types, count);
	reader->profile->period_ns = by_clock ? MAX(message->period, 0) : 0;
	reader->profile->start_ns = MAX(message->start_ns, 0);
	reader->profile->duration_ns = MAX(message->duration_ns, 0);
	return check_strings(reader, error);
}

static void add_frame(struct reader *reader, const struct frame *frame)
{
	uint32_t id = profile_add_frame(reader->profile, frame);

	g_array_append_val(reader->location_frames, id);
}

static void add_address(struct reader *reader, struct frame frame, const Pprof__Mapping *mapping,
			uint64_t address)
{
	g_autofree char *file = g_path_get_basename(mapping ? frame.module : "");
	g_autofree char *name =
		mapping && *frame.module
			? g_strdup_printf("%s+0x%" PRIx64, file,
					  address - mapping->start + mapping->file_offset)
			: g_strdup_printf("0x%" PRIx64, address);

	frame.kind = FRAME_NATIVE;
	frame.name = name;
	add_frame(reader, &frame);
}

static bool add_line(struct reader *reader, struct frame frame, const Pprof__Line *line,
		     GError **error)
{
	const Pprof__Function *function =
		g_hash_table_lookup(reader->functions, GSIZE_TO_POINTER(line->function));

	if (!function)
		return failed(error, "the file lacks its function %" PRIu64, line->function);
	frame.name = string_at(reader, function->name ?: function->system_name);
	frame.path = function->path_unknown ? "" : string_at(reader, function->path);
	frame.file =
		string_at(reader, function->has_shown_file ? function->shown_file : function->path);
	frame.line = CLAMP(line->line, 0, UINT32_MAX);
	frame.first_line = CLAMP(function->first_line, 0, UINT32_MAX);
	add_frame(reader, &frame);
	return true;
}

static bool read_location(struct reader *reader, const Pprof__Location *location,
			  struct frame_run *run, GError **error)
{
	const Pprof__Mapping *mapping =
		g_hash_table_lookup(reader->mappings, GSIZE_TO_POINTER(location->mapping));
	struct frame frame = { FRAME_LANGUAGE };

	if (mapping) {
		frame.module = string_at(reader, mapping->file);
		if (g_str_has_prefix(frame.module, "[kernel"))
			frame.kind = FRAME_KERNEL;
		pprof_parse_class(string_at(reader, mapping->build_id), &frame);
	}
	if (location->n_lines > READ_MAX_DEPTH)
		return failed(error, "it is deeper than the limit of %d frames", READ_MAX_DEPTH);
	*run = (struct frame_run){ location->id, reader->location_frames->len,
				   MAX(location->n_lines, 1) };
	g_hash_table_insert(reader->locations, GSIZE_TO_POINTER(location->id), run);
	if (!location->n_lines)
		add_address(reader, frame, mapping, location->address);
	for (size_t i = location->n_lines; i-- > 0;)
		if (!add_line(reader, frame, location->lines[i], error))
			return false;
	return check_strings(reader, error) &&
	       input_may_take(reader->input, run->count * sizeof(struct frame), error);
}

static bool read_locations(struct reader *reader, GError **error)
{
	const Pprof__Profile *message = reader->message;

	for (size_t i = 0; i < message->n_mappings; i++)
		g_hash_table_insert(reader->mappings, GSIZE_TO_POINTER(message->mappings[i]->id),
				    message->mappings[i]);
	for (size_t i = 0; i < message->n_functions; i++)
		g_hash_table_insert(reader->functions, GSIZE_TO_POINTER(message->functions[i]->id),
				    message->functions[i]);
	for (size_t i = 0; i < message->n_locations; i++) {
		if (!read_location(reader, message->locations[i], &reader->runs[i], error)) {
			g_prefix_error(error, "location %" PRIu64 ": ", message->locations[i]->id);
			return false;
		}
	}
	return true;
}

static uint32_t add_thread(struct reader *reader, const Pprof__Sample *sample)
{
	g_autoptr(GString) others = g_string_new(NULL);
	struct thread thread = { 0 };

	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pprof__Label *label = sample->labels[i];
		const char *key = string_at(reader, label->key);

		if (g_str_equal(key, PPROF_PROCESS))
			thread.process_name = string_at(reader, label->text);
		else if (g_str_equal(key, PPROF_PID))
			thread.pid = label->number;
		else if (g_str_equal(key, PPROF_THREAD))
			thread.name = string_at(reader, label->text);
		else if (g_str_equal(key, PPROF_TID))
			thread.tid = label->number;
		else if (reader->is_saved_form && others->len < MAX_LABEL_BYTES)
			labels_add(others, key, string_at(reader, label->text));
	}
	thread.labels = others->str;
	return profile_add_thread(reader->profile, &thread);
}

static bool find_thread(struct reader *reader, const GString *labels, uint32_t *id)
{
	gpointer known;

	if (g_hash_table_lookup_extended(reader->threads, labels, NULL, &known)) {
		*id = GPOINTER_TO_UINT(known);
		return true;
	}

	Pprof__Sample *sample = pprof__sample__unpack(NULL, labels->len, (uint8_t *)labels->str);

	if (!sample)
		return false;
	*id = add_thread(reader, sample);
	pprof__sample__free_unpacked(sample, NULL);
	g_hash_table_insert(reader->threads, g_string_new_len(labels->str, (gssize)labels->len),
			    GUINT_TO_POINTER(*id));
	return true;
}

/* Writers mostly number their locations in order, which spares the lookup. */
static const struct frame_run *find_location(const struct reader *reader, uint64_t id)
{
	if (id - 1 < reader->message->n_locations && reader->runs[id - 1].id == id)
		return &reader->runs[id - 1];
	return g_hash_table_lookup(reader->locations, GSIZE_TO_POINTER(id));
}

/* The stack lasts until the next call. */
static bool expand_locations(struct reader *reader, const struct numbers *locations,
			     struct stack *stack, GError **error)
{
	uint32_t *frames = reader->frames, depth = 0;

	for (size_t i = locations->count; i-- > 0 && depth <= READ_MAX_INLINED_DEPTH;) {
		const struct frame_run *run = find_location(reader, locations->items[i]);

		if (!run)
			return failed(error, "the file lacks its location %" PRIu64,
				      locations->items[i]);
		for (guint at = run->start; at < run->start + run->count; at++)
			frames[depth++] = g_array_index(reader->location_frames, uint32_t, at);
	}
	*stack = (struct stack){ depth, frames };
	reader->inner_frames += depth - MIN(depth, locations->count);
	return reader->inner_frames <= READ_MAX_REPEATED_FRAMES ||
	       failed(error, "its locations unfold to more than the limit of %d frames",
		      READ_MAX_REPEATED_FRAMES);
}

static bool read_sample(struct reader *reader, const uint8_t *packed, size_t size,
			struct wire_sample *sample, GError **error)
{
	struct stack stack;
	uint32_t thread;
	int64_t values[PROFILE_MAX_VALUES];

	if (!pprof_parse_sample(packed, size, sample))
		return failed(error, "it is damaged");
	if (sample->labels->len > MAX_PACKED_LABEL_BYTES)
		return failed(error, "its labels are past the limit of %d MiB",
			      MAX_PACKED_LABEL_BYTES >> 20);
	if (!find_thread(reader, sample->labels, &thread))
		return failed(error, "it is damaged");
	if (sample->values.count != reader->message->n_value_types)
		return failed(error, "it has %zu values, and the file names %zu",
			      sample->values.count, reader->message->n_value_types);
	for (unsigned i = 0; i < reader->profile->value_count; i++)
		values[i] = (int64_t)sample->values.items[reader->value_sources[i]];
	return expand_locations(reader, &sample->locations, &stack, error) &&
	       check_strings(reader, error) &&
	       input_may_take(reader->input, sample->labels->len, error) &&
	       input_add_sample(reader->input, reader->profile, thread, &stack, values, error);
}

static bool read_samples(struct reader *reader, const uint8_t *packed, const GArray *sizes,
			 GError **error)
{
	g_autofree uint64_t *locations = g_new(uint64_t, READ_MAX_INLINED_DEPTH + 1);
	g_autofree uint64_t *values = g_new(uint64_t, READ_MAX_DEPTH + 1);
	g_autoptr(GString) labels = g_string_new(NULL);
	struct wire_sample sample = { { locations, READ_MAX_INLINED_DEPTH + 1 },
				      { values, READ_MAX_DEPTH + 1 },
				      labels };

	for (guint i = 0; i < sizes->len; i++) {
		guint size = g_array_index(sizes, guint, i);

		if (!read_sample(reader, packed, size, &sample, error)) {
			g_prefix_error(error, "sample %u: ", i + 1);
			return false;
		}
		packed += size;
	}
	return true;
}

static void free_labels(gpointer labels)
{
	g_string_free(labels, TRUE);
}

struct profile *read_pprof(struct input *input, GError **error)
{
	g_autoptr(GByteArray) samples = g_byte_array_sized_new(1);
	g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(guint));
	Pprof__Profile *message = pprof_split(input, samples, sizes, error);

	if (!message)
		return NULL;

	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) threads = g_hash_table_new_full(
		(GHashFunc)g_string_hash, (GEqualFunc)g_string_equal, free_labels, NULL);
	g_autofree struct frame_run *runs = g_new(struct frame_run, message->n_locations);
	g_autoptr(GArray) location_frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	/* Room for one more location of the greatest depth, on a stack of the greatest depth. */
	g_autofree uint32_t *frames = g_new(uint32_t, READ_MAX_INLINED_DEPTH + READ_MAX_DEPTH);
	struct reader reader = { input,
				 message,
				 .mappings = mappings,
				 .functions = functions,
				 .locations = locations,
				 .runs = runs,
				 .location_frames = location_frames,
				 .frames = frames,
				 .threads = threads };

	input->passing_bytes = malloc_usable_size(samples->data);
	if (!read_header(&reader, error) || !read_locations(&reader, error) ||
	    !read_samples(&reader, samples->data, sizes, error) ||
	    (reader.is_saved_form &&
	     (!pprof_read_timeline(message, sizes->len, reader.profile, error) ||
	      !pprof_read_requests(message, sizes->len, reader.profile, error))))
		g_clear_pointer(&reader.profile, profile_free);
	pprof__profile__free_unpacked(message, NULL);
	return reader.profile;
}
