/* Where Perl calls subs and returns from them. It has no USDT probes, but has a table of ops. */
#include "runtime/probes.h"

#include "elf/functions.h"
#include "elf/listing.h"
#include "event/calls.h"
#include "runtime/perl/perl.h"

/* In every version entersub is followed by leavesub and leavesublv. return goes on to those. */
enum {
	LEAVING_OPS = 2
};

/* The op has pushed the frame of a Perl sub when it returns, and has run an XS sub meanwhile. */
static void add_calling_op(const struct perl_layout *layout, const struct elf_file *file,
			   struct address_range op, GArray *points)
{
	g_autoptr(GArray) listing = code_listing(file, op);

	add_return_points(
		file, op,
		(struct probe_site){ PROBE_MAYBE_CALL, .arguments = { function_result() } },
		points);
	for (u32 i = 0; i < MAX_XS_CALLS; i++) {
		const struct listed_instruction *call =
			ranges_find(listing, layout->xs_returns[i] - 1);

		if (call)
			add_point(
				points, call->range.start,
				(struct probe_site){ PROBE_NATIVE_CALL,
						     .arguments = { function_argument(
							     layout->has_interpreters ? 2 : 1) } });
	}
}

static bool find_calls(const struct runtime_image *image, struct elf_file *file, GArray *points,
		       GError **error)
{
	const struct perl_layout *layout = (const struct perl_layout *)image->raw.layout;
	const u32 calling[] = { layout->at.op_entersub, layout->at.op_goto };
	g_autoptr(GArray) functions = functions_read(file);

	for (size_t i = 0; i < G_N_ELEMENTS(calling); i++) {
		const struct address_range *op =
			ranges_find(functions, perl_op_function(file, calling[i]));

		if (!op)
			return failed(error, "its table of ops does not lead to their code");
		add_calling_op(layout, file, *op, points);
	}
	for (u32 i = 1; i <= LEAVING_OPS; i++)
		add_point(points, perl_op_function(file, layout->at.op_entersub + i),
			  (struct probe_site){ PROBE_RETURN });
	return true;
}

static const struct runtime_event events[] = {
	{ "alloc", .lack = "it takes values from its arenas with inlined code: use -e malloc" },
	{ "gc", .lack = "it counts references, and has no collector" },
	{ "calls", find_calls },
	{ 0 },
};

const struct runtime_probes perl_probes = { events };
