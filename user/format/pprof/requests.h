/* The log of requests, in the saved form's own fields. */
#pragma once

#include "format/pprof/pprof.h"

void pprof_write_requests(const struct profile *profile, GByteArray *packed);
/* The profile has all the file's samples, of which there were so many. */
bool pprof_read_requests(const Pprof__Profile *message, size_t sample_count,
			 struct profile *profile, GError **error);
