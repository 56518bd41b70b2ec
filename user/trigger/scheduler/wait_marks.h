/* The marks that end the stack of a wait. */
#pragma once

#include "symbolize/symbolizer.h"
#include "wait.h"

/* The leaf of a count: 0 for a running thread, the symbol of a monitor or a peer, or else the
 * state. */
static inline u64 wait_leaf(u32 state, u64 subject)
{
	return (state == STATE_LOCK || state == STATE_IO) && subject ? subject : state;
}

name_leaf_function name_wait;
/* As its runtime spells it; NULL without a symbol. The caller frees it. */
char *monitor_class(const struct raw_symbol *subject);
