#include "runtime/python/python.h"

static bool find_exported(struct elf_file *file, const char *name, struct python_global *global,
			  GError **error)
{
	const struct elf_relocation *entry = elf_file_got_entry(file, name);
	const struct elf_symbol *symbol = elf_file_symbol(file, name);

	if (!symbol)
		return failed(error, "it does not export %s", name);
	*global = (struct python_global){ entry ? entry->address : symbol->address, entry != NULL };
	return true;
}

static bool examine(struct runtime_image *image, struct elf_file *file,
		    G_GNUC_UNUSED struct elf_file *debug_file, GError **error)
{
	struct python_layout *layout = (struct python_layout *)image->raw.layout;

	return python_read_layout(image, file, error) &&
	       find_exported(file, "_PyRuntime", &layout->runtime, error) &&
	       find_exported(file, "PyCode_Type", &layout->code_type, error) &&
	       python_find_functions(image, file, error);
}

const struct runtime python_runtime = {
	.name = "python",
	.kind = RUNTIME_PYTHON,
	.signature = "PyEval_EvalFrameEx",
	.library_folders = "/(site|dist)-packages/|/lib(64)?/python3\\.[0-9]+t?/",
	.entry_calls_itself = true,
	.examine = examine,
	.check = python_check,
	.name_frame = python_name_frame,
};
