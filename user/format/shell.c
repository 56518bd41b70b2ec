#include "format/shell.h"

#include <string.h>

#include "base/printable.h"

char *shell_word(const char *text)
{
	g_autofree char *shown = printable(text);

	return *shown && !shown[strspn(shown, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_")]
		       ? g_strdup(shown)
		       : g_shell_quote(shown);
}

/* A dot stands for itself well enough, and for any character that cannot be printed. */
char *shell_pattern(const char *name)
{
	g_autoptr(GString) pattern = g_string_new("^");

	for (const char *at = name; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (c < 0x80 && strchr("\\^$|?*+()[]{}", (int)c))
			g_string_append_c(pattern, '\\');
		g_string_append_unichar(pattern, g_unichar_isprint(c) ? c : '.');
	}
	return shell_word(g_string_append_c(pattern, '$')->str);
}
