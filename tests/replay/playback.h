/* A replay as a process, one stop at a time. Only one may be open: see code_facts.h. */
#pragma once

#include "replay/stop_walker.h"

struct playback;

/* It lasts until the next one. */
struct played_stop {
	const char *run;
	const char *backtrace;
	struct stopped_thread thread;
	/* The first read so far that the replay could not serve, though it was mapped; or 0. */
	u64 missed_address;
	/* How much of its memory is the code of a file. */
	size_t code_bytes;
};

struct playback *playback_new(GVariant *replay);
void playback_free(struct playback *playback);
/* NULL after the last. */
const struct played_stop *playback_next(struct playback *playback);

typedef struct playback Playback;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Playback, playback_free)
