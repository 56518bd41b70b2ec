/*
 * A view is a profile as the user asked to see it: frames chosen and spelled, equal stacks merged,
 * one value each. Formats print views. A view borrows from its profile, which must outlive it.
 */
#pragma once

#include "profile/profile.h"

enum view_frames {
	/* Everything but the interpreter's own native frames above and between language frames. */
	VIEW_MIXED,
	VIEW_ALL,
	VIEW_LANGUAGE,
	VIEW_NATIVE,
};

struct view_options {
	enum view_frames frames;
	gboolean lines;
	gboolean threads;
	gboolean pids;
	/* The most rows that a table shows; 0 for the format's own default. */
	unsigned limit;
};

/* One distinct piece of text in the view's stacks. */
struct label {
	/* Holds no control characters. */
	char *text;
	/* The first frame that was spelled this way; NULL for a process or a thread. */
	const struct frame *frame;
};

struct view_row {
	/* Label ids, from the process to the leaf. */
	struct stack stack;
	int64_t value;
};

struct view {
	const struct profile *profile;
	struct view_options options;
	GPtrArray *labels; /* struct label, indexed by id */
	GPtrArray *rows;   /* struct view_row, ordered by the text of their labels */
	int64_t total;
};

struct view *view_new(const struct profile *profile, const struct view_options *options);
void view_free(struct view *view);

static inline const struct label *view_label(const struct view *view, uint32_t id)
{
	return view->labels->pdata[id];
}

static inline const struct view_row *view_row(const struct view *view, uint32_t index)
{
	return view->rows->pdata[index];
}

/* Appends the ids of the stack's frames that these options show, root first. */
void view_select_frames(const struct profile *profile, const struct stack *stack,
			const struct view_options *options, GArray *ids);

/* A frame as these options spell it. The caller frees the result. */
char *view_spell_frame(const struct frame *frame, const struct view_options *options);

/* The text with control characters written as \xNN or \uNNNN. The caller frees the result. */
char *printable(const char *text);

typedef struct view View;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_free)
