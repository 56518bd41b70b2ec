#include "elf/unwind/unwind_table.h"

#include <stdlib.h>

#include "elf/functions.h"
#include "elf/go_functions.h"
#include "elf/trampolines.h"
#include "elf/unwind/go_rules.h"
#include "elf/unwind/inference.h"

enum {
	/* The C runtime's start-up code and the tails of clone and its kin fit in this. */
	MAX_STUB_BYTES = 512,
	/* Finding a row takes libdw as long as all the rows before it in its function. */
	MAX_FUNCTION_ROWS = 1 << 14,
	MAX_ROWS = 1 << 22,
	/* A shorter gap is taken for padding, unread. A large file has one after most functions. */
	MIN_INFERRED_BYTES = 16,
};

struct row {
	u32 start;
	union unwind_rule rule;
};

struct builder {
	struct elf_file *file;
	Dwarf_CFI *cfi;
	u64 entry;
	GArray *rows;
	/* What .eh_frame says of one function, as struct ruled_range. */
	GArray *stated;
	/* Go's functions lie in the gaps between those of .eh_frame. */
	const GArray *go_functions;
	guint next_go_function;
	guint go_rows;
	struct go_runtime *go_runtime;
	struct inference *inference;
	const GArray *code_sections;
	guint next_section;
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

/* What lies between the ranges has the other rule. */
static void add_ranges(struct builder *builder, struct address_range whole, const GArray *ranges,
		       union unwind_rule otherwise)
{
	u64 covered = whole.start;

	for (guint i = 0; i < ranges->len; i++) {
		const struct ruled_range *part = &g_array_index(ranges, struct ruled_range, i);

		if (covered < part->range.start)
			add_row(builder, covered, otherwise);
		add_row(builder, part->range.start, part->rule);
		covered = part->range.end;
	}
	if (covered < whole.end)
		add_row(builder, covered, otherwise);
}

static bool is_section(const struct elf_file *file, const char *name, struct address_range range)
{
	GElf_Shdr header;

	return elf_file_section(file, name, &header) && header.sh_addr == range.start &&
	       header.sh_size == range.end - range.start;
}

/* For a part of one section. */
static GArray *section_rules(struct builder *builder, struct address_range part, bool is_all)
{
	bool is_plt = is_all && (is_section(builder->file, ".plt", part) ||
				 is_section(builder->file, ".plt.sec", part));

	return (is_plt ? plt_rules(builder->file, part) : NULL)
		       ?: inference_rules(builder->inference, part);
}

/* Gaps come in order. */
static GArray *infer_rules(struct builder *builder, struct address_range gap)
{
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));

	for (; builder->next_section < builder->code_sections->len; builder->next_section++) {
		struct address_range section = g_array_index(
			builder->code_sections, struct address_range, builder->next_section);
		struct address_range part = { MAX(section.start, gap.start),
					      MIN(section.end, gap.end) };

		if (part.start < part.end) {
			g_autoptr(GArray) found = section_rules(builder, part,
								part.start == section.start &&
									part.end == section.end);

			g_array_append_vals(rules, found->data, found->len);
		}
		if (section.end > gap.end)
			break;
	}
	return rules;
}

static void add_unknown(struct builder *builder, struct address_range gap)
{
	enum rule_kind kind = gap.end - gap.start <= MAX_STUB_BYTES ? RULE_STUB : RULE_NONE;

	if (gap.start >= gap.end)
		return;
	/* The dynamic loader's entry has no unwind information, but it is where a thread begins. */
	if (kind == RULE_STUB && builder->entry && range_contains(&gap, builder->entry))
		kind = RULE_END;
	if (kind == RULE_END || gap.end - gap.start < MIN_INFERRED_BYTES) {
		add_row(builder, gap.start, (union unwind_rule){ .kind = kind });
		return;
	}

	g_autoptr(GArray) inferred = infer_rules(builder, gap);

	add_ranges(builder, gap, inferred, (union unwind_rule){ .kind = kind });
}

