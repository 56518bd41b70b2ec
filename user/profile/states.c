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
	for (int state = STATE_RUNNABLE; leaf && state < THREAD_STATES; state++)
		if (g_str_equal(leaf->name, state_mark(state)))
			return state;
	return STATE_RUNNING;
}
