/* Which files a long recording lets go of. */
#pragma once

#include "stack/catalog.h"

/* Some of these struct code_file. Their last uses go by the same clock as now. */
GPtrArray *choose_idle_files(const GPtrArray *files, gint64 now);