static void add_go_function(struct builder *builder, const struct go_function *function)
{
	const union unwind_rule unsupported = { .kind = RULE_UNSUPPORTED };
	g_autoptr(GArray) special = go_special_rules(builder->go_runtime, function);
	struct go_depth depth = { 0 };

	if (special) {
		add_ranges(builder, function->range, special, unsupported);
	} else if (function->is_outermost) {
		add_row(builder, function->range.start, (union unwind_rule){ .kind = RULE_END });
	} else if (function->switches_stacks) {
		add_row(builder, function->range.start, unsupported);
	} else if (!go_next_depth(function, &depth)) {
		/* C that Go's own linker took in, without its .eh_frame. */
		g_autoptr(GArray) inferred = infer_rules(builder, function->range);

		add_ranges(builder, function->range, inferred, unsupported);
	} else {
		do
			add_row(builder, depth.range.start, unwind_rule_for_depth(depth.bytes));
		while (builder->go_rows++ < MAX_ROWS && go_next_depth(function, &depth));
	}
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

static void read_stated_rules(struct builder *builder, struct address_range function)
{
	u64 address = function.start;

	g_array_set_size(builder->stated, 0);
	for (u32 rows = 0; address < function.end && rows < MAX_FUNCTION_ROWS; rows++) {
		Dwarf_Frame *frame;
		Dwarf_Addr end = 0;

		if (dwarf_cfi_addrframe(builder->cfi, address, &frame) != 0)
			break;

		union unwind_rule rule = unwind_rule_for(frame);

		dwarf_frame_info(frame, NULL, &end, NULL);
		free(frame);
		if (end <= address)
			break;
		ruled_ranges_append(
			builder->stated,
			(struct ruled_range){ { address, MIN(end, function.end) }, rule });
		address = end;
	}
}

static void add_function(struct builder *builder, struct address_range function)
{
	read_stated_rules(builder, function);

	g_autoptr(GArray) amended = amended_rules(builder->file, builder->stated);

	add_ranges(builder, function, amended ?: builder->stated,
		   (union unwind_rule){ .kind = RULE_UNSUPPORTED });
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

/* The index of the first row that starts after the offset. Row 0 starts at 0. */
static guint row_after(const GArray *rows, u64 offset)
{
	guint index = rows->len;

	while (g_array_index(rows, struct row, index - 1).start > offset)
		index--;
	return index;
}

static void replace_rows(GArray *rows, u32 start, u32 end, union unwind_rule rule)
{
	guint first = row_after(rows, start - 1), last = row_after(rows, end);
	struct row replacement[] = { { start, rule },
				     { end, g_array_index(rows, struct row, last - 1).rule } };

	g_array_remove_range(rows, first, last - first);
	g_array_insert_vals(rows, first, replacement, G_N_ELEMENTS(replacement));
}

static void add_trampolines(struct builder *builder)
{
	g_autoptr(GArray) trampolines = trampolines_find(builder->file, builder->go_functions);

	for (guint i = 0; i < trampolines->len; i++) {
		const struct trampoline *found = &g_array_index(trampolines, struct trampoline, i);
		u64 bytes = found->range.end - found->range.start, offset;

		if (segments_offset_of(elf_file_segments(builder->file), found->range.start,
				       &offset) &&
		    offset && offset < G_MAXUINT32 - bytes)
			replace_rows(builder->rows, offset, offset + bytes,
				     (union unwind_rule){ .kind = found->kind });
	}
}

static void add_file(struct builder *builder)
{
	g_autoptr(GArray) functions = functions_read(builder->file);
	g_autoptr(GArray) go_functions = go_functions_read(builder->file);
	g_autoptr(GArray) code_sections = elf_file_code_sections(builder->file);
	g_autoptr(Inference) inference = inference_new(builder->file);
	g_autofree struct go_runtime *go_runtime = go_runtime_read(builder->file, go_functions);
	g_autoptr(GArray) stated = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));
	const GArray *segments = elf_file_segments(builder->file);

	builder->stated = stated;
	builder->go_functions = go_functions;
	builder->go_runtime = go_runtime;
	builder->inference = inference;
	builder->code_sections = code_sections;
	/* Where there is no .eh_frame, libdw would read the whole file, of whatever size. */
	builder->cfi = functions->len ? dwarf_getcfi_elf(elf_file_handle(builder->file)) : NULL;
	builder->entry = builder->cfi ? elf_file_entry(builder->file) : 0;
	for (guint i = 0; (builder->cfi || code_sections->len) && i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);

		if (segment->p_flags & PF_X)
			add_segment(builder, functions,
				    (struct address_range){ segment->p_vaddr,
							    segment->p_vaddr + segment->p_filesz });
	}
	add_trampolines(builder);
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

GArray *unwind_table_build(struct elf_file *file)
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
