/*
 * Splits a pprof stream into its samples, which stay packed, and everything else. Unpacked all at
 * once, a million samples would take most of a gigabyte.
 */
#pragma once

#include "format/pprof.h"
#include "format/read.h"

/*
 * Appends the bytes of each sample to samples, and their number, a guint, to sample_sizes.
 * The caller frees the result with pprof__profile__free_unpacked.
 */
Pprof__Profile *pprof_split(gzFile file, GByteArray *samples, GArray *sample_sizes, GError **error);
