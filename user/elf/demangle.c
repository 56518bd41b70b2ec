#include <libiberty/demangle.h>
#include <string.h>

#include "elf/symbols.h"

enum {
	/* Rust's legacy names end in 17h, a hash of so many digits, and E. */
	RUST_HASH_DIGITS = 16
};

static bool is_legacy_rust(const char *name)
{
	for (const char *at = name; (at = strstr(at, "17h")); at++)
		if (strspn(at + 3, "0123456789abcdef") == RUST_HASH_DIGITS &&
		    at[3 + RUST_HASH_DIGITS] == 'E')
			return g_str_has_prefix(name, "_ZN");
	return false;
}

/* $uXX$, with any number of digits. Gives the bytes that it took, or 0. */
static size_t append_code_point(GString *out, const char *text)
{
	size_t digits = g_str_has_prefix(text, "$u") ? strspn(text + 2, "0123456789abcdef") : 0;

	if (!digits || digits > 6 || text[2 + digits] != '$')
		return 0;

	gunichar letter = g_ascii_strtoull(text + 2, NULL, 16);

	if (!g_unichar_validate(letter) || g_unichar_iscntrl(letter))
		return 0;
	g_string_append_unichar(out, letter);
	return digits + 3;
}

static size_t append_unescaped(GString *out, const char *text)
{
	static const char *const escapes[][2] = {
		{ "..", "::" },  { "$SP$", "@" }, { "$BP$", "*" }, { "$RF$", "&" }, { "$LT$", "<" },
		{ "$GT$", ">" }, { "$LP$", "(" }, { "$RP$", ")" }, { "$C$", "," },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++) {
		if (g_str_has_prefix(text, escapes[i][0])) {
			g_string_append(out, escapes[i][1]);
			return strlen(escapes[i][0]);
		}
	}
	return append_code_point(out, text);
}

/* libiberty stops at the first letter outside ASCII, and leaves the rest of that part as it is. */
static char *finish_rust(const char *text)
{
	GString *out = g_string_new(NULL);

	while (*text) {
		size_t taken = append_unescaped(out, text);

		if (!taken)
			g_string_append_c(out, *text);
		text += taken ?: 1;
	}
	return g_string_free(out, FALSE);
}

char *demangle(const char *name)
{
	g_autofree char *plain = cplus_demangle(name, DMGL_AUTO);

	if (plain && strchr(plain, '$') && is_legacy_rust(name))
		return finish_rust(plain);
	return g_steal_pointer(&plain) ?: g_strdup(name);
}
