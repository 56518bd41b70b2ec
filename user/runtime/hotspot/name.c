/* Spells a frame as a Java stack trace does, less what changes from run to run. */
#include <string.h>

#include "format/hprof/java_names.h"
#include "runtime/hotspot/hotspot.h"

static char *utf8_part(const struct raw_symbol *symbol, unsigned part)
{
	g_autofree char *modified = symbol_part(symbol, part);

	return java_text_to_utf8(modified);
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
	g_autofree char *shown_class = java_class_name(class_name);
	g_autofree char *method = utf8_part(symbol, HOTSPOT_METHOD);
	const char *package_end = strrchr(class_name, '/');

	out->is_internal |= is_linker(class_name, method);
	out->file = utf8_part(symbol, HOTSPOT_SOURCE);
	if (package_end && *out->file)
		out->absolute_file = g_strdup_printf("%.*s/%s", (int)(package_end - class_name),
						     class_name, out->file);
	out->name = g_strconcat(shown_class, ".", method, NULL);
}
