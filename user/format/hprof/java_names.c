#include "format/hprof/java_names.h"

#include <glib.h>
#include <string.h>

enum {
	SURROGATE_BYTES = 3
};

/* The UTF-16 surrogate that modified UTF-8 spells here, if it is of the half that begins so. */
static gunichar2 surrogate_at(const char *text, gunichar2 half)
{
	const guchar *at = (const guchar *)text;
	gunichar2 unit =
		at[0] == 0xed && at[1] && at[2] ? 0xd000 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f) : 0;

	return (unit & 0xfc00) == half ? unit : 0;
}

/* Class files spell a character beyond U+FFFF as two surrogates. */
char *java_text_to_utf8(const char *modified_utf8)
{
	GString *text = g_string_new(NULL);

	for (const char *at = modified_utf8; *at;) {
		gunichar high = surrogate_at(at, 0xd800);
		gunichar low = high ? surrogate_at(at + SURROGATE_BYTES, 0xdc00) : 0;

		if (low) {
			g_string_append_unichar(text,
						0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)));
			at += 2 * SURROGATE_BYTES;
		} else {
			g_string_append_c(text, *at++);
		}
	}
	return g_string_free(text, FALSE);
}

/*
 * A hidden class ends in +ADDRESS, or before 15 in /ADDRESS or /HASH. Up to 17 a lambda's class is
 * numbered as it is made.
 */
static void cut_serial_numbers(char *class_name)
{
	char *address = g_strrstr(class_name, "+0x");
	char *last_part = strrchr(class_name, '/');
	char *lambda = strstr(class_name, "$$Lambda$");

	if (address)
		*address = '\0';
	else if (last_part && g_ascii_isdigit(last_part[1]))
		*last_part = '\0';
	if (lambda)
		lambda[strlen("$$Lambda")] = '\0';
}

static const char *primitive_of(const char *descriptor)
{
	static const char *const primitives[] = { "Zboolean", "Cchar",  "Ffloat", "Ddouble",
						  "Bbyte",    "Sshort", "Iint",   "Jlong" };

	for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
		if (descriptor[0] == primitives[i][0] && !descriptor[1])
			return primitives[i] + 1;
	return NULL;
}

char *java_class_name(const char *internal_name)
{
	size_t dimensions = strspn(internal_name, "[");
	const char *element = internal_name + dimensions;
	const char *primitive = dimensions ? primitive_of(element) : NULL;
	g_autofree char *name =
		java_text_to_utf8(primitive ?: element + (dimensions && *element == 'L'));

	name[strcspn(name, ";")] = '\0';
	cut_serial_numbers(name);

	GString *whole = g_string_new(g_strdelimit(name, "/", '.'));

	while (dimensions--)
		g_string_append(whole, "[]");
	return g_string_free(whole, FALSE);
}
