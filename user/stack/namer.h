/* Turns harvested stacks into a profile: ordered, named, and marked where they are incomplete. */
#pragma once

#include "profile/profile.h"
#include "stack/catalog.h"
#include "stack/harvest.h"

struct namer;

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
typedef void name_leaf_function(struct harvest *harvest, u64 leaf, GPtrArray *marks);

/* Changes the frame ids, root first, of a stack whose count has a leaf, before any marks are added.
 */
typedef void shape_stack_function(struct harvest *harvest, u64 leaf, struct profile *profile,
				  GArray *ids);

/* name_leaf may be NULL if no count has a leaf. */
struct namer *namer_new(struct catalog *catalog, struct harvest *harvest,
			name_leaf_function *name_leaf);
void namer_shape_with(struct namer *namer, shape_stack_function *shape_stack);
void namer_free(struct namer *namer);
/* The catalog is about to free this file. */
void namer_forget_file(struct namer *namer, const struct code_file *file);

/* Moves the harvest's counts to the profile, and adds them to the tally. */
void namer_fill(struct namer *namer, struct profile *profile, bool lines, struct tally *tally);
/* The thread and stack that a count would have in the profile that was filled last. */
struct sample namer_place(struct namer *namer, struct profile *profile,
			  const struct harvested *count);

typedef struct namer Namer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Namer, namer_free)
