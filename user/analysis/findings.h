/* What stands out in a profile, where its numbers show it, and what to do about that. */
#pragma once

#include "analysis/breakdown.h"

struct finding {
	char *text;
	/* NULL, or what to record next: a command of wholestack's, which takes the process with -p.
	 */
	const char *command;
};

/* struct finding, the most pressing first. It may be empty. */
GArray *find_findings(const struct view *view, const struct breakdown *breakdown);
/* The same as sentences. */
GStrv view_findings(const struct view *view);
