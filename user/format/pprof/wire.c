#include "format/pprof/wire.h"

#include <stdlib.h>
#include <string.h>

#include "format/varint.h"

enum {
	CHUNK_BYTES = 1 << 20,
	/* In the saved form, no entry but a short string is smaller. */
	LEAST_SAVED_ENTRY_BYTES = 12,
};

#define NOT_PPROF "it is neither UTF-8 text nor whole pprof: "
#define CUT_SHORT "the data ends inside a field"

static void append_varint(GByteArray *bytes, uint64_t value)
{
	uint8_t encoded[MAX_VARINT_BYTES];

	g_byte_array_append(bytes, encoded, put_varint(encoded, value) - encoded);
}

uint8_t *pprof_add_field(GByteArray *packed, unsigned field, size_t size)
{
	uint8_t head[2 * MAX_VARINT_BYTES];
	size_t head_size = put_varint(put_varint(head, field << 3 | WIRE_BYTES), size) - head;
	guint start = packed->len;

	g_byte_array_set_size(packed, start + head_size + size);
	return mempcpy(packed->data + start, head, head_size);
}

static bool read_varint(gzFile file, uint64_t *value, GError **error)
{
	*value = 0;
	for (int shift = 0; shift < 64; shift += 7) {
		int byte = gzgetc(file);

		if (byte < 0)
			return failed(error, CUT_SHORT);
		*value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return failed(error, "a number has no end");
}

/* In steps, so that a damaged size takes no more memory than there is data. */
static bool read_bytes(struct input *input, uint64_t size, GByteArray *bytes, GError **error)
{
	/* The writer's array holds no more than this one. */
	uint64_t limit = input->is_saved_form ? G_MAXUINT : READ_MAX_PPROF_BYTES;

	if (size > limit || gztell(input->file) + size > limit)
		return failed(error, "a field ends past the limit of %u MiB",
			      (guint)((limit + 1) >> 20));
	while (size) {
		guint step = MIN(size, CHUNK_BYTES), start = bytes->len;

		g_byte_array_set_size(bytes, start + step);
		if (gzread(input->file, bytes->data + start, step) != (int)step)
			return failed(error, CUT_SHORT);
		if (!input_may_take(input, step, error))
			return false;
		size -= step;
	}
	return true;
}

static bool read_field(struct input *input, GByteArray *tables, GByteArray *samples,
		       GArray *sample_sizes, GError **error)
{
	gzFile file = input->file;
	uint64_t tag, number;

	if (!read_varint(file, &tag, error))
		return false;

	enum wire_type type = tag & 7;

	if (tag >> 3 == 0 || (type > WIRE_BYTES && type != WIRE_32_BITS))
		return failed(error, "no field starts that way");
	if (type == WIRE_32_BITS || type == WIRE_64_BITS) {
		append_varint(tables, tag);
		return read_bytes(input, type == WIRE_32_BITS ? 4 : 8, tables, error);
	}
	if (!read_varint(file, &number, error))
		return false;
	if (tag == (SAMPLES_FIELD << 3 | WIRE_BYTES)) {
		g_array_append_vals(sample_sizes, &(guint){ number }, 1);
		return read_bytes(input, number, samples, error);
	}
	append_varint(tables, tag);
	append_varint(tables, number);
	return type == WIRE_VARINT || read_bytes(input, number, tables, error);
}

static bool read_fields(struct input *input, GByteArray *tables, GByteArray *samples,
			GArray *sample_sizes, GError **error)
{
	long fields = 0;

	for (int byte; (byte = gzgetc(input->file)) >= 0;) {
		gzungetc(byte, input->file);

		long start = gztell(input->file);

		if (++fields > READ_MAX_ENTRIES &&
		    (!input->is_saved_form || fields > start / LEAST_SAVED_ENTRY_BYTES))
			return failed(error,
				      "byte %ld: past the limit of %d samples and other entries",
				      start, READ_MAX_ENTRIES);
		if (!read_field(input, tables, samples, sample_sizes, error)) {
			/* So far in, it is pprof. */
			g_prefix_error(error, "%sbyte %ld: ", start < CHUNK_BYTES ? NOT_PPROF : "",
				       start);
			return false;
		}
	}
	return true;
}

/* Two bytes of a table can unpack to a hundred. */
struct allowance {
	struct input *input;
	GError *refusal;
};

static void *allocate(void *data, size_t size)
{
	struct allowance *allowance = data;

	return !allowance->refusal && input_may_take(allowance->input, size, &allowance->refusal)
		       ? malloc(size)
		       : NULL;
}

static void release(G_GNUC_UNUSED void *data, void *memory)
{
	free(memory);
}

Pprof__Profile *pprof_split(struct input *input, GByteArray *samples, GArray *sample_sizes,
			    GError **error)
{
	g_autoptr(GByteArray) tables = g_byte_array_new();
	struct allowance allowance = { input };
	ProtobufCAllocator allocator = { allocate, release, &allowance };

	if (!read_fields(input, tables, samples, sample_sizes, error))
		return NULL;

	Pprof__Profile *message = pprof__profile__unpack(&allocator, tables->len, tables->data);

	if (allowance.refusal)
		g_propagate_error(error, allowance.refusal);
	else if (!message)
		(void)failed(error, NOT_PPROF "its tables of names and locations are damaged");
	return message;
}

struct cursor {
	const uint8_t *at, *end;
};

static inline bool take_varint(struct cursor *cursor, uint64_t *value)
{
	*value = 0;
	for (int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		*value |= (uint64_t)(*cursor->at & 0x7f) << shift;
		if (*cursor->at++ < 0x80)
			return true;
	}
	return false;
}

/* Steps over a field's content, and gives its bounds. */
static bool take_content(struct cursor *cursor, enum wire_type type, struct cursor *content)
{
	uint64_t size = type == WIRE_64_BITS ? 8 : 4;

	*content = *cursor;
	if (type == WIRE_VARINT || type == WIRE_BYTES) {
		if (!take_varint(cursor, &size))
			return false;
	} else if (type != WIRE_64_BITS && type != WIRE_32_BITS) {
		return false;
	}
	if (type != WIRE_VARINT) {
		if (size > (size_t)(cursor->end - cursor->at))
			return false;
		content->at = cursor->at;
		cursor->at += size;
	}
	content->end = cursor->at;
	return true;
}

/* A list comes packed in one field, or as a field for each number. */
static bool take_numbers(struct cursor content, struct numbers *numbers)
{
	size_t count = numbers->count;

	for (uint64_t value; content.at < content.end && count < numbers->room;) {
		if (!take_varint(&content, &value))
			return false;
		numbers->items[count++] = value;
	}
	numbers->count = count;
	return true;
}

bool pprof_parse_sample(const uint8_t *bytes, size_t size, struct wire_sample *sample)
{
	struct cursor cursor = { bytes, bytes + size }, content;

	sample->locations.count = sample->values.count = 0;
	g_string_truncate(sample->labels, 0);
	while (cursor.at < cursor.end) {
		const uint8_t *start = cursor.at;
		uint64_t tag;

		if (!take_varint(&cursor, &tag) || !take_content(&cursor, tag & 7, &content))
			return false;
		if (tag >> 3 == LABELS_FIELD)
			g_string_append_len(sample->labels, (const char *)start, cursor.at - start);
		if ((tag >> 3 == LOCATIONS_FIELD && !take_numbers(content, &sample->locations)) ||
		    (tag >> 3 == VALUES_FIELD && !take_numbers(content, &sample->values)))
			return false;
	}
	return true;
}
