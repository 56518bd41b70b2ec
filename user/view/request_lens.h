/* The part of a lens that knows requests: each thread's endpoint, and which threads are picked. */
#pragma once

#include "view/view.h"

struct request_lens;

/* The lens renames the endpoints, and owns their texts. */
struct request_lens *request_lens_new(const struct profile *profile,
				      const struct view_options *options, struct lens *lens);
void request_lens_free(struct request_lens *self);

/* As lens_endpoint, lens_picks_thread and lens_slowest. */
const char *request_lens_endpoint(const struct request_lens *self, uint32_t thread);
bool request_lens_picks(const struct request_lens *self, uint32_t thread);
GPtrArray *request_lens_slowest(const struct request_lens *self, guint count);

/* The frames that say what a thread served, as struct frame, and the index of a thread's. */
const GPtrArray *request_lens_frames(const struct request_lens *self);
uint32_t request_lens_frame_of(const struct request_lens *self, uint32_t thread);
