/* What the text tables share: a heading, columns of values with their shares, and where to stop. */
#pragma once

#include "format/format.h"
#include "view/weights.h"

/* "samples", "microseconds", "bytes of live_bytes". The caller frees the result. */
char *table_unit(const struct profile *profile, unsigned value_index);

/* The event and the total, on a line of their own. */
void table_heading(const struct view *view, FILE *out);

/* Each fills two columns, or a value's and its share's, and leaves the line open. */
void table_title(const struct view *view, const char *title, FILE *out);
void table_value(const struct view *view, int64_t value, FILE *out);

/* The smallest value that the view's cutoff shows, or without one this share. At least 1. */
int64_t table_floor(const struct view *view, double default_cutoff);
int64_t table_floor_of(const struct view *view, int64_t total, double default_cutoff);
unsigned table_limit(const struct view *view, unsigned default_limit);

/* The functions that match the view's pattern, heaviest first, as struct weight. Fails for none. */
GArray *table_subjects(const struct view *view, const struct weight *functions, GError **error);
/* The line that starts the part about one of them. */
void table_subject(const struct view *view, const struct weight *subject, FILE *out);

/* What the top format writes for a diff. */
bool write_diff_table(const struct diff *diff, FILE *out, GError **error);
