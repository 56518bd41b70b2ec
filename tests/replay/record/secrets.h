/* Keeps the recording machine's paths out of a replay. */
#pragma once

#include <stddef.h>

/* Writes x over each secret, and over what is left of one that was cut. Slashes stay. */
void blot_out(void *bytes, size_t size, char **secrets);
