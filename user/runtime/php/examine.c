/* From a file that holds PHP to its layout. All that it needs is exported. */
#include "elf/functions.h"
#include "elf/machine_code.h"
#include "runtime/php/php.h"

enum {
	/* What is looked for in a function's code lies within this. */
	SEARCHED_BYTES = 2048,
};

/* user/runtime/php/layout.sh prints a row. */
static const struct {
	const char *series;
	struct php_offsets offsets;
} rows[] = {
#include "runtime/php/offsets.inc"
};

static struct address_range function_range(struct elf_file *file, const char *name)
{
	const struct elf_symbol *symbol = elf_file_symbol(file, name);

	return symbol ? (struct address_range){ symbol->address, symbol->address + symbol->size }
		      : (struct address_range){ 0 };
}

static struct address_range beginning(struct address_range range)
{
	return (struct address_range){ range.start, MIN(range.end, range.start + SEARCHED_BYTES) };
}

static struct php_code as_code(struct address_range range)
{
	return (struct php_code){ range.start, range.end - range.start };
}

/* No variable has it, but phpinfo begins with it. */
static bool read_version(struct runtime_image *image, struct elf_file *file, GError **error)
{
	g_autoptr(GArray) references =
		code_references(file, beginning(function_range(file, "php_print_info")));

	for (guint i = 0; i < references->len; i++) {
		const struct code_reference *text =
			&g_array_index(references, struct code_reference, i);
		char version[sizeof(image->version)] = "";

		if (text->kind == REFERENCE_DATA || text->kind == REFERENCE_NUMBER)
			elf_file_read(file, text->address, version, sizeof(version) - 1);
		if (g_regex_match_simple("^[0-9]+\\.[0-9]+\\.[0-9][!-~]*$", version, G_REGEX_RAW,
					 0))
			return g_strlcpy(image->version, version, sizeof(image->version));
	}
	return failed(error, "it does not give a PHP version");
}

static bool find_offsets(const char *version, struct php_offsets *offsets, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		if (g_str_has_prefix(version, rows[i].series)) {
			*offsets = rows[i].offsets;
			return true;
		}
	}
	return failed(error, "version %s is not known: those from %sx to %sx are", version,
		      rows[G_N_ELEMENTS(rows) - 1].series, rows[0].series);
}

static bool find_variables(struct elf_file *file, struct php_layout *layout, GError **error)
{
	if (elf_file_symbol(file, "executor_globals_offset"))
		return failed(error,
			      "it is built for threads (ZTS), and only builds without are read");
	return runtime_find_global(file, "executor_globals", &layout->executor, error) &&
	       runtime_find_global(file, "compiler_globals", &layout->compiler, error) &&
	       runtime_find_global(file, "sapi_globals", &layout->server, error) &&
	       (!layout->at.frameless_ops ||
		(runtime_find_global(file, "zend_flf_functions", &layout->frameless_functions,
				     error) &&
		 runtime_find_global(file, "zend_flf_handlers", &layout->frameless_handlers,
				     error)));
}

/* Adds the function, and gives its cold part, which it adds too. */
static struct address_range add_with_cold_part(struct elf_file *file, const GArray *functions,
					       const struct address_range *body, GArray *parts)
{
	g_autoptr(GArray) references = code_references(file, beginning(*body));
	struct address_range cold = functions_cold_part(functions, body, references);

	g_array_append_vals(parts, body, 1);
	if (cold.end)
		g_array_append_val(parts, cold);
	return cold;
}

static bool find_functions(struct runtime_image *image, struct elf_file *file, GError **error)
{
	struct php_layout *layout = (struct php_layout *)image->raw.layout;
	g_autoptr(GArray) functions = functions_read(file);
	const struct address_range *loop =
		ranges_find(functions, function_range(file, "execute_ex").start);
	const struct address_range *collector =
		ranges_find(functions, function_range(file, "zend_gc_collect_cycles").start);

	if (!loop || !collector)
		return failed(error, "its unwind information does not cover the interpreter");

	g_autoptr(GArray) calls = code_pointer_calls(file, beginning(*loop));

	layout->loop = as_code(*loop);
	layout->cold_loop =
		as_code(add_with_cold_part(file, functions, loop, image->entry_functions));
	if (calls->len)
		layout->in_loop = g_array_index(calls, struct pointer_call, 0).return_address;
	layout->fiber_start = as_code(function_range(file, "make_fcontext"));
	layout->fiber_switch = as_code(function_range(file, "zend_fiber_switch_context"));
	add_with_cold_part(file, functions, collector, image->collector_functions);
	return true;
}

bool php_examine(struct runtime_image *image, struct elf_file *file,
		 G_GNUC_UNUSED struct elf_file *debug_file, GError **error)
{
	struct php_layout *layout = (struct php_layout *)image->raw.layout;

	php_find_builtins(image, file);
	return read_version(image, file, error) &&
	       find_offsets(image->version, &layout->at, error) &&
	       find_variables(file, layout, error) && find_functions(image, file, error);
}
