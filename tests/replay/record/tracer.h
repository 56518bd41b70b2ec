/* Runs a program under ptrace, and holds each thread at the moment that it has written a line. */
#pragma once

#include "base/failure.h"

/* The thread stays inside its write until this returns. False, with the error set, ends it all. */
typedef bool line_function(void *context, int tid, const char *line, GError **error);

/* A shell command, with no input and only this environment. It must succeed. */
bool trace_lines(const char *command, const char *folder, char **environment, line_function *take,
		 void *context, GError **error);
