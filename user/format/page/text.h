/* Text in the page's data. */
#pragma once

#include <glib.h>

#include "base/printable.h"
#include "format/json.h"

/* Writes `before` as it is, and then the text as a JSON string with no unseen characters. */
static inline void page_write_text(const char *before, const char *text, FILE *out)
{
	g_autofree char *shown = printable(text);

	fputs(before, out);
	json_write_string(shown, out);
}
