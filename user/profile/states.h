/* The state of a thread, as the mark at the end of its stack gives it. */
#pragma once

#include "profile/profile.h"
#include "wait.h"

/* A class and a bracket follow. It comes just before [lock wait]. */
#define MONITOR_MARK "[monitor "

/* "[gvl wait]". NULL for a running thread, whose stack has no such mark. */
const char *state_mark(enum thread_state state);
/* The leaf may be NULL. */
enum thread_state state_of_leaf(const struct frame *leaf);
