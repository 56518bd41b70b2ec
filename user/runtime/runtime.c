#include "runtime/runtime.h"

extern const struct runtime perl_runtime;
extern const struct runtime ruby_runtime;
extern const struct runtime hotspot_runtime;
extern const struct runtime python_runtime;

static const struct runtime *const runtimes[] = {
	&perl_runtime,
	&ruby_runtime,
	&hotspot_runtime,
	&python_runtime,
};

const struct runtime *runtime_recognise(struct elf_file *file)
{
	for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
		if (elf_file_symbol(file, runtimes[i]->signature))
			return runtimes[i];
	return NULL;
}

struct runtime_image *runtime_examine(const struct runtime *runtime, struct elf_file *file,
				      struct elf_file *debug_file, GError **error)
{
	g_autoptr(RuntimeImage) image = g_new0(struct runtime_image, 1);
	u64 code = elf_file_symbol(file, runtime->signature)->address;
	u64 offset = code;

	segments_offset_of(elf_file_segments(file), code, &offset);
	image->runtime = runtime;
	image->raw.kind = runtime->kind;
	image->raw.code_displacement = code - offset;
	image->entry_functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	image->loop_functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	image->collector_functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	image->resuming_functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	if (!runtime->examine(image, file, debug_file, error))
		return NULL;
	ranges_sort(image->entry_functions);
	ranges_sort(image->loop_functions);
	ranges_sort(image->collector_functions);
	ranges_sort(image->resuming_functions);
	return g_steal_pointer(&image);
}

void runtime_image_free(struct runtime_image *image)
{
	g_array_unref(image->entry_functions);
	g_array_unref(image->loop_functions);
	g_array_unref(image->collector_functions);
	g_array_unref(image->resuming_functions);
	g_free(image);
}

bool runtime_find_global(struct elf_file *file, const char *name, struct global_variable *global,
			 GError **error)
{
	const struct elf_relocation *entry = elf_file_got_entry(file, name);
	const struct elf_symbol *symbol = elf_file_symbol(file, name);

	if (!symbol)
		return failed(error, "it does not export %s", name);
	*global =
		(struct global_variable){ entry ? entry->address : symbol->address, entry != NULL };
	return true;
}

char *symbol_part(const struct raw_symbol *symbol, unsigned part)
{
	u16 bytes = symbol->parts[part].bytes;

	return g_strdup_printf("%.*s%s", bytes, symbol->text + symbol->parts[part].start,
			       bytes == SYMBOL_PART_BYTES ? "…" : "");
}
