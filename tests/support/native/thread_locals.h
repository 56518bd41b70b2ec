/* The walkers' lookups of thread-local variables and keys, against a C library's own. */
#pragma once

#include "code.h"

/* Both are builds of tests/programs/thread_locals.c. The library's code must use that model. */
void assert_thread_locals(const char *program, const char *library, enum tls_model model);
