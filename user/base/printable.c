#include "base/printable.h"

#include <glib.h>

/* These reorder or hide the text around them. Ordinary words and emoji need the two joiners. */
static gboolean is_layout_control(gunichar c, GUnicodeType type)
{
	enum {
		NON_JOINER = 0x200c,
		JOINER = 0x200d
	};

	return type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR ||
	       (type == G_UNICODE_FORMAT && c != NON_JOINER && c != JOINER);
}

char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *out = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		GUnicodeType type = g_unichar_type(c);

		if (type == G_UNICODE_CONTROL)
			g_string_append_printf(out, "\\x%02x", c);
		else if (is_layout_control(c, type))
			g_string_append_printf(out, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
		else
			g_string_append_unichar(out, c);
	}
	return g_string_free(out, FALSE);
}
