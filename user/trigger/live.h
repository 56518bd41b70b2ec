/* What the events share that show memory which is still held. */
#pragma once

#include "kernel/kernel.h"
#include "trigger/feedback.h"

/*
 * The epochs whose memory counts as held, as keys whose values are 0. A process that the user named
 * keeps what it held at its exit: that is what it leaked.
 */
GHashTable *holding_epochs(const struct kernel *kernel);

/* Says how many bytes were held by the others, if any were. */
void note_ended(struct feedback *feedback, u64 bytes);
