#include "format/page/numbers.h"

#include <glib.h>

static void flush(struct numbers *numbers)
{
	char text[2 * NUMBERS_BUFFER_BYTES];

	fwrite(text, 1,
	       g_base64_encode_step(numbers->bytes, numbers->size, FALSE, text, &numbers->state,
				    &numbers->saved),
	       numbers->out);
	numbers->size = 0;
}

void numbers_add(struct numbers *numbers, uint64_t value)
{
	if (numbers->size + MAX_VARINT_BYTES > NUMBERS_BUFFER_BYTES)
		flush(numbers);
	numbers->size = put_varint(numbers->bytes + numbers->size, value) - numbers->bytes;
}

void numbers_finish(struct numbers *numbers)
{
	char text[8];

	flush(numbers);
	fwrite(text, 1, g_base64_encode_close(FALSE, text, &numbers->state, &numbers->saved),
	       numbers->out);
}
