/* Finds the native functions that matter to Perl's frames, in a stripped build. */
#include "elf/functions.h"
#include "elf/machine_code.h"
#include "runtime/perl/perl.h"

struct code {
	struct elf_file *file;
	GArray *functions;
};

/* From 5.38 the functions themselves are not exported, but their table still is. */
u64 perl_op_function(struct elf_file *file, u32 type)
{
	const struct elf_symbol *table = elf_file_symbol(file, "PL_ppaddr");
	u64 function = 0;

	if (!table)
		return 0;

	u64 slot = table->address + type * sizeof(function);
	const struct elf_relocation *relocation = elf_file_relocation(file, slot);

	if (relocation)
		return relocation->target;
	elf_file_read(file, slot, &function, sizeof(function));
	return function;
}

static const struct address_range *op_function(const struct code *code, u32 type)
{
	return ranges_find(code->functions, perl_op_function(code->file, type));
}

static const struct address_range *add_exported(const struct code *code, const char *name,
						GArray *ranges)
{
	const struct elf_symbol *symbol = elf_file_symbol(code->file, name);
	const struct address_range *function =
		symbol ? ranges_find(code->functions, symbol->address) : NULL;

	if (function)
		g_array_append_vals(ranges, function, 1);
	return function;
}

static void add_callees(const struct code *code, const struct address_range *caller, GArray *ranges)
{
	g_autoptr(GArray) references = code_references(code->file, *caller);

	for (guint i = 0; i < references->len; i++) {
		const struct code_reference *call =
			&g_array_index(references, struct code_reference, i);
		const struct address_range *callee = ranges_find(code->functions, call->address);

		if (call->kind == REFERENCE_CALL && callee)
			g_array_append_vals(ranges, callee, 1);
	}
}

/* goto also calls the functions of ops and of signal handling, through other fields. */
static void add_xs_calls(const struct code *code, const struct address_range *function,
			 struct perl_layout *layout, u32 *count)
{
	g_autoptr(GArray) calls = code_pointer_calls(code->file, *function);

	for (guint i = 0; i < calls->len && *count < MAX_XS_CALLS; i++) {
		const struct pointer_call *call = &g_array_index(calls, struct pointer_call, i);

		if (!call->in_structure || call->offset == layout->at.sub_function)
			layout->xs_returns[(*count)++] = call->return_address;
	}
}

bool perl_read_code(struct runtime_image *image, struct elf_file *file, GError **error)
{
	struct perl_layout *layout = (struct perl_layout *)image->raw.layout;
	g_autoptr(GArray) functions = functions_read(file);
	const struct code code = { file, functions };
	const struct address_range *loop =
		add_exported(&code, "Perl_runops_standard", image->entry_functions);
	const struct address_range *run =
		add_exported(&code, "perl_run", image->resuming_functions);
	const struct address_range *call = op_function(&code, layout->at.op_entersub);
	const struct address_range *jump = op_function(&code, layout->at.op_goto);
	const struct address_range *eval = op_function(&code, layout->at.op_entertry);
	u32 xs_calls = 0;

	if (!loop || !run || !call || !jump || !eval)
		return failed(error, "its unwind information does not cover the interpreter");
	layout->loop_start = loop->start;
	layout->loop_end = loop->end;
	add_exported(&code, "Perl_runops_debug", image->entry_functions);
	/* Its eval has a frame from the start of compilation, before any loop. */
	add_exported(&code, "Perl_eval_sv", image->entry_functions);

	add_exported(&code, "perl_parse", image->resuming_functions);
	add_exported(&code, "perl_destruct", image->resuming_functions);
	/* For run_body, and docatch, in which an eval goes on if its sub was called from C. */
	add_callees(&code, run, image->resuming_functions);
	add_callees(&code, eval, image->resuming_functions);

	add_xs_calls(&code, call, layout, &xs_calls);
	if (!xs_calls)
		return failed(error, "its entersub op is not where version %s has it",
			      image->version);
	add_xs_calls(&code, jump, layout, &xs_calls);
	return true;
}
