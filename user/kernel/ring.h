/* A ring buffer of the BPF programs. One thread at a time reads it. */
#pragma once

#include "kernel/kernel.h"

struct ring;

/* A record lasts until the function returns. With "ring" come those of the CPUs, in no order. */
struct ring *ring_open(const struct kernel *kernel, const char *name,
		       void (*take)(void *context, const void *record, size_t size), void *context,
		       GError **error);
void ring_free(struct ring *ring);

/* Waits until the programs ask for a reading, the other descriptor is readable, or time is up. */
void ring_wait(const struct ring *ring, int other_fd, gint64 deadline);

/* Takes in all that it holds now. It ends even if records come faster than it reads them. */
void ring_read(struct ring *ring);
