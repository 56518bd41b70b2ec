/*
 * Frames are worked out from the instructions of libraries that have an .eh_frame, and held against
 * that.
 */
#include "elf/unwind/inference.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "arch_instructions.h"
#include "elf/functions.h"
#include "support/suite.h"

enum {
	/* Each part is worked out as if it were a file of its own. */
	PART_BYTES = 128 << 10,
	LOST = 1,
};

struct tally {
	u64 instructions, inferred, wrong;
	GString *text;
};

/* These give bytes below the CFA, 0 for a register that is as it was, or LOST. */
static s64 anchor_of(union unwind_rule rule)
{
	return 8 *
	       (s64)(rule.anchor_is_from_cfa ? rule.anchor_words : rule.offset - rule.anchor_words);
}

static s64 place_of(union unwind_rule rule, int reg)
{
	int index = reg - REGISTER_X19;

	if (reg == REGISTER_LR)
		return rule.returns_by_link ? 0 : anchor_of(rule);
	if (reg == REGISTER_FP && rule.frame_pointer == FP_SAVED)
		return anchor_of(rule) + 8;
	if (reg == REGISTER_FP)
		return rule.frame_pointer == FP_LOST ? LOST : 0;
	if (!(rule.saved >> index & 1))
		return 0;
	return index >= (int)rule.placed
		       ? LOST
		       : anchor_of(rule) -
				 8 * (s64)(rule.first_words + (rule.descending ? -index : index));
}

/*
 * Between its store and its load, a value may be both in its register and on the stack, and either
 * is right. In a call, the return address is only on the stack.
 */
static bool agree(union unwind_rule inferred, union unwind_rule stated, bool in_call)
{
	if (inferred.kind != RULE_CHECKED || stated.kind != RULE_REGISTER)
		return true;
	if (inferred.reg == stated.reg && inferred.offset != stated.offset)
		return false;
	for (int reg = REGISTER_X19; reg <= REGISTER_LR; reg++) {
		s64 ours = place_of(inferred, reg), theirs = place_of(stated, reg);

		if (ours != theirs && ours != LOST && theirs != LOST &&
		    ((ours && theirs) || (in_call && reg == REGISTER_LR)))
			return false;
	}
	return true;
}

static union unwind_rule stated_rule(Dwarf_CFI *cfi, u64 address)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(cfi, address, &frame) != 0)
		ck_abort_msg("no row for %#llx", address);

	union unwind_rule rule = unwind_rule_for(frame);

	free(frame);
	return rule;
}

static void compare_function(struct elf_file *file, Dwarf_CFI *cfi, struct address_range function,
			     const GArray *rules, struct tally *tally)
{
	u64 wrong_before = tally->wrong;
	gsize count = (function.end - function.start) / INSTRUCTION_BYTES;
	g_autofree u32 *code = g_new0(u32, count);

	elf_file_read(file, function.start, code, count * INSTRUCTION_BYTES);
	for (gsize i = 0; i < count; i++) {
		/* Its last byte stands for the time in a callee. */
		u64 address = function.start + (i + 1) * INSTRUCTION_BYTES - 1;
		const struct ruled_range *found = ranges_find(rules, address);

		/* Padding never runs. */
		if (is_hint(code[i]))
			continue;
		tally->instructions++;
		tally->inferred += found != NULL;
		if (found && !agree(found->rule, stated_rule(cfi, address), is_call(code[i])) &&
		    tally->wrong++ == wrong_before)
			g_string_append_printf(tally->text, "%llx ", address - 3);
	}
}

static struct tally compare_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct elf_file *file = elf_file_open(fd, NULL);
	struct tally tally = { .text = g_string_new(NULL) };

	ck_assert_msg(file, "cannot read %s", path);

	g_autoptr(GArray) functions = functions_read(file);
	const struct address_range *all = (const struct address_range *)functions->data;
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf_file_handle(file));

	for (guint first = 0, end = 0; first < functions->len; first = end) {
		for (end++; end < functions->len && all[end].end - all[first].start < PART_BYTES;)
			end++;

		g_autoptr(Inference) inference = inference_new(file);
		g_autoptr(GArray) rules = inference_rules(
			inference, (struct address_range){ all[first].start, all[end - 1].end });

		for (guint i = first; i < end; i++)
			compare_function(file, cfi, all[i], rules, &tally);
	}
	dwarf_cfi_end(cfi);
	elf_file_free(file);
	close(fd);
	return tally;
}

/* As the cross-compiler has them, or a machine with that processor. */
#ifdef __aarch64__
#define LIBRARIES "/usr/lib/aarch64-linux-gnu/"
#else
#define LIBRARIES "/usr/aarch64-linux-gnu/lib/"
#endif

static const struct library {
	const char *path;
	int least_percent;
} libraries[] = {
	{ LIBRARIES "libc.so.6", 98 },
	{ LIBRARIES "libm.so.6", 98 },
	/* No jump leads to the code that catches an exception. */
	{ LIBRARIES "libstdc++.so.6", 92 },
};

START_TEST(inferred_frames_are_those_of_the_eh_frame)
{
	struct tally tally = compare_file(libraries[_i].path);

	ck_assert_msg(!tally.wrong, "%llu instructions differ, from %.2000s", tally.wrong,
		      tally.text->str);
	assert_between(100.0 * (double)tally.inferred / (double)tally.instructions,
		       libraries[_i].least_percent, 100, libraries[_i].path);
	g_string_free(tally.text, TRUE);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, inferred_frames_are_those_of_the_eh_frame, 0,
			    G_N_ELEMENTS(libraries));
}
