/* What a recording has gathered, still unnamed: stacks, symbols and counts. Safe across threads. */
#pragma once

#include <glib.h>

#include "capture.h"
#include "process/jit_names.h"

struct harvest;

struct harvested {
	struct raw_thread thread;
	/* These two live until harvest_forget. The path of the cgroup may be NULL. */
	const char *cgroup;
	const struct raw_stack *stack;
	u64 leaf;
	struct amount amount;
	/* It holds every sample of the count. */
	struct time_span span;
};

struct harvest *harvest_new(void);
void harvest_free(struct harvest *harvest);

/* Each copies its argument, unless it already has that id. */
void harvest_add_symbol(struct harvest *harvest, const struct raw_symbol *symbol);
void harvest_add_stack(struct harvest *harvest, const struct raw_stack *stack);
void harvest_add_count(struct harvest *harvest, const struct count_key *key,
		       const struct amount *amount);

/* The counts that are added from now on hold no sample from before this monotonic time. */
void harvest_begin_interval(struct harvest *harvest, gint64 time);

/* Those of the processes whose stacks have had generated code in them. */
struct jit_names *harvest_jit_names(struct harvest *harvest);
const struct raw_symbol *harvest_find_symbol(struct harvest *harvest, u64 id);
/* What a count with this key would be, less its amount and span. Its stack is NULL if it has not
 * arrived. */
struct harvested harvest_resolve(struct harvest *harvest, const struct count_key *key);
/* Removes the counts whose stacks have arrived, and gives them as struct harvested. */
GArray *harvest_take_counts(struct harvest *harvest);
/* Keeps a stack, its names and one more symbol for another generation, if it has them. */
void harvest_hold(struct harvest *harvest, u64 stack_id, u64 symbol_id);
/*
 * Ends a generation, and frees what was neither added nor looked up in the last three. The kernel
 * must have been told, at the end of each, to send everything again.
 */
void harvest_forget(struct harvest *harvest);

typedef struct harvest Harvest;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harvest, harvest_free)
