/* Folded stacks, as flamegraph.pl reads them: ROOT;...;LEAF VALUE. */
#include <inttypes.h>
#include <string.h>

#include "format/format.h"

/* The format has no escapes, so what a reader would take for syntax is replaced. */
static char *spell(const char *label)
{
	char *text = g_strdelimit(g_strdup(label), ";", ':');
	char *last_space = strrchr(text, ' ');

	/* A leaf that ends in a space and a number would be read as a second count. */
	if (last_space && last_space[1 + strspn(last_space + 1, "0123456789.")] == '\0')
		*last_space = '_';
	return text;
}

static bool write_folded(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new_full(view->labels->len, g_free);

	for (guint i = 0; i < view->labels->len; i++)
		g_ptr_array_add(texts, spell(view_label(view, i)->text));
	for (guint i = 0; i < view->rows->len; i++) {
		const struct view_row *row = view_row(view, i);

		for (uint32_t at = 0; at < row->stack.depth; at++) {
			if (at)
				fputc(';', out);
			fputs(texts->pdata[row->stack.frames[at]], out);
		}
		fprintf(out, " %" PRId64 "\n", row->value);
	}
	return true;
}

const struct format folded_format = {
	.name = "folded",
	.patterns = { "*.folded" },
	.write = write_folded,
};
