#include "runtime/php/php.h"

#include "profile/languages.h"

#define LIBRARY_FOLDERS "/vendor/|/share/(?:php|pear)/"
#define CLOSURE "{closure"

/* As debug_backtrace has it. The name of an anonymous class ends at its null byte. */
static void name_frame(const struct runtime_image *image, const struct raw_symbol *symbol,
		       struct language_name *out)
{
	if (symbol->flags & PHP_NAME_IS_UNREAD) {
		out->name = g_strdup(g_hash_table_lookup(image->builtin_names,
							 GUINT_TO_POINTER(symbol->native_offset)));
		out->at_callers_line = true;
		return;
	}

	g_autofree char *name = symbol_part(symbol, PHP_NAME);
	g_autofree char *klass = symbol_part(symbol, PHP_CLASS);
	/* Before 8.4 a closure's name begins with its namespace, which a class has given already.
	 */
	const char *closure = strstr(name, CLOSURE);

	out->name = *klass ? g_strconcat(klass, "::", closure ?: name, NULL)
			   : g_strdup(*name ? name : "{main}");
	out->file = symbol_part(symbol, PHP_FILE);
	out->needs_file = !*name || g_str_has_suffix(name, CLOSURE "}");
	out->at_callers_line = !*out->file;
}

const struct runtime php_runtime = {
	.name = php_name,
	.title = "PHP",
	.kind = RUNTIME_PHP,
	.signature = "zend_execute",
	.library_folders = LIBRARY_FOLDERS,
	.entry_calls_itself = true,
	.probes = &php_probes,
	.examine = php_examine,
	.check = php_check,
	.name_frame = name_frame,
};

const struct conventions php_conventions = {
	.libraries =
		(const char *const[]){
			"^.*/vendor/(composer(?=/[^/]+$)|[^/]+/[^/]+)",
			"^.*/share/(?:php|pear)/([^/.]+)",
			"/(wp-includes|wp-admin)/",
			NULL,
		},
	.has_builtins = true,
	.serials = "(?<=ComposerAutoloaderInit|ComposerStaticInit)[0-9a-f]{32}",
};
