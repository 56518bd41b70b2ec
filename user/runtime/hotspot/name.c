/* Spells a frame as a Java stack trace does, less what changes from run to run. */
#include <string.h>

#include "runtime/hotspot/hotspot.h"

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
static char *utf8_part(const struct raw_symbol *symbol, unsigned part)
{
	g_autofree char *modified = symbol_part(symbol, part);
	GString *text = g_string_new(NULL);

	for (const char *at = modified; *at;) {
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

/* A hidden class ends in +ADDRESS, and up to 17 a lambda's class is numbered as it is made. */
static void cut_serial_numbers(char *class_name)
{
	char *address = g_strrstr(class_name, "+0x");
	char *lambda = strstr(class_name, "$$Lambda$");

	if (address)
		*address = '\0';
	if (lambda)
		lambda[strlen("$$Lambda")] = '\0';
}

/* The JVM makes these methods up as jumps between method handles, and no trace of its own has them.
 */
static bool is_linker(const char *class_name, const char *method)
{
	return g_str_equal(class_name, "java/lang/invoke/MethodHandle") &&
	       (g_str_has_prefix(method, "linkTo") || g_str_equal(method, "invokeBasic"));
}

void hotspot_name_frame(G_GNUC_UNUSED const struct runtime_image *image,
			const struct raw_symbol *symbol, struct language_name *out)
{
	out->is_internal = symbol->flags & (HOTSPOT_HIDDEN | HOTSPOT_STUB);
	if (symbol->flags & HOTSPOT_STUB) {
		out->name = symbol_part(symbol, HOTSPOT_METHOD);
		return;
	}

	g_autofree char *class_name = utf8_part(symbol, HOTSPOT_CLASS);
	g_autofree char *method = utf8_part(symbol, HOTSPOT_METHOD);
	const char *package_end = strrchr(class_name, '/');

	out->is_internal |= is_linker(class_name, method);
	out->file = utf8_part(symbol, HOTSPOT_SOURCE);
	if (package_end && *out->file)
		out->absolute_file = g_strdup_printf("%.*s/%s", (int)(package_end - class_name),
						     class_name, out->file);
	cut_serial_numbers(class_name);
	out->name = g_strconcat(g_strdelimit(class_name, "/", '.'), ".", method, NULL);
}
