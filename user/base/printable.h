/* Names come from targets, and must stay text wherever they are shown. */
#pragma once

/* The text with control characters written as \xNN or \uNNNN. The caller frees the result. */
char *printable(const char *text);
