/*
 * Where the pprof reader and writer handle protocol buffer bytes themselves. Left to protobuf-c,
 * a million samples take most of a gigabyte when unpacked together, and 2 s one at a time.
 */
#pragma once

#include "format/input.h"
#include "format/pprof/pprof.h"

/* Field numbers: of Profile, then of Sample. */
enum {
	VALUE_TYPES_FIELD = 1,
	SAMPLES_FIELD = 2,
	MAPPINGS_FIELD = 3,
	LOCATION_TABLE_FIELD = 4,
	FUNCTIONS_FIELD = 5,
	STRINGS_FIELD = 6,

	LOCATIONS_FIELD = 1,
	VALUES_FIELD = 2,
	LABELS_FIELD = 3,
};

/* The protocol buffer encoding's types, which are the low three bits of a field's tag. */
enum wire_type {
	WIRE_VARINT = 0,
	WIRE_64_BITS = 1,
	WIRE_BYTES = 2,
	WIRE_32_BITS = 5,
};

/* Appends a field of so many bytes, and gives the place for them. */
uint8_t *pprof_add_field(GByteArray *packed, unsigned field, size_t size);

/*
 * Appends the bytes of each sample to samples, and their number, a guint, to sample_sizes.
 * Returns the rest of the file, which the caller frees with pprof__profile__free_unpacked.
 */
Pprof__Profile *pprof_split(struct input *input, GByteArray *samples, GArray *sample_sizes,
			    GError **error);

struct numbers {
	uint64_t *items;
	size_t room, count;
};

/* The caller gives each list its room. Any further items are dropped. */
struct wire_sample {
	struct numbers locations, values;
	/* The labels, still packed, as a Sample that has nothing else. */
	GString *labels;
};

bool pprof_parse_sample(const uint8_t *bytes, size_t size, struct wire_sample *sample);
