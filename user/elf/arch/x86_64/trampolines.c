#include "elf/trampolines.h"

#include <string.h>

#include "arch.h"

#define CODE(bytes) bytes, sizeof(bytes) - 1
#define ENDBR64 "\xf3\x0f\x1e\xfa"

enum {
	RETURN = 0xc3,
	MAX_TRAMPOLINES = 16,
};

static const struct pattern {
	const char *code;
	size_t bytes;
	enum rule_kind kind;
	const char *name;
} patterns[] = {
	/* mov $SYS_rt_sigreturn, %rax; syscall */
	{ CODE("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"), RULE_SIGNAL, "__restore_rt" },
	/* mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi: on to uc_link, if there is one. */
	{ CODE("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), RULE_END, "__start_context" },
};

/* No frame of other code is ever looked up by the byte before this one. */
static bool follows_padding(const u8 *code)
{
	u64 before;

	memcpy(&before, code - sizeof(before), sizeof(before));
	return code[-1] != RETURN && !ends_in_call(before);
}

static void add_matches(GArray *found, const struct pattern *pattern, const Elf_Data *text,
			u64 address)
{
	const u8 *start = text->d_buf, *end = start + text->d_size;
	const size_t mark = strlen(ENDBR64);

	for (const u8 *at = start + mark + sizeof(u64);
	     found->len < MAX_TRAMPOLINES &&
	     (at = memmem(at, end - at, pattern->code, pattern->bytes));
	     at++) {
		const u8 *entry = memcmp(at - mark, ENDBR64, mark) == 0 ? at - mark : at;
		struct trampoline trampoline = {
			{ address + (entry - start) - 1, address + (at - start) + pattern->bytes },
			pattern->kind,
			pattern->name,
		};

		if (follows_padding(entry))
			g_array_append_val(found, trampoline);
	}
}

GArray *trampolines_find(const struct elf_file *file)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct trampoline));
	GElf_Shdr header;
	const Elf_Data *text =
		elf_file_may_hold_libc(file) ? elf_file_section(file, ".text", &header) : NULL;

	for (size_t i = 0; text && text->d_size > 2 * sizeof(u64) && i < G_N_ELEMENTS(patterns);
	     i++)
		add_matches(found, &patterns[i], text, header.sh_addr);
	ranges_sort(found);
	return found;
}
