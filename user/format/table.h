/* What the text tables share: a heading, columns of values with their shares, and where to stop. */
#pragma once

#include "format/format.h"
#include "profile/quantity.h"
#include "view/weights.h"

/* "samples", "microseconds", "bytes of live_bytes". The caller frees the result. */
char *table_unit(const struct profile *profile, unsigned value_index);

/* One of the view's values: "1.2 s", "34 MB" or "8361". */
struct quantity table_quantity(const struct view *view, int64_t value);
/* The same with what it is of: "1684 samples, 3.4 s", "34 MB of live_bytes". The caller frees it.
 */
char *table_amount(const struct profile *profile, unsigned value_index, int64_t value);
/* The number of a terminal's columns that the text takes. */
int text_width(const char *text);
/* The text, and blanks up to this width. */
void write_padded(const char *text, int width, FILE *out);

/* A column that names each function's process, where the view has several. Starts zeroed. */
struct process_column {
	char **names;
	int width;
};

/* Works the names out, and writes the title. */
void process_column_open(struct process_column *column, const struct view *view, FILE *out);
void process_column_write(const struct process_column *column, uint32_t label, FILE *out);
void process_column_clear(struct process_column *column);

typedef struct process_column ProcessColumn;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessColumn, process_column_clear)

/* The event and the total, on a line of their own. */
void table_heading(const struct view *view, FILE *out);
/* The same for a bare view. It leaves the line open. */
void table_heading_of(const struct view *view, int64_t total, int64_t unfiltered_total, FILE *out);

/* Each fills two columns, or a value's and its share's, and leaves the line open. */
void table_title(const struct view *view, const char *title, FILE *out);
void table_value(const struct view *view, int64_t value, FILE *out);

/* The smallest value that the view's cutoff shows, or without one this share. At least 1. */
int64_t table_floor(const struct view *view, double default_cutoff);
int64_t table_floor_of(const struct view *view, int64_t total, double default_cutoff);
unsigned table_limit(const struct view *view, unsigned default_limit);

/* The functions that match the view's pattern, heaviest first, as struct weight. Fails for none. */
GArray *table_subjects(const struct view *view, const struct weight *functions, GError **error);
/* The line that starts the part about one of them. `processes` is from name_processes. */
void table_subject(const struct view *view, const struct weight *subject, char *const *processes,
		   FILE *out);

/* What the top format writes for a diff. */
bool write_diff_table(const struct diff *diff, FILE *out, GError **error);
