/* The ways in which the kernel comes to run an event's program. Events share them. */
#pragma once

#include "symbolize/raw_timeline.h"
#include "trigger/event.h"

/* The recording owns all of these, and they outlive the trigger. */
struct trigger_options {
	const struct target *target;
	const struct event *event;

	/* Any thread may use these. */
	struct kernel *kernel;
	struct catalog *catalog;
	struct feedback *feedback;
	/* It leads where the kernel's records go: to the store, or back to take_record. */
	struct record_sink sink;

	/* Only the recording's thread may use these. The timeline is NULL unless the event keeps
	 * one. */
	struct sample_store *store;
	struct raw_timeline *timeline;
};

/* All are called on the recording's thread. Those after free may be NULL. */
struct trigger_type {
	/* It can fire faster than samples can be finished late, so tables are made ahead. */
	bool needs_tables;
	/* Before the load: switches on what it needs beside the event's program. May be NULL. */
	void (*configure)(const struct event *event, struct kernel *kernel);
	/* Gives the trigger, which the rest take. */
	void *(*attach)(const struct trigger_options *options, GError **error);
	void (*free)(void *trigger);

	/* Stacks have just begun to be taken. */
	void (*start)(void *trigger);
	/* A few times a second. */
	void (*poll)(void *trigger);
	/* For each record that begins with RECORD_EVENT. */
	void (*take_record)(void *trigger, const void *record);
	/* No more stacks are taken. False if it turned out that the target cannot give the event.
	 */
	bool (*stop)(void *trigger, GError **error);
	/*
	 * Before the store goes to the profile, with every record from before that time taken: adds
	 * what it has kept to itself, and holds the stacks that it may yet count.
	 */
	void (*collect)(void *trigger, struct profile *profile, gint64 now);
	/*
	 * These struct code_file are about to be freed. It takes those that it needs out of the
	 * array, lets go of the rest, and keeps its threads from the catalog until it is resumed.
	 */
	void (*pause)(void *trigger, GPtrArray *files);
	void (*resume)(void *trigger);
};

/* perf.c: on each CPU, a timer or the event's counter; or the tracepoint that is its counter. */
extern const struct trigger_type timer_trigger, counter_trigger, tracepoint_trigger;
/* probe/: breakpoints in the target's code. */
extern const struct trigger_type probe_trigger;
/* scheduler/: every change of a thread's state. */
extern const struct trigger_type scheduler_trigger;
