/* The timeline and the GVL's events in the saved form: fields of its own, which other readers skip.
 */
#pragma once

#include "format/pprof/pprof.h"

/* Appends those fields to a file's bytes. The file's samples are the profile's, in their order. */
void pprof_write_timeline(const struct profile *profile, GByteArray *packed);
/* The profile has all the file's samples by now, which are this many. */
bool pprof_read_timeline(const Pprof__Profile *message, size_t sample_count,
			 struct profile *profile, GError **error);
