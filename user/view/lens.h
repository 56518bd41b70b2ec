/*
 * What a view's options make of one stack: whether it is kept, which of its frames show, and under
 * which names. A lens borrows its profile and its options, and works things out as it is asked.
 */
#pragma once

#include "profile/programs.h"
#include "view/view.h"

/* Why a stack is left out. */
enum lens_verdict {
	LENS_KEPT,
	LENS_OUT_OF_FOCUS,
	LENS_IGNORED,
};

struct lens *lens_new(const struct profile *profile, const struct view_options *options);
void lens_free(struct lens *lens);

/* Its frames are the profile's, under the same ids, and after them [no own code] and those of
 * requests. */
uint32_t lens_frame_count(const struct lens *lens);
/* Renamed. As in a profile, equal names have one address. */
const struct frame *lens_frame(struct lens *lens, uint32_t id);
const char *lens_frame_text(struct lens *lens, uint32_t id);
/* NULL where the view has no such frame. */
const char *lens_process_text(struct lens *lens, uint32_t thread);
const char *lens_thread_text(struct lens *lens, uint32_t thread);
/* The name of a process or a thread, after the renamings. */
const char *lens_renamed(struct lens *lens, const char *name);
const struct programs *lens_programs(struct lens *lens);

/* The name of the request that the thread served, after the renamings; or NULL. */
const char *lens_endpoint(const struct lens *lens, uint32_t thread);
/* False if the options' choice of requests leaves all its stacks out. */
bool lens_picks_thread(const struct lens *lens, uint32_t thread);
/* Of the requests that it picks, up to so many that have an id, as const struct served_request. */
GPtrArray *lens_slowest(const struct lens *lens, guint count);

/* Sets ids to the frames that show, root first, but for the cut to a depth. */
enum lens_verdict lens_select(struct lens *lens, uint32_t thread, const struct stack *stack,
			      GArray *ids);
/* Cuts them to the options' depth, from the leaf. The marks at the root stay. */
void lens_keep_leaves(struct lens *lens, GArray *ids);
/* Whether the stack is kept, for a caller that needs no frames. */
bool lens_keeps(struct lens *lens, uint32_t thread, const struct stack *stack);

typedef struct lens Lens;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lens, lens_free)
