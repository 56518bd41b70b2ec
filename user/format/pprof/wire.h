/*
 * The two places where the pprof reader looks at protocol buffer bytes itself. Left to protobuf-c,
 * a million samples take most of a gigabyte when unpacked together, and 2 s one at a time.
 */
#pragma once

#include "format/input.h"
#include "format/pprof/pprof.h"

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
