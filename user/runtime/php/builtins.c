/*
 * The names of the interpreter's own functions, from its tables of zend_function_entry. Opcache
 * moves the names that PHP uses to shared memory, where a new worker may never touch them.
 */
#include "runtime/php/php.h"

enum {
	MAX_NAME_BYTES = 64,
};

static bool is_entry(const struct elf_relocation *name, const GArray *code)
{
	return name[1].address == name->address + PHP_ENTRY_HANDLER &&
	       name[2].address == name->address + PHP_ENTRY_ARGUMENTS &&
	       ranges_find(code, name[1].target) && !ranges_find(code, name[2].target);
}

static bool is_identifier(const char *text)
{
	return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_\\")];
}

/* An alias follows the function whose code it shares. */
static void add_entry(GHashTable *names, struct elf_file *file, const struct elf_relocation *entry)
{
	char name[MAX_NAME_BYTES] = "";
	u32 flags = PHP_ENTRY_OF_METHOD;
	u64 offset;

	elf_file_read(file, entry->address + PHP_ENTRY_FLAGS, &flags, sizeof(flags));
	if (flags & PHP_ENTRY_OF_METHOD ||
	    !segments_offset_of(elf_file_segments(file), entry[1].target, &offset) ||
	    g_hash_table_contains(names, GSIZE_TO_POINTER(offset)))
		return;
	elf_file_read(file, entry->target, name, sizeof(name) - 1);
	if (is_identifier(name))
		g_hash_table_insert(names, GSIZE_TO_POINTER(offset), g_strdup(name));
}

void php_find_builtins(struct runtime_image *image, struct elf_file *file)
{
	const GArray *relocations = elf_file_relocations(file);
	g_autoptr(GArray) code = elf_file_code_sections(file);

	for (guint i = 0; i + 2 < relocations->len; i++) {
		const struct elf_relocation *at =
			&g_array_index(relocations, struct elf_relocation, i);

		if (is_entry(at, code))
			add_entry(image->builtin_names, file, at);
	}
}
