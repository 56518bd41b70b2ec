/* Names come from targets, and must stay text wherever they are shown. */
#pragma once

/*
 * The text with control characters, bidirectional and invisible ones too, written as \xNN, \uNNNN
 * or \UNNNNNNNN. The caller frees the result.
 */
char *printable(const char *text);
