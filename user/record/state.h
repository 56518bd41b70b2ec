/* What recording.c and profiles.c share of a recording. Only the recording's thread uses it. */
#pragma once

#include "record/drain.h"
#include "record/prepare.h"
#include "record/recording.h"
#include "trigger/trigger.h"

enum {
	MAX_TRIGGERS = 2
};

struct trigger {
	const struct trigger_type *type;
	/* NULL until it is attached. */
	void *self;
};

/* Calls the hook of each trigger that has it. */
#define TELL_TRIGGERS(recording, hook, ...)                                                        \
	for (const struct trigger *at = (recording)->triggers; at->self; at++)                     \
		if (at->type->hook)                                                                \
	at->type->hook(at->self, ##__VA_ARGS__)

struct recording {
	const struct target *target;
	const struct event *event;

	struct kernel *kernel;
	struct catalog *catalog;
	struct feedback *feedback;

	/* The event's, and perhaps one for --request-function. The last has no type. */
	struct trigger triggers[MAX_TRIGGERS + 1];
	/* The other threads, and what they send here. The first is NULL until attached. */
	struct drain *drain;
	struct prepare *prepare;
	struct queue *inbox;

	struct sample_store *store;
	struct symbolizer *symbolizer;
	/* NULL unless the event keeps one. */
	struct raw_timeline *timeline;
	/* NULL unless requests are followed. */
	struct follower *follower;
	/* The next profile, once something has gone into it. */
	struct profile *profile;
	struct tally tally;
	struct catalog_counts tidied;
	/* About files that are gone. */
	GPtrArray *old_warnings;
	/* From the stop: why the target cannot give the event. */
	GError *failure;

	/* In microseconds. The period is the time that the next profile covers. */
	gint64 period_start, period_start_since_epoch;
	gint64 last_forgetting;
	/* 0 until it is stopped. */
	gint64 stop_time;
};

void begin_period(struct recording *self);
/* Only those that are there now, since more may come as fast as they are taken. */
void take_waiting_batches(struct recording *self);
