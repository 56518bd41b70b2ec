/* The processes that others have started. */
#pragma once

#include <glib.h>

/* These u32 pids and their descendants, each once and after its parent. The profiler is left out.
 */
GArray *with_descendants(const GArray *pids);
