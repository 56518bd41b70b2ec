/* One thread's time, cut into stretches. Each has a context, and lasts until the next begins. */
#pragma once

#include <glib.h>

#include "types.h"

struct stretch {
	u64 from;
	u64 context;
};

GArray *stretches_new(void);
/* Begins one at that time, or else where the last began, which it then replaces. */
void stretches_turn(GArray *stretches, u64 at, u64 context);
/* The last; all zeros if there is none. */
struct stretch stretches_last(const GArray *stretches);
/* The context at that time, or 0, and when that ends: G_MAXUINT64 for the last. */
u64 stretches_find(const GArray *stretches, u64 at, u64 *until);
/* Changes the context of the one that begins at that time, if it has the old one. */
void stretches_replace(GArray *stretches, u64 from, u64 old, u64 context);
/* Drops those that had ended by then. */
void stretches_forget(GArray *stretches, u64 before);
