#include "profile/states.h"

const char *state_mark(enum thread_state state)
{
	static const char *const marks[THREAD_STATES] = {
		[STATE_RUNNABLE] = "[runnable]", [STATE_SLEEP] = "[sleep]",  [STATE_IO] = "[io]",
		[STATE_LOCK] = "[lock wait]",    [STATE_GVL] = "[gvl wait]",
	};

	return marks[state];
}

enum thread_state state_of_leaf(const struct frame *leaf)
{
	for (int state = STATE_RUNNABLE; leaf && *leaf->name == '[' && state < THREAD_STATES;
	     state++)
		if (g_str_equal(leaf->name, state_mark(state)))
			return state;
	return STATE_RUNNING;
}

bool frame_marks_incomplete_stack(const struct frame *frame)
{
	return frame->kind == FRAME_MARK && (g_str_equal(frame->name, "[truncated]") ||
					     g_str_has_prefix(frame->name, "[unwind failed"));
}

bool stack_has_mark(const struct profile *profile, const struct stack *stack, const char *mark)
{
	for (uint32_t i = 0; i < stack->depth; i++)
		if (g_str_equal(profile_frame(profile, stack->frames[i])->name, mark))
			return true;
	return false;
}

bool profile_has_states(const struct profile *profile)
{
	return profile_find_value(profile, "waits") >= 0;
}

bool profile_is_sampled(const struct profile *profile)
{
	return profile->period_ns || profile_find_value(profile, "events") >= 0 ||
	       g_strv_contains((const char *[]){ "cpu", "folded", NULL }, profile->event);
}
