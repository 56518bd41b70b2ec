#include "runtime/python/python.h"

#include "profile/languages.h"

#define LIBRARY_FOLDERS "/(?:site|dist)-packages/|/lib(?:64)?/python3\\.[0-9]+t?/"

static bool examine(struct runtime_image *image, struct elf_file *file,
		    G_GNUC_UNUSED struct elf_file *debug_file, GError **error)
{
	struct python_layout *layout = (struct python_layout *)image->raw.layout;

	return python_read_layout(image, file, error) &&
	       runtime_find_global(file, "_PyRuntime", &layout->runtime, error) &&
	       runtime_find_global(file, "PyCode_Type", &layout->code_type, error) &&
	       python_find_functions(image, file, error);
}

const struct runtime python_runtime = {
	.name = python_name,
	.title = "Python",
	.kind = RUNTIME_PYTHON,
	.signature = "PyEval_EvalFrameEx",
	.function_prefixes = (const char *const[]){ "_Py", "Py", NULL },
	.message_start = "Python runtime state",
	.library_folders = LIBRARY_FOLDERS,
	.entry_calls_itself = true,
	.stack_switcher = "_greenlet.",
	.gvl_name = "GIL",
	.probes = &python_probes,
	.heap = &python_heap,
	.tasks = &python_tasks,
	.examine = examine,
	.check = python_check,
	.name_frame = python_name_frame,
};

const struct conventions python_conventions = {
	.libraries =
		(const char *const[]){
			"^.*(?:" LIBRARY_FOLDERS ")([^/.]+)",
			"^<frozen ([^.>]+)",
			"^(<string>|<attrs|<decorator-gen)",
			NULL,
		},
	.launchers =
		"^<frozen |/lib(64)?/python3[^/]*/(runpy|threading|importlib|concurrent|multiprocessing|asyncio)\\b",
	.compiler = "^_Py(JIT_Compile|Optimizer_Optimize)",
	.serials =
		"(?<=<decorator-gen)-[0-9]+|(?<=<ipython-input)-[0-9]+|(?<=ipykernel)_[0-9]+|(?<=memory:)0x[0-9a-f]+",
};
