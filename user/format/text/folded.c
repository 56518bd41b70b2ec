/* Folded stacks, as flamegraph.pl reads them: ROOT;...;LEAF VALUE. */
#include <string.h>

#include "format/format.h"
#include "format/stack_text.h"

/* The format has no escapes, so what a reader would take for syntax is replaced. */
static char *spell(const char *label)
{
	char *text = g_strdelimit(g_strdup(label), ";", ':');
	char *last_space = strrchr(text, ' ');

	/* A leaf that ends in a space and a number would be read as a second count. */
	if (last_space && last_space[1 + strspn(last_space + 1, "0123456789.")] == '\0')
		*last_space = '_';
	/* At the start of a line these would make it a comment, or be lost as indentation. */
	if (*text == ' ' || (text[0] == '#' && text[1] != '<') || g_str_has_prefix(text, "//")) {
		g_autofree char *plain = text;

		text = g_strconcat("_", plain, NULL);
	}
	return text;
}

static bool write_lines(const struct view *view, bool is_diff, FILE *out)
{
	GPtrArray *pieces = g_ptr_array_new_full(view->labels->len, g_free);

	for (guint i = 0; i < view->labels->len; i++)
		g_ptr_array_add(pieces, spell(view_label(view, i)->text));

	g_autoptr(StackText) text = stack_text_new(pieces, ';');

	for (guint i = 0; i < view->rows->len && !ferror_unlocked(out); i++) {
		const struct view_row *row = view_row(view, i);

		stack_text_write(text, &row->stack, out);
		write_number(' ', row->value, out);
		if (is_diff)
			write_number(' ', row->values[AFTER], out);
		putc_unlocked('\n', out);
	}
	return true;
}

static bool write_folded(const struct view *view, FILE *out, G_GNUC_UNUSED GError **error)
{
	return write_lines(view, false, out);
}

static bool write_two_counts(const struct diff *diff, FILE *out, G_GNUC_UNUSED GError **error)
{
	return write_lines(diff->view, true, out);
}

const struct format folded_format = {
	.name = "folded",
	.patterns = { "*.folded" },
	.write = write_folded,
	.write_diff = write_two_counts,
};
