/* Of all the functions whose totals changed, the one that explains the change. */
#pragma once

#include "base/statistics.h"
#include "view/view.h"

struct culprit {
	uint32_t label;
	struct counts total;
};

/*
 * The function in which growth, or with `shrinking` the opposite, is most concentrated. Its callers
 * dilute the change with their other work, and its callees have only parts of it.
 *
 * `rows` has the observations of each of the view's rows, and `ratio` is that of after to before
 * where nothing changed. Only the labels that `suspects` marks are picked. The rows that hold the
 * culprit are set to zero, so another call finds the next. False if there is none.
 */
bool find_culprit(const struct view *view, struct counts *rows, double ratio, const bool *suspects,
		  bool shrinking, struct culprit *culprit);

/*
 * The one that grew most: an own function if one explains half as much as any does, and otherwise
 * any function. `suspects` may be NULL for all. The view needs SPLIT_OWN.
 */
bool find_main_culprit(const struct view *view, const struct counts *rows, double ratio,
		       const bool *suspects, struct culprit *culprit);
