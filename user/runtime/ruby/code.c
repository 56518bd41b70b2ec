/* Finds Ruby's private variables and its interpreter loop in a stripped build. */
#include "elf/functions.h"
#include "elf/machine_code.h"
#include "runtime/ruby/ruby.h"

enum {
	/* In ruby_global_symbols, ids lies this far after the 32-bit last_id. */
	SYMBOLS_IDS = 16,
	/* vm_exec_core is about 20 KiB. Nothing else so near rb_iseq_eval is half that. */
	MIN_LOOP_BYTES = 8192,
	/* vm_exec, vm_exec_loop where it is not inlined, and vm_exec_core. */
	MAX_LOOP_DEPTH = 3,
};

struct code {
	struct elf_file *file;
	GArray *functions;
};

static const struct address_range *exported_function(const struct code *code, const char *name)
{
	const struct elf_symbol *symbol = elf_file_symbol(code->file, name);

	return symbol ? ranges_find(code->functions, symbol->address) : NULL;
}

static bool returned_value(const struct code *code, const char *name, struct access_path *path)
{
	const struct elf_symbol *symbol = elf_file_symbol(code->file, name);

	return symbol && code_returned_value(code->file, symbol->address, path);
}

/* rb_thread_current returns ruby_current_ec->thread_ptr->self. */
static bool find_current_ec(const struct code *code, struct ruby_layout *layout, GError **error)
{
	struct access_path path;

	if (!returned_value(code, "rb_thread_current", &path) || path.tls.model == TLS_NONE ||
	    path.load_count != 3 || path.offsets[1] != layout->at.ec_thread)
		return failed(error, "rb_thread_current does not read the thread as expected");
	layout->current_ec = path.tls;
	return true;
}

/* Each of these returns a field of ruby_current_vm_ptr->objspace. */
static void find_collector(const struct code *code, struct ruby_layout *layout)
{
	struct access_path flag, count;

	if (!returned_value(code, "rb_during_gc", &flag) ||
	    !returned_value(code, "rb_gc_count", &count) || flag.tls.model != TLS_NONE ||
	    flag.load_count < 3 || flag.load_count > 4 || count.load_count != flag.load_count)
		return;

	u32 last = flag.load_count - 1;

	layout->current_vm = (struct ruby_global){ flag.offsets[0], flag.load_count == 4 };
	layout->gc = (struct ruby_gc_offsets){ .objspace = flag.offsets[last - 1],
					       .flags = flag.offsets[last],
					       .during_gc_bit = flag.shift,
					       .count = count.offsets[last] };
}

static bool reads_last_id(const GArray *references, u64 address)
{
	for (guint i = 0; i < references->len; i++) {
		const struct code_reference *reference =
			&g_array_index(references, struct code_reference, i);

		if (reference->address == address && reference->bytes == sizeof(u32))
			return true;
	}
	return false;
}

/* Looking an ID up compares it with last_id and then reads ids, a few calls down at most. */
static u64 find_id_table(const struct code *code, const struct address_range *function, u32 depth)
{
	if (!function || !depth)
		return 0;

	g_autoptr(GArray) references = code_references(code->file, *function);
	u64 table = 0;

	for (guint i = 0; !table && i < references->len; i++) {
		const struct code_reference *reference =
			&g_array_index(references, struct code_reference, i);

		if (reference->bytes == sizeof(u64) &&
		    reads_last_id(references, reference->address - SYMBOLS_IDS))
			table = reference->address;
	}
	for (guint i = 0; !table && i < references->len; i++) {
		const struct code_reference *reference =
			&g_array_index(references, struct code_reference, i);

		if (reference->kind == REFERENCE_CALL)
			table = find_id_table(
				code, ranges_find(code->functions, reference->address), depth - 1);
	}
	return table;
}

/* Looks exactly depth calls below the caller for the loop, and notes the functions on the way. */
static bool find_loop(const struct code *code, const struct address_range *caller, u32 depth,
		      struct runtime_image *image)
{
	g_autoptr(GArray) references = code_references(code->file, *caller);

	/* Backwards, because running the code is the last thing that rb_iseq_eval does. */
	for (guint i = references->len; i--;) {
		const struct code_reference *call =
			&g_array_index(references, struct code_reference, i);
		const struct address_range *callee = ranges_find(code->functions, call->address);

		if (call->kind != REFERENCE_CALL || !callee || callee->start != call->address)
			continue;
		if (depth == 1 ? callee->end - callee->start >= MIN_LOOP_BYTES
			       : find_loop(code, callee, depth - 1, image)) {
			g_array_append_vals(depth == 1 ? image->loop_functions
						       : image->entry_functions,
					    callee, 1);
			return true;
		}
	}
	return false;
}

bool ruby_read_code(struct runtime_image *image, struct elf_file *file, GError **error)
{
	struct ruby_layout *layout = (struct ruby_layout *)image->raw.layout;
	g_autoptr(GArray) functions = functions_read(file);
	const struct code code = { file, functions };
	const struct address_range *eval = exported_function(&code, "rb_iseq_eval");

	if (!find_current_ec(&code, layout, error))
		return false;
	find_collector(&code, layout);
	if (!layout->gc.objspace)
		return failed(error, "rb_during_gc and rb_gc_count do not read the VM as expected");
	layout->id_table.address = find_id_table(&code, exported_function(&code, "rb_id2str"), 4);
	if (!layout->id_table.address)
		return failed(error, "rb_id2str does not lead to the table of names");
	for (u32 depth = 2; eval && depth <= MAX_LOOP_DEPTH; depth++)
		if (find_loop(&code, eval, depth, image))
			return true;
	return failed(error, "rb_iseq_eval does not lead to the interpreter's loop");
}
