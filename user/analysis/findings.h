/* What stands out in a profile, where its numbers show it, and what to do about that. */
#pragma once

#include "analysis/breakdown.h"

struct finding {
	char *text;
	/* NULL, or what to record next: a command of wholestack's, which takes the process with -p.
	 */
	const char *command;
};

GArray *finding_list_new(void);
void add_finding(GArray *findings, const char *command, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* struct finding, the most pressing first. It may be empty. */
GArray *find_findings(const struct view *view, const struct breakdown *breakdown);
/* The same as sentences, for a heap too. */
GStrv view_findings(const struct view *view);
