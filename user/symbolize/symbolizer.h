/*
 * Turns stored stacks into a profile: ordered, named, and marked where they are incomplete. It
 * serves the thread of its store.
 */
#pragma once

#include "profile/profile.h"
#include "stack/catalog.h"
#include "stack/sample_store.h"

struct symbolizer;

/* In samples, but for the two counts of frames, which are weighted by samples. */
struct tally {
	u64 samples;
	u64 whole;
	u64 truncated;
	u64 unwind_failed;
	u64 unnamed;
	u64 language_frames;
	u64 unnamed_frames;
	/* Of the unnamed, those with native or generated code that is [unknown]. */
	u64 unknown;
	u64 ends[WALK_ENDS];
	/* Of those that ended for want of unwind information, the ones that did so in generated
	 * code. */
	u64 ends_in_generated_code;
	/* Of the event's first value: all, and that whose stack is [not sampled]. */
	u64 value, value_not_sampled;
};

/*
 * Changes the frame ids, root first, of a stack whose count has a leaf. The symbol is the one with
 * the leaf for its id, or NULL.
 */
typedef void name_leaf_function(u64 leaf, const struct raw_symbol *symbol, struct profile *profile,
				GArray *ids);

/* For those functions. The text is the mark's, with its brackets. */
void append_mark(struct profile *profile, GArray *ids, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds the labels that a settled context stands for. */
typedef void label_context_function(void *data, u64 context, GString *labels);

/* The runtime's name for the thread may be NULL. */
uint32_t add_raw_thread(struct profile *profile, const struct raw_thread *raw,
			const struct raw_symbol *runtime_name, const char *labels);

struct symbolizer_options {
	struct catalog *catalog;
	struct sample_store *store;
	/* May be NULL if no count has a leaf. */
	name_leaf_function *name_leaf;
	/* May be NULL if none has a context. */
	label_context_function *label_context;
	void *label_data;
};

struct symbolizer *symbolizer_new(const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/* A profile that it fills faster than any other. See storage.h. */
struct profile *symbolizer_new_profile(struct symbolizer *symbolizer, const char *event,
				       const struct value_type *types, unsigned count);

/* For each new stack: reads what will be needed of its files. */
void symbolizer_prepare(struct symbolizer *symbolizer, const struct raw_stack *stack);
/* The catalog is about to free this file. */
void symbolizer_forget_file(struct symbolizer *symbolizer, const struct code_file *file);

/* Moves the store's counts to the profile, and adds them to the tally. */
void symbolizer_fill(struct symbolizer *symbolizer, struct profile *profile, bool lines,
		     struct tally *tally);

/* The thread and stack that a count would have in the profile that was filled last. */
struct sample symbolizer_place(struct symbolizer *symbolizer, struct profile *profile,
			       const struct raw_sample *count);

typedef struct symbolizer Symbolizer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)
