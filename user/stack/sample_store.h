/* What a recording has gathered, still unnamed: stacks, symbols and counts. It serves one thread.
 */
#pragma once

#include <glib.h>

#include "control.h"
#include "process/jit_names.h"
#include "stack/record_sink.h"

struct sample_store;

struct raw_sample {
	struct raw_thread thread;
	/* These two live until store_forget. The path of the cgroup may be NULL. */
	const char *cgroup;
	const struct raw_stack *stack;
	u64 leaf;
	u64 context;
	struct amount amount;
	/* It holds every sample of the count. */
	struct time_range range;
};

struct sample_store *sample_store_new(void);
void sample_store_free(struct sample_store *store);

/* Each copies its argument, unless it already has that id. */
void store_add_symbol(struct sample_store *store, const struct raw_symbol *symbol);
void store_add_stack(struct sample_store *store, const struct raw_stack *stack);
/* For walks on the store's own thread. */
struct record_sink store_sink(struct sample_store *store);
void store_add_count(struct sample_store *store, const struct count_key *key,
		     const struct amount *amount);

/*
 * Turns a context that is a time into one that stands for labels, or 0, and says until what time
 * that holds. False if it is too early to say.
 */
typedef bool settle_function(void *data, const struct raw_thread *thread, u64 *context, u64 *until);
/* A count that was added with a context is not taken until this has settled it. */
void store_settle(struct sample_store *store, settle_function *settle, void *data);

/* The counts that are added from now on hold no sample from before this monotonic time. */
void store_begin_interval(struct sample_store *store, gint64 time);

/* Those of the processes whose stacks have had generated code in them. */
struct jit_names *store_jit_names(struct sample_store *store);
const struct raw_symbol *store_find_symbol(struct sample_store *store, u64 id);
/* What a count with this key would be, less its amount and range. Its stack is NULL if it has not
 * arrived. */
struct raw_sample store_resolve(struct sample_store *store, const struct count_key *key);
/* Removes the counts whose stacks have arrived, and gives them as struct raw_sample. */
GArray *store_take_counts(struct sample_store *store);
/* Keeps a stack, its names and one more symbol for another generation, if it has them. */
void store_hold(struct sample_store *store, u64 stack_id, u64 symbol_id);
/* The ids of the files that its stacks have frames in, as a set. */
GHashTable *store_files(const struct sample_store *store);
/*
 * Ends a generation, and frees what was neither added nor looked up in the last three. The kernel
 * must have been told, at the end of each, to send everything again.
 */
void store_forget(struct sample_store *store);
/* The same for stacks alone. Symbols have to last until the late samples that have them arrive. */
void store_forget_stacks(struct sample_store *store);
/* When no more counts will come. */
void store_forget_all(struct sample_store *store);
/* It has many new stacks, which would take less room in a profile, and lose nothing by it. */
bool store_is_crowded(const struct sample_store *store);

typedef struct sample_store SampleStore;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleStore, sample_store_free)
