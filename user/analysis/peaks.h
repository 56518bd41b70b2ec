/* The stretches of a history in which the value stood out, and what grew in each. */
#pragma once

#include "view/history.h"

struct peak {
	/* Steps of the history, the last included. */
	guint first, last;
	/* The longest stretch of usual steps next to it, if has_calm. */
	guint calm_first, calm_last;
	bool has_calm;
	double rate;
	/* The label that grew most against the usual steps, and its rate in both; if has_culprit.
	 */
	uint32_t culprit;
	double culprit_rate, culprit_usual_rate;
	bool has_culprit;
};

/* The value for each second, or for a level its mean. 0 where nothing was recorded. */
double step_rate(const struct view *view, const struct history_step *step);
/* The highest few, as struct peak, in the order of time. The view needs SPLIT_OWN. */
GArray *find_peaks(const struct view *view, const struct history *history, double *usual_rate);
