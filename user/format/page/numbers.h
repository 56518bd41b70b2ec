/* Long lists of numbers, as varints in base64. model/varints.js reads them. */
#pragma once

#include <stdio.h>

#include "format/varint.h"

enum {
	NUMBERS_BUFFER_BYTES = 1 << 12
};

/* Starts as zeros, but for the stream. */
struct numbers {
	FILE *out;
	size_t size;
	uint8_t bytes[NUMBERS_BUFFER_BYTES];
	/* The encoder's. */
	int state, saved;
};

void numbers_add(struct numbers *numbers, uint64_t value);
/* Writes what is left. */
void numbers_finish(struct numbers *numbers);
