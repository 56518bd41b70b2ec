/* Rules for the entries of a PLT, which lld leaves out of .eh_frame. */
#include "arch.h"
#include "elf/unwind/inference.h"

enum {
	ENTRY_BYTES = 16,
	MAX_PLT_BYTES = 16 << 20,
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* A question mark stands for any byte. */
static const struct shape {
	char code[ENTRY_BYTES + 1];
	/* The bytes between SP and the return address at its start, and where it adds 8. */
	u8 depth, push_end;
} shapes[] = {
	/* jmp *slot; push $index; jmp first */
	{ "\xff\x25????\x68????\xe9", 0, 11 },
	/* The first: push link_map; jmp *resolver */
	{ "\xff\x35????\xff\x25", 8, 6 },
	{ "\xff\x35????\xf2\xff\x25", 8, 6 },
	/* With branch tracking, the jump and the push each have an entry. */
	{ ENDBR64 "\xff\x25", 0, ENTRY_BYTES },
	{ ENDBR64 "\xf2\xff\x25", 0, ENTRY_BYTES },
	{ ENDBR64 "\x68????\xe9", 0, 9 },
	{ ENDBR64 "\x68????\xf2\xe9", 0, 9 },
};

static const struct shape *find_shape(const char entry[ENTRY_BYTES])
{
	for (const struct shape *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++) {
		size_t at = 0;

		while (shape->code[at] && (shape->code[at] == '?' || shape->code[at] == entry[at]))
			at++;
		if (!shape->code[at])
			return shape;
	}
	return NULL;
}

static void add_entry(GArray *rules, u64 start, const struct shape *shape)
{
	struct ruled_range before = { { start, start + shape->push_end },
				      unwind_rule_for_depth(shape->depth) };
	struct ruled_range after = { { before.range.end, start + ENTRY_BYTES },
				     unwind_rule_for_depth(shape->depth + 8) };

	/* The usual kind takes one row for all its entries. */
	if (shape == shapes) {
		before.range.end = after.range.start = after.range.end;
		before.rule.kind = RULE_PLT;
	}
	ruled_ranges_append(rules, before);
	if (after.range.start < after.range.end)
		ruled_ranges_append(rules, after);
}

GArray *plt_rules(const struct elf_file *file, struct address_range section)
{
	g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));

	if ((section.start | section.end) % ENTRY_BYTES ||
	    section.end - section.start > MAX_PLT_BYTES)
		return NULL;
	for (u64 at = section.start; at < section.end; at += ENTRY_BYTES) {
		char entry[ENTRY_BYTES];
		const struct shape *shape =
			elf_file_read(file, at, entry, ENTRY_BYTES) == ENTRY_BYTES
				? find_shape(entry)
				: NULL;

		if (!shape)
			return NULL;
		add_entry(rules, at, shape);
	}
	return g_steal_pointer(&rules);
}
