/* What the live view shows: a table of processes or threads, and one of functions. */
#pragma once

#include "view/select.h"
#include "view/weights.h"

enum top_sort {
	BY_SELF,
	BY_TOTAL,
	BY_NAME,
	TOP_SORTS
};

/* What the user has picked with keys. */
struct top_choices {
	/* The process that is open, and the task under the cursor; 0 for none. */
	uint32_t opened, cursor;
	enum top_sort sort;
	/* Owned. A task or function is shown if its name holds this, in any case. */
	char *filter;
	bool editing_filter;
	bool paused;
	/* The number of functions scrolled past. */
	guint scrolled;
};

/* A process, or a thread of the open one. */
struct top_task {
	uint32_t id;
	const char *name;
	const char *runtime;
	int64_t value;
};

struct top_tables {
	/* The samples of the open process, or of all, and their view. */
	struct profile *profile;
	struct view *view;
	GArray *tasks;     /* struct top_task */
	GArray *functions; /* struct weight */
	/* The lines of the table of endpoints; none without requests. */
	char **endpoints;
};

struct top_tables *top_tables_new(const struct profile *profile, const struct view_options *options,
				  const struct top_choices *choices);
void top_tables_free(struct top_tables *tables);

/* The row of the task under the cursor, or the first if that task is gone. */
guint top_cursor_row(const struct top_tables *tables, const struct top_choices *choices);
