/* The account of a recording: for people on stderr, and for programs as JSON. */
#pragma once

#include <stdio.h>

#include "record/recording.h"

/* What the event has had to say since the last call. */
void print_notes(const struct recording *recording);
u64 samples_dropped(const struct recording_stats *stats);
/* The warnings about runtimes. */
void print_runtime_warnings(const struct recording *recording);
/* One line, and a warning with a remedy if more than 1% is incomplete. */
void print_stats(const struct recording_stats *stats, const struct profile *profile);
void write_stats(const struct recording_stats *stats, const struct profile *profile, FILE *out);
