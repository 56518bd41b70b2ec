#include "runtime/v8/v8.h"

#include <string.h>

#include "profile/languages.h"
#include "walk/v8/v8.h"

/* The offsets are V8's own word, and a walk tests the type of each object that it takes a name
 * from. What is tried here is that the builtins are where the search of the file put them. */
static enum check_result check(const struct runtime_image *image, struct walk *w, GError **error)
{
	u64 builtins = w->runtime.bias + image->raw.code_displacement + image->raw.embedded_offset;
	char code[sizeof(V8_ENTRY_CODE) - 1];

	if (!env_read(w, code, sizeof(code), builtins + v8_layout(w)->entry_start))
		return CHECK_NOT_YET;
	if (memcmp(code, V8_ENTRY_CODE, sizeof(code)) == 0)
		return CHECK_PASSED;
	(void)failed(error, "its builtins are not those of its file");
	return CHECK_FAILED;
}

const struct runtime v8_runtime = {
	.name = v8_name,
	.title = "Node.js",
	.kind = RUNTIME_V8,
	/* v8::V8::GetVersion */
	.signature = "_ZN2v82V810GetVersionEv",
	.library_folders = "/node_modules/",
	.calls_internal_functions = true,
	.probes = &v8_probes,
	.examine = v8_examine,
	.check = check,
	.name_frame = v8_name_frame,
};

const struct conventions v8_conventions = {
	.libraries = (const char *const[]){ "^(node):", "^/usr/share/nodejs/((?:@[^/]+/)?[^/.]+)",
					    NULL },
	.launchers =
		"^node:(internal/(main|modules|process|bootstrap|timers|worker|per_context)|diagnostics_channel)",
	.has_builtins = true,
	.collector =
		"^v8::internal::(Heap::CollectGarbage|IncrementalMarking::|IncrementalMarkingJob::Task::|"
		"(ConcurrentMarking|Sweeper|ArrayBufferSweeper|ScavengerCollector|ScavengerJobTask|"
		"PageEvacuationJob|PointersUpdatingJob)::(\\w+::)*Run)",
	.compiler =
		"^v8::internal::(Compiler::Compile\\w*$|(OptimizingCompile\\w+|maglev::MaglevConcurrentDispatcher|"
		"baseline::ConcurrentBaselineCompiler)::(\\w+::)*Run)",
};
