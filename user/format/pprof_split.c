#include "format/pprof_split.h"

enum {
	CHUNK_BYTES = 1 << 20,
	/* Profile.samples */
	SAMPLES_FIELD = 2,
};

/* The protocol buffer encoding's types, which are the low three bits of a field's tag. */
enum wire_type {
	WIRE_VARINT = 0,
	WIRE_64_BITS = 1,
	WIRE_BYTES = 2,
	WIRE_32_BITS = 5,
};

#define CUT_SHORT "the data ends inside a field"

static void append_varint(GByteArray *bytes, uint64_t value)
{
	uint8_t encoded[10];
	guint size = 0;

	for (; value >= 0x80; value >>= 7)
		encoded[size++] = value | 0x80;
	encoded[size++] = value;
	g_byte_array_append(bytes, encoded, size);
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
static bool read_bytes(gzFile file, uint64_t size, GByteArray *bytes, GError **error)
{
	if (size > READ_MAX_PPROF_BYTES || gztell(file) + size > READ_MAX_PPROF_BYTES)
		return failed(error, "a field ends past the limit of %d MiB",
			      READ_MAX_PPROF_BYTES >> 20);
	while (size) {
		guint step = MIN(size, CHUNK_BYTES), start = bytes->len;

		g_byte_array_set_size(bytes, start + step);
		if (gzread(file, bytes->data + start, step) != (int)step)
			return failed(error, CUT_SHORT);
		size -= step;
	}
	return true;
}

static bool read_field(gzFile file, GByteArray *tables, GByteArray *samples, GArray *sample_sizes,
		       GError **error)
{
	uint64_t tag, number;

	if (!read_varint(file, &tag, error))
		return false;

	enum wire_type type = tag & 7;

	if (tag >> 3 == 0 || (type > WIRE_BYTES && type != WIRE_32_BITS))
		return failed(error, "no field starts that way");
	if (type == WIRE_32_BITS || type == WIRE_64_BITS) {
		append_varint(tables, tag);
		return read_bytes(file, type == WIRE_32_BITS ? 4 : 8, tables, error);
	}
	if (!read_varint(file, &number, error))
		return false;
	if (tag == (SAMPLES_FIELD << 3 | WIRE_BYTES)) {
		g_array_append_vals(sample_sizes, &(guint){ number }, 1);
		return read_bytes(file, number, samples, error);
	}
	append_varint(tables, tag);
	append_varint(tables, number);
	return type == WIRE_VARINT || read_bytes(file, number, tables, error);
}

Pprof__Profile *pprof_split(gzFile file, GByteArray *samples, GArray *sample_sizes, GError **error)
{
	g_autoptr(GByteArray) tables = g_byte_array_new();
	size_t fields = 0;

	for (int byte; (byte = gzgetc(file)) >= 0;) {
		gzungetc(byte, file);

		long start = gztell(file);

		if (++fields > READ_MAX_ENTRIES) {
			(void)failed(error,
				     "byte %ld: past the limit of %d samples and other entries",
				     start, READ_MAX_ENTRIES);
			return NULL;
		}
		if (!read_field(file, tables, samples, sample_sizes, error)) {
			g_prefix_error(
				error,
				"it is neither UTF-8 text nor whole pprof: byte %ld: ", start);
			return NULL;
		}
	}

	Pprof__Profile *message = pprof__profile__unpack(NULL, tables->len, tables->data);

	if (!message)
		(void)failed(error, "it is neither UTF-8 text nor whole pprof: "
				    "its tables of names and locations are damaged");
	return message;
}
