/* Spells a frame as Ruby 3.4 does in a backtrace. */
#include <string.h>

#include "runtime/ruby/ruby.h"

/* Not #<Class:0x...>, a constant inside one, or what set_temporary_name gave. */
static bool is_permanent(const char *class_path)
{
	return *class_path && !g_ascii_islower(*class_path) && !strpbrk(class_path, "#<> ()[]-.");
}

/* "block in total" becomes "block in Shop::Cart#total". */
static char *qualify(const char *label, const struct raw_symbol *symbol)
{
	g_autofree char *class_path = symbol_part(symbol, RUBY_CLASS_PATH);
	g_autofree char *base_label = symbol_part(symbol, RUBY_BASE_LABEL);
	const char *method = symbol->flags & RUBY_C_FUNCTION ? label : base_label;

	if (!is_permanent(class_path) || !g_str_has_suffix(label, method))
		return g_strdup(label);
	return g_strdup_printf("%.*s%s%c%s", (int)(strlen(label) - strlen(method)), label,
			       class_path, symbol->flags & RUBY_SINGLETON ? '.' : '#', method);
}

static bool passes_for_c(const struct language_name *frame, enum ruby_builtins builtins)
{
	/* Those with the c_trace attribute. */
	static const char *const replacements[] = { "Array#each", "Array#map", "Array#select",
						    "Integer#downto", NULL };

	return g_str_has_prefix(frame->file, "<internal:") &&
	       (builtins == RUBY_BUILTINS_OPAQUE || (builtins == RUBY_BUILTINS_REPLACE_C &&
						     g_strv_contains(replacements, frame->name)));
}

void ruby_name_frame(const struct runtime_image *image, const struct raw_symbol *symbol,
		     struct language_name *out)
{
	const struct ruby_layout *layout = (const struct ruby_layout *)image->raw.layout;
	g_autofree char *label = symbol_part(symbol, RUBY_LABEL);

	out->name = qualify(label, symbol);
	out->file = symbol_part(symbol, RUBY_PATH);
	out->absolute_file = symbol_part(symbol, RUBY_ABSOLUTE_PATH);
	out->needs_file =
		g_str_has_suffix(label, "<main>") || g_str_has_suffix(label, "<top (required)>");
	out->at_callers_line = symbol->flags & RUBY_C_FUNCTION;
	if (passes_for_c(out, layout->traits.builtins)) {
		out->at_callers_line = true;
		out->hides_callees = layout->traits.builtins == RUBY_BUILTINS_OPAQUE;
	}
}
