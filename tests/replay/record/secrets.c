#include "replay/record/secrets.h"

#include <glib.h>
#include <string.h>

enum {
	/* A shorter remnant says little, and may be part of a frame's name. */
	REMNANT_BYTES = 8,
};

static void blot_remnant(char *bytes, const char *original, size_t size, const char *remnant,
			 size_t length)
{
	for (const char *at = original; (at = memmem(at, original + size - at, remnant, length));
	     at++)
		for (size_t i = 0; i < length; i++)
			bytes[at - original + i] = at[i] == '/' ? '/' : 'x';
}

void blot_out(void *bytes, size_t size, char **secrets)
{
	g_autofree char *original = g_memdup2(bytes, size);

	for (; size && *secrets; secrets++) {
		size_t length = MIN(strlen(*secrets), REMNANT_BYTES);

		for (const char *remnant = *secrets; length && strlen(remnant) >= length; remnant++)
			blot_remnant(bytes, original, size, remnant, length);
	}
}
