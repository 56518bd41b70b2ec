/* Damage to the memory of a test's own child. */
#pragma once

#include "support/run.h"

/* Overwrites ever more of its words, and each time a snapshot must give a result or a reason. Ends
 * it. */
void assert_heap_reads_when_scribbled(struct child *target, guint32 seed);
