/* From a file that holds Perl to its layout. */
#include "runtime/perl/perl.h"

/* user/runtime/perl/layout.sh prints a row. */
static const struct {
	unsigned minor;
	struct perl_offsets offsets;
} rows[] = {
#include "runtime/perl/offsets.inc"
};

const struct perl_offsets *perl_offsets_for(unsigned minor)
{
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		if (rows[i].minor == minor)
			return &rows[i].offsets;
	return NULL;
}

static bool read_byte(struct elf_file *file, const char *name, u8 *value)
{
	const struct elf_symbol *symbol = elf_file_symbol(file, name);

	return symbol && elf_file_read(file, symbol->address, value, 1);
}

static bool find_offsets(struct runtime_image *image, struct elf_file *file,
			 struct perl_offsets *offsets, GError **error)
{
	u8 major, minor, patch;

	if (!read_byte(file, "PL_revision", &major) || !read_byte(file, "PL_version", &minor) ||
	    !read_byte(file, "PL_subversion", &patch))
		return failed(error, "it does not give a Perl version");
	g_snprintf(image->version, sizeof(image->version), "%u.%u.%u", major, minor, patch);
	if (major != 5 || !perl_offsets_for(minor))
		return failed(error,
			      "version %s is not known: the stable ones from 5.%u to 5.%u are",
			      image->version, rows[G_N_ELEMENTS(rows) - 1].minor, rows[0].minor);
	*offsets = *perl_offsets_for(minor);
	return true;
}

static bool find_variables(struct elf_file *file, struct perl_layout *layout, GError **error)
{
	static const char *const names[PERL_VARIABLES] = {
		[PERL_OP] = "PL_op",
		[PERL_STATEMENT] = "PL_curcop",
		[PERL_STACK] = "PL_curstackinfo",
		[PERL_MAIN_STASH] = "PL_defstash",
	};

	layout->has_threads = runtime_find_global(file, "PL_thr_key", &layout->thread_key, NULL);
	layout->has_interpreters = !elf_file_symbol(file, names[PERL_STACK]);
	if (layout->has_interpreters)
		return runtime_find_global(file, "PL_curinterp", &layout->main_interpreter, error);
	for (size_t i = 0; i < PERL_VARIABLES; i++)
		if (!runtime_find_global(file, names[i], &layout->globals[i], error))
			return false;
	return true;
}

bool perl_examine(struct runtime_image *image, struct elf_file *file,
		  G_GNUC_UNUSED struct elf_file *debug_file, GError **error)
{
	struct perl_layout *layout = (struct perl_layout *)image->raw.layout;

	return find_offsets(image, file, &layout->at, error) &&
	       find_variables(file, layout, error) && perl_read_code(image, file, error);
}
