/* A view's value over time, from the periods of the agent's folder or else from a timeline. */
#pragma once

#include "view/view.h"

struct history_entry {
	/* An index into the view's rows. It may come more than once in a step. */
	uint32_t row;
	double value;
};

struct history_step {
	/* Since the Unix epoch: what the step's periods cover, and how much of that was recorded.
	 */
	int64_t start_ns, end_ns, recorded_ns;
	/* The number of periods. With none, nothing was recorded in this step. */
	unsigned periods;
	double total;
	GArray *entries; /* struct history_entry */
};

struct history {
	int64_t start_ns, step_ns;
	/* Its steps are made of whole periods, and not cut from a timeline. */
	bool has_periods;
	GArray *steps; /* struct history_step */
};

bool profile_has_times(const struct profile *profile);

/* In at most this many steps of a round length. NULL if the profile has no times. */
struct history *history_new(const struct view *view, unsigned value_index, unsigned most_steps);
void history_free(struct history *history);

static inline const struct history_step *history_step(const struct history *history, guint index)
{
	return &g_array_index(history->steps, struct history_step, index);
}

typedef struct history History;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
