/* Spells a frame by its code's qualified name, in UTF-8. */
#include <string.h>

#include "runtime/python/python.h"

enum {
	/* A byte of a file name that is not UTF-8 is kept as a lone surrogate above this. */
	ESCAPED_BYTES = 0xdc00,
	REPLACEMENT_CHARACTER = 0xfffd,
};

/* A string is an array of code points, each of 1, 2 or 4 bytes. */
static char *decode_part(const struct raw_symbol *symbol, enum python_part part)
{
	const char *data = symbol->text + symbol->parts[part].start;
	u32 bytes = symbol->parts[part].bytes;
	u32 width = CLAMP(symbol->flags >> 8 * part & 0xff, 1, sizeof(gunichar));
	GString *text = g_string_sized_new(bytes);

	for (u32 at = 0; at + width <= bytes; at += width) {
		gunichar c = 0;

		memcpy(&c, data + at, width);
		if (c >= ESCAPED_BYTES + 0x80 && c <= ESCAPED_BYTES + 0xff)
			g_string_append_c(text, (char)(c - ESCAPED_BYTES));
		else
			g_string_append_unichar(
				text, c && g_unichar_validate(c) ? c : REPLACEMENT_CHARACTER);
	}
	if (bytes == SYMBOL_PART_BYTES)
		g_string_append(text, "…");
	return g_string_free(text, FALSE);
}

void python_name_frame(G_GNUC_UNUSED const struct runtime_image *image,
		       const struct raw_symbol *symbol, struct language_name *out)
{
	out->name = decode_part(symbol, PYTHON_NAME);
	out->file = decode_part(symbol, PYTHON_FILE);
	/* <module>, and a <lambda> or <genexpr> that no function's name qualifies. */
	out->needs_file = *out->name == '<' || !*out->name;
}
