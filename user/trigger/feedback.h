/* What an event tells its recording while it runs. Any thread may use it. */
#pragma once

#include "profile/profile.h"

struct feedback;

/* What an event may learn better from its target. Both point at constants. */
struct event_outlook {
	/* The last has no name. */
	const struct value_type *values;
	const char *when_empty;
};

struct feedback *feedback_new(struct event_outlook outlook);
void feedback_free(struct feedback *feedback);

/* A line for the user. */
void feedback_note(struct feedback *feedback, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The oldest, for g_free; or NULL. One thread takes them. */
char *feedback_take_note(struct feedback *feedback);

struct event_outlook feedback_outlook(struct feedback *feedback);
void feedback_set_outlook(struct feedback *feedback, struct event_outlook outlook);
