#include "elf/unwind_table.h"

#include <stdlib.h>

#include "elf/functions.h"
#include "elf/go_functions.h"
#include "elf/unwind_rule.h"

enum {
	/* The C runtime's start-up code and the tails of clone and its kin fit in this. */
	MAX_STUB_BYTES = 512,
	/* Finding a row takes libdw as long as all the rows before it in its function. */
	MAX_FUNCTION_ROWS = 1 << 14,
	MAX_ROWS = 1 << 22,
};

struct row {
	u32 start;
	union unwind_rule rule;
};

struct builder {
	const struct elf_file *file;
	Dwarf_CFI *cfi;
	u64 entry;
	GArray *rows;
	/* Go's functions lie in the gaps between those of .eh_frame. */
	const GArray *go_functions;
	guint next_go_function;
	guint go_rows;
};

static void add_row(struct builder *builder, u64 address, union unwind_rule rule)
{
	const struct row *last = &g_array_index(builder->rows, struct row, builder->rows->len - 1);
	u64 offset;

	if (last->rule.bits != rule.bits &&
	    segments_offset_of(elf_file_segments(builder->file), address, &offset) &&
	    offset > last->start && offset < G_MAXUINT32)
		g_array_append_vals(builder->rows, &(struct row){ offset, rule }, 1);
}

static void add_unknown(struct builder *builder, struct address_range gap)
{
	enum rule_kind kind = gap.end - gap.start <= MAX_STUB_BYTES ? RULE_STUB : RULE_NONE;

	/* The dynamic loader's entry has no unwind information, but it is where a thread begins. */
	if (kind == RULE_STUB && builder->entry && range_contains(&gap, builder->entry))
		kind = RULE_END;
	if (gap.start < gap.end)
		add_row(builder, gap.start, (union unwind_rule){ .kind = kind });
}

static void add_go_function(struct builder *builder, const struct go_function *function)
{
	struct go_depth depth = { 0 };

	if (function->is_outermost || function->switches_stacks) {
		add_row(builder, function->range.start,
			(union unwind_rule){ .kind = function->is_outermost ? RULE_END
									    : RULE_UNSUPPORTED });
		return;
	}

	u64 covered = function->range.start;

	for (; builder->go_rows++ < MAX_ROWS && go_next_depth(function, &depth);
	     covered = depth.range.end)
		add_row(builder, depth.range.start, unwind_rule_for_depth(depth.bytes));
	if (covered == function->range.start)
		add_row(builder, covered, (union unwind_rule){ .kind = RULE_UNSUPPORTED });
}

static void add_gap(struct builder *builder, struct address_range gap)
{
	for (; builder->next_go_function < builder->go_functions->len;
	     builder->next_go_function++) {
		const struct go_function *function = &g_array_index(
			builder->go_functions, struct go_function, builder->next_go_function);

		if (function->range.start >= gap.end)
			break;
		if (function->range.start < gap.start ||
		    function->range.start == function->range.end)
			continue;
		add_unknown(builder, (struct address_range){ gap.start, function->range.start });
		add_go_function(builder, function);
		gap.start = function->range.end;
	}
	add_unknown(builder, gap);
}

static void add_function(struct builder *builder, struct address_range function)
{
	u64 address = function.start;

	for (u32 rows = 0; address < function.end && rows < MAX_FUNCTION_ROWS; rows++) {
		Dwarf_Frame *frame;
		Dwarf_Addr end = 0;

		if (dwarf_cfi_addrframe(builder->cfi, address, &frame) != 0)
			break;
		add_row(builder, address, unwind_rule_for(frame));
		dwarf_frame_info(frame, NULL, &end, NULL);
		free(frame);
		if (end <= address)
			break;
		address = end;
	}
	if (address < function.end)
		add_row(builder, address, (union unwind_rule){ .kind = RULE_UNSUPPORTED });
}

static void add_segment(struct builder *builder, const GArray *functions, struct address_range code)
{
	u64 covered = code.start;

	for (guint i = 0; i < functions->len && builder->rows->len < MAX_ROWS; i++) {
		struct address_range function = g_array_index(functions, struct address_range, i);

		if (function.start < covered || function.end > code.end)
			continue;
		add_gap(builder, (struct address_range){ covered, function.start });
		add_function(builder, function);
		covered = function.end;
	}
	add_gap(builder, (struct address_range){ covered, code.end });
}

static void add_file(struct builder *builder)
{
	g_autoptr(GArray) functions = functions_read(builder->file);
	g_autoptr(GArray) go_functions = go_functions_read(builder->file);
	const GArray *segments = elf_file_segments(builder->file);

	builder->go_functions = go_functions;
	/* Where there is no .eh_frame, libdw would read the whole file, of whatever size. */
	builder->cfi = functions->len ? dwarf_getcfi_elf(elf_file_handle(builder->file)) : NULL;
	builder->entry = elf_file_entry(builder->file);
	for (guint i = 0; (builder->cfi || go_functions->len) && i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);

		if (segment->p_flags & PF_X)
			add_segment(builder, functions,
				    (struct address_range){ segment->p_vaddr,
							    segment->p_vaddr + segment->p_filesz });
	}
	dwarf_cfi_end(builder->cfi);
}

static struct unwind_node make_node(const GArray *rows, guint first)
{
	struct unwind_node node = { 0 };

	for (guint i = 0; i < NODE_ROWS; i++) {
		struct row row = { .start = G_MAXUINT32 };

		if (first + i < rows->len)
			row = g_array_index(rows, struct row, first + i);
		node.starts[i] = row.start;
		node.rules[i] = row.rule;
	}
	return node;
}

/* Packs the rows into nodes, and gives the rows of the level above, which point at them. */
static GArray *add_level(GArray *nodes, const GArray *rows)
{
	GArray *parents = g_array_new(FALSE, FALSE, sizeof(struct row));

	for (guint first = 0; first < rows->len; first += NODE_ROWS) {
		struct unwind_node node = make_node(rows, first);
		struct row parent = { node.starts[0],
				      { .kind = RULE_CHILD, .offset = (s32)nodes->len } };

		g_array_append_val(parents, parent);
		g_array_append_val(nodes, node);
	}
	return parents;
}

GArray *unwind_table_build(const struct elf_file *file)
{
	g_autoptr(GArray) rows = g_array_new(FALSE, TRUE, sizeof(struct row));
	GArray *nodes = g_array_new(FALSE, TRUE, sizeof(struct unwind_node));

	/* The first row is RULE_NONE from offset 0, and the first node is kept for the root. */
	g_array_set_size(rows, 1);
	g_array_set_size(nodes, 1);
	if (file)
		add_file(&(struct builder){ .file = file, .rows = rows });
	while (rows->len > NODE_ROWS) {
		g_autoptr(GArray) children = rows;

		rows = add_level(nodes, children);
	}
	g_array_index(nodes, struct unwind_node, 0) = make_node(rows, 0);
	return nodes;
}
