/* Turns stored stacks into a profile: ordered, named, and marked where they are incomplete. */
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
};

/* Adds the marks that a count's leaf stands for, outermost first, as strings for g_free. */
typedef void name_leaf_function(struct sample_store *store, u64 leaf, GPtrArray *marks);

/* Changes the frame ids, root first, of a stack whose count has a leaf, before any marks are added.
 */
typedef void shape_stack_function(struct sample_store *store, u64 leaf, struct profile *profile,
				  GArray *ids);

/* name_leaf may be NULL if no count has a leaf. */
struct symbolizer *symbolizer_new(struct catalog *catalog, struct sample_store *store,
				  name_leaf_function *name_leaf);
void symbolizer_shape_with(struct symbolizer *symbolizer, shape_stack_function *shape_stack);
void symbolizer_free(struct symbolizer *symbolizer);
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
