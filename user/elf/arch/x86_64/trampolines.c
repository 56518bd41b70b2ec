#include "elf/trampolines.h"

#include <string.h>

#include "arch.h"
#include "elf/go_functions.h"

#define CODE(bytes) bytes, sizeof(bytes) - 1
#define ENDBR64 "\xf3\x0f\x1e\xfa"

enum {
	RETURN = 0xc3,
	MAX_TRAMPOLINES = 16,
	/* What is looked at before a match. */
	LEAD_BYTES = 16,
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

static void add_matches(GArray *found, const struct pattern *pattern, const u8 *start, size_t size,
			u64 address)
{
	const size_t mark = strlen(ENDBR64);

	if (size <= LEAD_BYTES)
		return;
	for (const u8 *at = start + LEAD_BYTES;
	     found->len < MAX_TRAMPOLINES &&
	     (at = memmem(at, start + size - at, pattern->code, pattern->bytes));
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

static void add_from_go(GArray *found, const struct elf_file *file, const GArray *go_functions)
{
	for (guint i = 0; i < go_functions->len; i++) {
		const struct go_function *function =
			&g_array_index(go_functions, struct go_function, i);
		u64 address = function->range.start - LEAD_BYTES;
		u8 code[2 * LEAD_BYTES];

		if (g_str_has_prefix(function->name, "runtime.sigreturn"))
			add_matches(found, &patterns[0], code,
				    elf_file_read(file, address, code, sizeof(code)), address);
	}
}

static void add_from_text(GArray *found, const struct elf_file *file)
{
	GElf_Shdr header;
	const Elf_Data *text = elf_file_section(file, ".text", &header);

	for (size_t i = 0; text && i < G_N_ELEMENTS(patterns); i++)
		add_matches(found, &patterns[i], text->d_buf, text->d_size, header.sh_addr);
}

GArray *trampolines_find(const struct elf_file *file, const GArray *go_functions)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct trampoline));
	GElf_Shdr header;
	bool is_all_go = go_functions->len && !elf_file_section(file, ".eh_frame", &header);

	if (!is_all_go && elf_file_may_hold_libc(file))
		add_from_text(found, file);
	else
		add_from_go(found, file, go_functions);
	ranges_sort(found);
	return found;
}
