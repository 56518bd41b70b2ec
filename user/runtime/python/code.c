/* Finds the interpreter's loop and the collector in a stripped build. */
#include <string.h>

#include "elf/functions.h"
#include "elf/machine_code.h"
#include "runtime/python/python.h"

enum {
	/* PyGC_Collect calls the collector through at most one other function. */
	MAX_COLLECTOR_DEPTH = 2,
	/* However a file is made, no more of it than this is searched for the collector. */
	MAX_SEARCHED_BYTES = 256 << 10,
	/* The loop jumps to its cold part within this. Decoding it all would take 20 ms. */
	LOOP_SEARCHED_BYTES = 4096,
};

struct code {
	struct elf_file *file;
	GArray *functions;
	u64 searched_bytes;
};

static const struct code_reference *reference_at(const GArray *references, guint index)
{
	return &g_array_index(references, struct code_reference, index);
}

static void add_parts(GArray *parts, struct address_range body, struct address_range cold)
{
	g_array_append_val(parts, body);
	if (cold.end)
		g_array_append_val(parts, cold);
}

static bool mentions(const struct code *code, const GArray *references, const char *text)
{
	char found[32];

	for (guint i = 0; i < references->len; i++) {
		const struct code_reference *reference = reference_at(references, i);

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

	g_autoptr(GArray) references = code_references(code->file, *body);
	struct address_range cold = functions_cold_part(code->functions, body, references);
	g_autoptr(GArray) rare = code_references(code->file, cold);

	g_array_append_vals(references, rare->data, rare->len);
	code->searched_bytes += body->end - body->start + cold.end - cold.start;
	if (mentions(code, references, text)) {
		add_parts(parts, *body, cold);
		return true;
	}
	for (guint i = 0; depth && i < references->len; i++)
		if (reference_at(references, i)->kind == REFERENCE_CALL &&
		    find_speaker(code, reference_at(references, i)->address, depth - 1, text,
				 parts))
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

static void find_loop(const struct code *code, const struct address_range *body,
		      struct runtime_image *image)
{
	struct address_range first = { body->start,
				       MIN(body->end, body->start + LOOP_SEARCHED_BYTES) };
	g_autoptr(GArray) references = code_references(code->file, first);
	struct address_range cold = functions_cold_part(code->functions, body, references);
	u64 prologue_end = code_end_of_first_stores(code->file, body->start) ?: body->start;

	add_parts(image->entry_functions, *body, cold);
	((struct python_layout *)image->raw.layout)->loop = (struct python_loop){
		.start = body->start,
		.bytes = body->end - body->start,
		.cold_start = cold.start,
		.cold_bytes = cold.end - cold.start,
		.prologue_bytes = prologue_end - body->start,
	};
}

bool python_find_functions(struct runtime_image *image, struct elf_file *file, GError **error)
{
	g_autoptr(GArray) functions = functions_read(file);
	struct code code = { file, functions };
	const struct elf_symbol *symbol = elf_file_symbol(file, "_PyEval_EvalFrameDefault");
	const struct address_range *body = symbol ? ranges_find(functions, symbol->address) : NULL;

	if (!body)
		return failed(error, "it has no unwind information for _PyEval_EvalFrameDefault");
	find_loop(&code, body, image);
	find_collector(&code, image->collector_functions);
	return true;
}
