/* wholestack top in a terminal of the test's own. */
#pragma once

#include "support/run.h"

/* Starts top with these arguments. When it ends, the screen shows "status N". */
void open_terminal(const char *arguments);
/* The same, with this command line in place of the program under test. */
void open_terminal_with(const char *program, const char *arguments);

/* Presses the keys, and waits for a screen that matches. */
const char *press(const char *keys, const char *pattern);

/* Runs a command of tmux on that terminal, and gives its output. */
const char *tmux(const char *command);
