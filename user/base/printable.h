/* Names come from targets, and must stay text wherever they are shown. */
#pragma once

#include <glib.h>

/*
 * The text with control characters, bidirectional and invisible ones too, written as \xNN, \uNNNN
 * or \UNNNNNNNN. The caller frees the result.
 */
char *printable(const char *text);

/* In a terminal's columns. */
static inline int character_width(gunichar c)
{
	return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}
