/*
 * A view is a profile as the user asked to see it: frames chosen and spelled, equal stacks merged,
 * one value each. Formats print views. A view borrows from its profile, which must outlive it.
 */
#pragma once

#include "base/arena.h"
#include "base/failure.h"
#include "base/printable.h"
#include "profile/profile.h"

enum view_frames {
	/* Everything but the interpreter's own native frames above and between language frames. */
	VIEW_MIXED,
	VIEW_ALL,
	VIEW_LANGUAGE,
	VIEW_NATIVE,
};

/* What a format needs kept apart, although it is spelled the same. */
enum view_split {
	/* A label for each source line of a function. */
	SPLIT_LINES = 1 << 0,
	/* A row for each thread. */
	SPLIT_THREADS = 1 << 1,
	/* Rows in which only another value than the chosen one is above zero. */
	SPLIT_VALUES = 1 << 2,
	/* Labels say whether they are the application's own code. */
	SPLIT_OWN = 1 << 3,
};

enum view_sort {
	SORT_DEFAULT,
	SORT_SELF,
	SORT_TOTAL,
};

struct renaming {
	GRegex *pattern;
	char *replacement;
};

/* All zeros is the default view. */
struct view_options {
	enum view_frames frames;
	gboolean lines;
	gboolean threads;
	gboolean pids;
	/* The most rows that a table shows; 0 for the format's own default. */
	unsigned limit;
	/* The smallest share of the total that a table shows, if has_cutoff. */
	double cutoff;
	bool has_cutoff;
	/* Frames kept from the leaf; 0 for all. */
	unsigned depth;
	/* Stacks are kept if a shown frame matches focus and none matches ignore. */
	GRegex *focus;
	GRegex *ignore;
	/* Shows only the application's own frames, after focus and ignore have seen the others. */
	gboolean own;
	/* NULL, or picks the own frames by path or name. */
	GRegex *own_match;
	/* Adds a frame for the request that each stack served. */
	gboolean requests;
	/* Stacks are kept if their request's name matches, and if it is among so many slowest. */
	GRegex *request;
	unsigned slowest;
	/* NULL, or struct renaming, applied in turn to the name of each frame, process and thread.
	 */
	GArray *renamings;
	/* Leaves out the parts of names that differ from one start to the next. */
	bool stable_names;
	enum view_sort sort;
	/* The name of the value to show; NULL for the profile's first. */
	char *value;
	/* The subject of the formats that are about some functions only. */
	GRegex *function;
	unsigned split;
	/* Leaves out the frames of view_frame_is_nameless, as a ranking of functions does. */
	bool skips_nameless;
	/* As a language's own profiler does: in the mixed view, what the interpreter does for a
	 * line is that line's own. So is the object that it makes, or its wait. */
	bool charges_lines;
	/* The first half of that alone: the stubs and the interpreter go, and the marks stay. */
	bool hides_stubs;
	/*
	 * For the commands that a format suggests: the words that read this profile, and the same
	 * without a range of time. NULL if nothing can read it again.
	 */
	const char *source, *source_at_any_time;
};

/* Frees the patterns and the name. A view only borrows them. */
void view_options_clear(struct view_options *options);
static inline bool view_picks_requests(const struct view_options *options)
{
	return options->request || options->slowest;
}

/* False when the options ask for a value, or for requests, that the profile does not have. */
bool view_options_check(const struct view_options *options, const struct profile *profile,
			GError **error);

/* One distinct piece of text in the view's stacks. */
struct label {
	/* Holds no control characters. */
	const char *text;
	/* The first frame that was spelled this way; NULL for a process or a thread. */
	const struct frame *frame;
	/* The id of its function's first label: its own, unless the view has SPLIT_LINES. */
	uint32_t function;
	/* With SPLIT_OWN: in some stack it is the application's own code. */
	bool is_own;
};

struct view_row {
	/* Label ids, from the process to the leaf. */
	struct stack stack;
	/* Meaningful with SPLIT_THREADS. */
	uint32_t thread;
	/* Its place among the view's rows. */
	uint32_t index;
	/* The chosen value, and all of the profile's. */
	int64_t value;
	int64_t values[];
};

struct view {
	const struct profile *profile;
	struct view_options options;
	struct lens *lens;
	GPtrArray *labels; /* struct label, indexed by id and ordered by text */
	GPtrArray *rows;   /* struct view_row, ordered by the text of their labels */
	/* That of the deepest row. */
	uint32_t depth;
	unsigned value_index;
	int64_t total;
	/* The total before focus and ignore. */
	int64_t unfiltered_total;
	struct arena row_storage;
	/* See view_row_of_sample. */
	const struct view_row **sample_rows;
};

struct view *view_new(const struct profile *profile, const struct view_options *options);
/* One with no labels, rows or totals, for a format that reads the samples through its lens. */
struct view *view_new_bare(const struct profile *profile, const struct view_options *options);
void view_free(struct view *view);

static inline const struct label *view_label(const struct view *view, uint32_t id)
{
	return view->labels->pdata[id];
}

enum {
	PREFETCH_DISTANCE = 8
};

/* Sorted rows lie in no order in memory, so a loop asks for a later one ahead of time. */
static inline void prefetch_row(const struct view_row *row)
{
	for (int offset = 0; offset < 192; offset += 64)
		__builtin_prefetch((const char *)row + offset);
}

static inline const struct view_row *view_row(const struct view *view, uint32_t index)
{
	prefetch_row(view->rows->pdata[MIN(index + PREFETCH_DISTANCE, view->rows->len - 1)]);
	return view->rows->pdata[index];
}

/* The row that a sample went into; NULL if the view leaves it out. */
static inline const struct view_row *view_row_of_sample(const struct view *view, uint32_t sample)
{
	return view->sample_rows[sample] ? view->rows->pdata[view->sample_rows[sample]->index]
					 : NULL;
}

static inline const struct value_type *view_value_type(const struct view *view)
{
	return &view->profile->value_types[view->value_index];
}

static inline double view_percent(const struct view *view, int64_t value)
{
	return view->total ? 100.0 * (double)value / (double)view->total : 0;
}

/* Whether the pattern is found in the label's text, or in its function's bare name. */
bool label_matches(const struct label *label, const GRegex *pattern);

/* In the mixed view, a function of a stripped interpreter. Its offset tells a user nothing, and a
 * ranking would hold little else, so there it counts as part of its caller. */
bool view_frame_is_nameless(const struct frame *frame, const struct view_options *options);

/* Appends the ids of the stack's frames that these options show, root first. */
void view_select_frames(const struct profile *profile, const struct stack *stack,
			const struct view_options *options, GArray *ids);

/* A frame as these options spell it. The caller frees the result. */
char *view_spell_frame(const struct frame *frame, const struct view_options *options);

typedef struct view View;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)

typedef struct view_options ViewOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ViewOptions, view_options_clear)
