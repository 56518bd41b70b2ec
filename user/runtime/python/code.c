/* Finds the interpreter's loop and the collector in a stripped build. */
#include <string.h>

#include "native/functions.h"
#include "native/machine_code.h"
#include "runtime/python/python.h"

enum {
	/* PyGC_Collect calls the collector through at most one other function. */
	MAX_COLLECTOR_DEPTH = 2,
	/* However a file is made, no more of it than this is searched for the collector. */
	MAX_SEARCHED_BYTES = 256 << 10,
	MAX_PARTS = 4,
};

struct code {
	struct elf_file *file;
	GArray *functions;
	u64 searched_bytes;
};

/* A compiler moves a function's rare paths to a part that looks like a function of its own. */
struct function {
	GArray *parts;      /* struct address_range */
	GArray *references; /* struct code_reference, from all of them */
};

static void function_clear(struct function *function)
{
	g_array_unref(function->parts);
	g_array_unref(function->references);
}

typedef struct function Function;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Function, function_clear)

static const struct code_reference *reference_at(const struct function *function, guint index)
{
	return &g_array_index(function->references, struct code_reference, index);
}

static struct function read_function(struct code *code, struct address_range body)
{
	struct function function = { g_array_new(FALSE, FALSE, sizeof(body)),
				     code_references(code->file, body) };

	g_array_append_val(function.parts, body);
	code->searched_bytes += body.end - body.start;
	for (guint i = 0, count = function.references->len; i < count; i++) {
		const struct code_reference *jump = reference_at(&function, i);
		const struct address_range *part = ranges_find(code->functions, jump->address);

		if (jump->kind != REFERENCE_BRANCH || !part || function.parts->len == MAX_PARTS ||
		    ranges_find(function.parts, jump->address))
			continue;

		g_autoptr(GArray) more = code_references(code->file, *part);

		g_array_append_vals(function.references, more->data, more->len);
		g_array_append_vals(function.parts, part, 1);
		ranges_sort(function.parts);
		code->searched_bytes += part->end - part->start;
	}
	return function;
}

static bool mentions(const struct code *code, const struct function *function, const char *text)
{
	char found[32];

	for (guint i = 0; i < function->references->len; i++) {
		const struct code_reference *reference = reference_at(function, i);

		if ((reference->kind == REFERENCE_NUMBER || reference->kind == REFERENCE_DATA) &&
		    elf_file_read(code->file, reference->address, found, sizeof(found)) ==
			    sizeof(found) &&
		    strncmp(found, text, sizeof(found)) == 0)
			return true;
	}
	return false;
}

/* Looks in the function, and that many calls below it, for one that mentions the text. */
static bool find_speaker(struct code *code, u64 address, u32 depth, const char *text, GArray *parts)
{
	const struct address_range *body = ranges_find(code->functions, address);

	if (!body || body->start != address || code->searched_bytes > MAX_SEARCHED_BYTES)
		return false;

	g_auto(Function) function = read_function(code, *body);

	if (mentions(code, &function, text)) {
		g_array_append_vals(parts, function.parts->data, function.parts->len);
		return true;
	}
	for (guint i = 0; depth && i < function.references->len; i++)
		if (reference_at(&function, i)->kind == REFERENCE_CALL &&
		    find_speaker(code, reference_at(&function, i)->address, depth - 1, text, parts))
			return true;
	return false;
}

/*
 * Every collection runs in one function, which prints this under gc.DEBUG_STATS. In 3.14.0 it does
 * not, and is known by the word that it passes to gc.callbacks.
 */
static void find_collector(struct code *code, GArray *parts)
{
	static const char *const texts[] = { "gc: collecting generation %d...\n", "start" };
	const struct elf_symbol *collect = elf_file_symbol(code->file, "PyGC_Collect");

	for (size_t i = 0; collect && i < G_N_ELEMENTS(texts) && !parts->len; i++) {
		code->searched_bytes = 0;
		find_speaker(code, collect->address, MAX_COLLECTOR_DEPTH, texts[i], parts);
	}
}

static void describe_loop(struct elf_file *file, const struct address_range *body,
			  const GArray *parts, struct python_loop *loop)
{
	loop->start = body->start;
	loop->bytes = body->end - body->start;
	loop->prologue_bytes =
		(code_end_of_first_stores(file, body->start) ?: body->start) - body->start;
	for (guint i = 0; i < parts->len; i++) {
		const struct address_range *part = &g_array_index(parts, struct address_range, i);

		if (part->start != body->start) {
			loop->cold_start = part->start;
			loop->cold_bytes = part->end - part->start;
		}
	}
}

bool python_find_functions(struct runtime_image *image, struct elf_file *file, GError **error)
{
	g_autoptr(GArray) functions = functions_read(file);
	struct code code = { file, functions };
	const struct elf_symbol *symbol = elf_file_symbol(file, "_PyEval_EvalFrameDefault");
	const struct address_range *body = symbol ? ranges_find(functions, symbol->address) : NULL;

	if (!body)
		return failed(error, "it has no unwind information for _PyEval_EvalFrameDefault");

	g_auto(Function) loop = read_function(&code, *body);

	g_array_append_vals(image->entry_functions, loop.parts->data, loop.parts->len);
	describe_loop(file, body, loop.parts, &((struct python_layout *)image->raw.layout)->loop);
	find_collector(&code, image->collector_functions);
	return true;
}
