/* The commands that a format suggests, which the reader must be able to paste into a shell. */
#pragma once

#include <glib.h>

/* The text as one word, quoted only if it needs to be. The caller frees the result. */
char *shell_word(const char *text);
/* As a word, a pattern that matches this function's name. The caller frees the result. */
char *shell_pattern(const char *name);
