#include "runtime/runtime.h"

#include "runtime/host_program.h"

#define EXTERN_ROW(KIND, prefix, ...) extern const struct runtime prefix##_runtime;
#define ADDRESS_ROW(KIND, prefix, ...) &prefix##_runtime,

RUNTIMES(EXTERN_ROW)

const struct runtime *const runtimes[] = { RUNTIMES(ADDRESS_ROW) NULL };

const struct runtime *runtime_recognise(struct elf_file *file)
{
	const struct runtime *const *runtime = runtimes;

	while (*runtime && !elf_file_symbol(file, (*runtime)->signature))
		runtime++;
	return *runtime ?: host_program_unnamed_runtime(file);
}

static void embedded_function_clear(gpointer function)
{
	g_free(((struct embedded_function *)function)->name);
}

struct runtime_image *runtime_examine(const struct runtime *runtime, struct elf_file *file,
				      struct elf_file *debug_file, GError **error)
{
	const struct elf_symbol *signature = elf_file_symbol(file, runtime->signature);

	if (!signature) {
		(void)failed(
			error,
			"the file has no symbol %s: link it with -rdynamic, or do not strip it",
			runtime->signature);
		return NULL;
	}

	g_autoptr(RuntimeImage) image = g_new0(struct runtime_image, 1);
	u64 code = signature->address;
	u64 offset = code;

	segments_offset_of(elf_file_segments(file), code, &offset);
	image->runtime = runtime;
	image->raw.kind = runtime->kind;
	image->raw.code_displacement = code - offset;
	image->entry_functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	image->loop_functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	image->collector_functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	image->resuming_functions = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	image->host_functions = host_program_functions(runtime, debug_file ?: file);
	image->embedded_functions = g_array_new(FALSE, FALSE, sizeof(struct embedded_function));
	g_array_set_clear_func(image->embedded_functions, embedded_function_clear);
	image->builtin_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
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
	g_array_unref(image->host_functions);
	g_array_unref(image->embedded_functions);
	g_hash_table_unref(image->builtin_names);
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
	const char *text = symbol->text + symbol->parts[part].start;

	return bytes == SYMBOL_PART_BYTES ? g_strdup_printf("%.*s…", bytes, text)
					  : g_strndup(text, bytes);
}
