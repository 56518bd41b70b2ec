/* Numbers in seven bits a byte, lowest first, as protocol buffers have them. */
#pragma once

#include <stdint.h>

enum {
	MAX_VARINT_BYTES = 10
};

/* Returns the end of what it wrote. */
static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}
