/* Spells a frame as caller does, but for the line that tells anonymous subs apart. */
#include "runtime/perl/perl.h"

/* Perl stores a name as Latin-1 whenever it fits. */
static char *name_part(const struct raw_symbol *symbol, enum perl_part part)
{
	if (symbol->flags & 1U << part)
		return symbol_part(symbol, part);

	GString *text = g_string_new(NULL);
	const u8 *bytes = (const u8 *)symbol->text + symbol->parts[part].start;

	for (u32 i = 0; i < symbol->parts[part].bytes; i++)
		g_string_append_unichar(text, bytes[i]);
	if (symbol->parts[part].bytes == SYMBOL_PART_BYTES)
		g_string_append(text, "…");
	return g_string_free(text, FALSE);
}

static char *full_name(const struct raw_symbol *symbol)
{
	g_autofree char *package = name_part(symbol, PERL_PACKAGE);
	g_autofree char *name = name_part(symbol, PERL_NAME);

	if (symbol->flags & PERL_IS_MAIN)
		return g_strdup("<main>");
	if (symbol->flags & (PERL_IS_EVAL | PERL_IS_REQUIRE))
		return g_strdup("(eval)");
	if (symbol->flags & PERL_IS_UNKNOWN)
		return g_strdup("(unknown)");
	if (symbol->flags & PERL_IS_LEXICAL)
		return g_steal_pointer(&name);
	return g_strdup_printf("%s::%s", *package ? package : "__ANON__", name);
}

void perl_name_frame(G_GNUC_UNUSED const struct runtime_image *image,
		     const struct raw_symbol *symbol, struct language_name *out)
{
	g_autofree char *name = full_name(symbol);
	bool is_anonymous = g_str_has_suffix(name, "::__ANON__");

	/* As Devel::NYTProf tells BEGIN blocks apart. */
	out->name = is_anonymous && symbol->first_line
			    ? g_strdup_printf("%s@%u", name, symbol->first_line)
			    : g_steal_pointer(&name);
	out->file = symbol_part(symbol, PERL_FILE);
	out->needs_file = symbol->flags & (PERL_IS_MAIN | PERL_IS_REQUIRE) || is_anonymous;
	out->at_callers_line = symbol->flags & PERL_IS_XS;
}
