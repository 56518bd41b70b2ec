#include "elf/trampolines.h"

#include "arch_instructions.h"

/* mov x8, #number */
#define SET_CALL(number) (0xd2800008 | (number) << 5)

enum {
	MAX_TRAMPOLINES = 16,
	MAX_PARTS = 4,
	EXIT = 93,
	RT_SIGRETURN = 139,
	CLONE = 220,
	CLONE3 = 435,
};

/* nop, or the bti that takes its place. */
#define HINT                                                                                       \
	{                                                                                          \
		0xd503201f, 0xfe0                                                                  \
	}
#define SVC 0xd4000001
/* The offset of a conditional branch, and its condition, may be any. */
#define ANY_BRANCH 0x00ffffe0

struct part {
	u32 code, ignored;
};

static const struct pattern {
	/* It begins with these, and ends with the first `last`, if it has one, within so many. */
	struct part first[MAX_PARTS];
	u32 last;
	u32 within;
	/* How many bytes at its start and at its end the rule does not cover. */
	u16 before, after;
	enum rule_kind kind;
	const char *name;
} patterns[] = {
	/* In the vDSO, and in musl. */
	{ { { SET_CALL(RT_SIGRETURN) }, { SVC } }, .kind = RULE_SIGNAL, "__kernel_rt_sigreturn" },
	/* mov x0, x19; cbnz x0, setcontext; b exit: on to uc_link, if there is one. */
	{ { HINT, { 0xaa1303e0 }, { 0xb5000000, ANY_BRANCH }, { 0x14000000, 0x83ffffff } },
	  .kind = RULE_END,
	  "__startcontext" },
	/* stp x8, x9, [sp, #-208]! */
	{ { HINT, { 0xa9b327e8 } }, .after = INSTRUCTION_BYTES, RULE_BINDING },
	/* setcontext loads X18 and X19 first from the ucontext, and X0 itself last. */
	{ { { 0xa954cc12 }, { 0xa955d414 } }, 0xa94b8400, 80, .kind = RULE_CONTEXT },
	/* That, and br x16. */
	{ { { 0xa94b8400 }, { 0xd61f0200 } }, .before = INSTRUCTION_BYTES, .kind = RULE_RESUME },
	/*
	 * Up to cmp x0, #0 and the branch that the child takes. A thread that is in a system call
	 * is looked up by the instruction's last byte.
	 */
	{ { { SET_CALL(CLONE) }, { SVC }, { 0xf100001f } },
	  .within = 4,
	  .before = 7,
	  .kind = RULE_CLONE },
	{ { { SET_CALL(CLONE3) }, { SVC }, { 0xf100001f } },
	  .within = 4,
	  .before = 7,
	  .kind = RULE_CLONE },
	/* musl's has cbz x0 over a ret. The child pops its function and argument, and calls it. */
	{ { { SET_CALL(CLONE) }, { SVC }, { 0xb4000040 } },
	  .within = 4,
	  .before = 7,
	  .kind = RULE_CLONE },
	{ { { 0xa8c103e1 }, { 0xd63f0020 }, { SET_CALL(EXIT) } }, .within = 4, .kind = RULE_END },
};

/* How many instructions the match has, or 0. */
static size_t match(const struct pattern *pattern, const u32 *code, size_t available)
{
	size_t count = 0;

	for (; count < MAX_PARTS && pattern->first[count].code; count++)
		if (count == available ||
		    (code[count] & ~pattern->first[count].ignored) != pattern->first[count].code)
			return 0;
	if (!pattern->last)
		return MIN(MAX(count, pattern->within), available);
	for (; count < MIN(pattern->within, available); count++)
		if (code[count] == pattern->last)
			return count + 1;
	return 0;
}

static void add_matches(GArray *found, const struct pattern *pattern, const u32 *code, size_t count,
			u64 address)
{
	for (size_t at = 1; at < count && found->len < MAX_TRAMPOLINES; at++) {
		size_t length = (code[at] & ~pattern->first->ignored) == pattern->first->code
					? match(pattern, code + at, count - at)
					: 0;
		u64 start = address + at * INSTRUCTION_BYTES;
		struct trampoline trampoline = {
			{ pattern->name ? start - 1 : start + pattern->before,
			  start + length * INSTRUCTION_BYTES - pattern->after },
			pattern->kind,
			pattern->name
		};

		/* A frame of other code would be looked up by the byte before it. */
		if (length && !(pattern->name && is_call(code[at - 1])))
			g_array_append_val(found, trampoline);
	}
}

/* Go has the kernel return from its signal handlers, through the vDSO. */
GArray *trampolines_find(struct elf_file *file, const GArray *go_functions)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct trampoline));
	GElf_Shdr header;
	bool is_all_go = go_functions->len && !elf_file_section(file, ".eh_frame", &header);
	const Elf_Data *text = !is_all_go && elf_file_may_hold_libc(file)
				       ? elf_file_section(file, ".text", &header)
				       : NULL;

	for (size_t i = 0;
	     text && (uintptr_t)text->d_buf % INSTRUCTION_BYTES == 0 && i < G_N_ELEMENTS(patterns);
	     i++)
		add_matches(found, &patterns[i], text->d_buf, text->d_size / INSTRUCTION_BYTES,
			    header.sh_addr);
	ranges_sort(found);
	return found;
}
