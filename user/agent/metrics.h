/* The agent's own counters, served in Prometheus's text format. */
#pragma once

#include "agent/spool.h"
#include "record/recording.h"

struct metrics;

/* Takes the address, as listener_open does. */
struct metrics *metrics_open(const char *address, GError **error);
void metrics_free(struct metrics *metrics);

/* Replaces what it says of that event. */
void metrics_update(struct metrics *metrics, const char *event,
		    const struct recording_stats *stats);
/* Starts a thread, and gives the page's URL. The array of struct spool must outlive the metrics. */
const char *metrics_start(struct metrics *metrics, const GPtrArray *spools);
