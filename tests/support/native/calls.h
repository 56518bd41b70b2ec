/* The calls that a traced thread has made and not returned from, as its instructions show them. */
#pragma once

#include <glib.h>

#include "arch.h"

struct calls {
	int tid;
	struct registers registers;
	/* The struct open_call of each, the oldest first. */
	GArray *open;
	bool has_left_handler;
};

struct open_call {
	u64 return_address;
	/* A signal stopped the caller there. */
	bool is_interrupted;
};

/* The thread is stopped. */
struct calls calls_begin(int tid);
/* Lets it run one instruction, or enter a signal handler. False at a breakpoint. */
bool calls_step(struct calls *calls);
/* Lets it run at full speed until the last of the open calls has returned. */
void calls_finish(struct calls *calls);
/* Stops another thread for good, at a moment when it sleeps for a fixed time. */
void hold_sleeping_thread(int tid);
