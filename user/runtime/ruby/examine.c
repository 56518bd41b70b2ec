/* From a file that holds Ruby to its layout. */
#include <stdio.h>

#include "runtime/ruby/ruby.h"

bool ruby_read_version(struct elf_file *file, char text[32], unsigned *version, GError **error)
{
	const struct elf_symbol *symbol = elf_file_symbol(file, "ruby_version");
	unsigned major, minor, patch;

	memset(text, 0, 32);
	if (!symbol || !elf_file_read(file, symbol->address, text, MIN(symbol->size, 31)) ||
	    sscanf(text, "%2u.%2u.%2u", &major, &minor, &patch) != 3)
		return failed(error, "it does not give a Ruby version");
	*version = 100 * (100 * major + minor) + patch;
	if (!ruby_traits_for(*version))
		return failed(error, "version %s is older than 3.1", text);
	return true;
}

bool ruby_is_for_musl(struct elf_file *file)
{
	const struct elf_symbol *symbol = elf_file_symbol(file, "ruby_platform");
	char platform[64] = "";

	if (symbol)
		elf_file_read(file, symbol->address, platform, sizeof(platform) - 1);
	return strstr(platform, "-musl");
}

static bool find_offsets(const struct runtime_image *image, struct ruby_layout *layout,
			 struct elf_file *file, const struct elf_file *debug_file, unsigned version,
			 GError **error)
{
	g_autoptr(GError) cause = NULL;
	const struct ruby_offsets *row = ruby_offsets_for(version);

	if (ruby_offsets_from_dwarf(debug_file ?: file, &layout->traits, &layout->at, &cause))
		return true;
	if (!row)
		return failed(error, "version %s is not known, and %s: install its debug symbols",
			      image->version, cause->message);
	layout->at = *row;
	ruby_resize_mutexes(&layout->at, (s32)layout->traits.mutex_growth);
	if (ruby_is_for_musl(file))
		ruby_adapt_to_musl(&layout->at, version);
	return true;
}

static bool find_exported(struct elf_file *file, const char *name, struct ruby_global *global,
			  GError **error)
{
	const struct elf_relocation *entry = elf_file_got_entry(file, name);
	const struct elf_symbol *symbol = elf_file_symbol(file, name);

	if (!symbol)
		return failed(error, "it does not export %s", name);
	*global = (struct ruby_global){ entry ? entry->address : symbol->address, entry != NULL };
	return true;
}

bool ruby_examine(struct runtime_image *image, struct elf_file *file, struct elf_file *debug_file,
		  GError **error)
{
	struct ruby_layout *layout = (struct ruby_layout *)image->raw.layout;
	unsigned version;

	if (!ruby_read_version(file, image->version, &version, error))
		return false;
	layout->traits = *ruby_traits_for(version);
	layout->traits.mutex_growth = ruby_mutex_growth(ruby_is_for_musl(file));
	return find_offsets(image, layout, file, debug_file, version, error) &&
	       find_exported(file, "rb_cObject", &layout->object_class, error) &&
	       find_exported(file, "rb_cComplex", &layout->complex_class, error) &&
	       ruby_read_code(image, file, error);
}
