/* What a stack's marks say: its thread's state at its end, and at its root that it is incomplete.
 */
#pragma once

#include "profile/profile.h"
#include "wait.h"

/* A class and a bracket follow. It comes just before [lock wait]. */
#define MONITOR_MARK "[monitor "

/* "[gvl wait]". NULL for a running thread, whose stack has no such mark. */
const char *state_mark(enum thread_state state);
/* The leaf may be NULL. */
enum thread_state state_of_leaf(const struct frame *leaf);

bool frame_marks_incomplete_stack(const struct frame *frame);
bool stack_has_mark(const struct profile *profile, const struct stack *stack, const char *mark);

/* Whether its event follows threads through their waits, as wall does. */
bool profile_has_states(const struct profile *profile);
/* Whether its stacks are samples of whatever was running, and not calls for something. */
bool profile_is_sampled(const struct profile *profile);
