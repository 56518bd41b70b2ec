/* Tries a layout on things that are the same in every PHP process, between requests too. */
#include "runtime/php/php.h"
#include "walk/php/php.h"

/* The first of all functions is one of the engine's own, whose table has it under its name. */
static bool first_function_is_right(struct walk *w, GError **error)
{
	struct {
		u64 function, type, hash, key;
	} bucket;
	u64 table = php_global(w, &php_layout(w)->compiler, php_at(w)->compiler_functions);

	env_read(w, &bucket, sizeof(bucket), read_u64(w, table + PHP_TABLE_BUCKETS));
	php_state(w)->function = bucket.function;
	if (!php_load_function(w) || !php_is_internal(w) ||
	    php_field(w, PHP_FUNCTION_NAME) != bucket.key)
		return failed(error, "its table of functions does not begin with an internal one");
	if (!mapping_contains(&w->runtime.mapping, php_field(w, php_at(w)->function_handler)))
		return failed(error, "its first function is not the interpreter's own");
	return true;
}

static bool is_running(struct walk *w)
{
	return php_global(w, &php_layout(w)->executor, php_at(w)->executor_frame);
}

enum check_result php_check(G_GNUC_UNUSED const struct runtime_image *image, struct walk *w,
			    GError **error)
{
	bool was_running = is_running(w);

	if (first_function_is_right(w, error))
		return CHECK_PASSED;
	return was_running && is_running(w) ? CHECK_FAILED : CHECK_NOT_YET;
}
