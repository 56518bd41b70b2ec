/*
 * The first stage of a recording: a thread that copies the kernel's ring and counts, and does
 * nothing else, so that nothing keeps it from that.
 */
#pragma once

#include "kernel/kernel.h"
#include "record/inbox.h"

struct drain;

/* Unfinished samples cannot wait, so they go straight to the sink. The rest goes to the inbox. */
struct drain *drain_new(struct kernel *kernel, struct queue *inbox, struct record_sink unfinished,
			GError **error);
void drain_free(struct drain *drain);

/* Asks for all that the kernel has. The batch that ends it will say so. */
void drain_request_flush(struct drain *drain);
