/* What Perl knows at its probes. The thread has just been walked. */
#pragma once

#include "walk/walk.h"

/* Whether the op that is to run next is the first of the thread's newest sub. */
int perl_starts_sub(struct walk *w, u64 next_op);
/* The symbol of an XS sub, or 0. */
u64 perl_xs_symbol(struct walk *w, u64 sub);
