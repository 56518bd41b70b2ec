/* What wholestack needs of the kernel and of its own privileges. Each check is quick. */
#pragma once

#include "base/failure.h"

enum need {
	/* Nothing can be recorded without it. */
	NEED_ALWAYS,
	/* Every recording is the poorer without it, and says so. */
	NEED_FOR_NAMES,
	/* Only doctor mentions it: what needs it fails with its own error. */
	NEED_AT_TIMES,
};

struct requirement {
	const char *subject;
	enum need need;
	/* Says what it found, or sets the error, with a remedy. */
	bool (*check)(GString *found, GError **error);
};

/* The last has no subject. */
extern const struct requirement requirements[];
