#include "elf/trampolines.h"

#include <string.h>

#include "arch.h"
#include "elf/go_functions.h"

#define CODE(bytes)                                                                                \
	{                                                                                          \
		bytes, sizeof(bytes) - 1                                                           \
	}
#define ENDBR64 "\xf3\x0f\x1e\xfa"
/* mov $SYS_rt_sigreturn, %rax */
#define SIGNAL_RETURN "\x48\xc7\xc0\x0f\x00\x00\x00"
#define SYSCALL "\x0f\x05"
/* mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi: on to uc_link, if there is one. */
#define FOLLOW_LINK "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"
#define HLT "\xf4"
/* setcontext and swapcontext load SP and BX first from the ucontext, and DX itself last. */
#define LOAD_SP_BX "\x48\x8b\xa2\xa0\x00\x00\x00\x48\x8b\x9a\x80\x00\x00\x00"
#define LOAD_DX "\x48\x8b\x92\x88\x00\x00\x00"
/* xor %eax, %eax; ret */
#define RETURN_0 "\x31\xc0\xc3"
/* mov $SYS_clone, %eax, or $SYS_clone3; syscall; test %rax, %rax */
#define CLONE(number) "\xb8" number "\x00\x00" SYSCALL "\x48\x85\xc0"
/* jz over; ret */
#define PARENT_RETURNS "\x74\x01\xc3"
#define CALL "\xe8"

enum {
	RETURN = 0xc3,
	CALL_BYTES = 5,
	MAX_TRAMPOLINES = 16,
	/* What is looked at before a match. */
	LEAD_BYTES = 16,
};

struct bytes {
	const char *code;
	size_t count;
};

static const struct pattern {
	/* It begins with `first`, and ends with the furthest `last` within so many bytes. */
	struct bytes first, last;
	size_t within;
	/* How many bytes at its start and at its end the rule does not cover. */
	size_t before, after;
	enum rule_kind kind;
	const char *name;
} patterns[] = {
	{ CODE(SIGNAL_RETURN), CODE(SYSCALL), 9, .kind = RULE_SIGNAL, "__restore_rt" },
	{ CODE(FOLLOW_LINK), CODE(HLT), 28, .kind = RULE_END, "__start_context" },
	/* A C library that knows of shadow stacks has two ways out, and the usual one is last. */
	{ CODE(LOAD_SP_BX), CODE(LOAD_DX RETURN_0), 400, .after = 3, RULE_CONTEXT },
	{ CODE(LOAD_DX RETURN_0), CODE(RETURN_0), 10, .before = 7, .kind = RULE_RESUME },
	/* A thread that is in a system call is looked up by the instruction's last byte. */
	{ CODE(CLONE("\x38\x00")), CODE(PARENT_RETURNS), 19, .before = 6, .kind = RULE_CLONE },
	{ CODE(CLONE("\xb3\x01")), CODE(PARENT_RETURNS), 19, .before = 6, .kind = RULE_CLONE },
};

/* musl begins a thread by calling its function, and passing the result to one that never returns.
 */
static const struct root {
	struct bytes passes_on;
	const char *next, *name;
} roots[] = {
	/* mov %eax, %edi */
	{ CODE("\x89\xc7" CALL), "exit", "libc_start_main_stage2" },
	/* mov %rax, %rdi */
	{ CODE("\x48\x89\xc7" CALL), "pthread_exit", "start" },
	/* movslq %eax, %rdi */
	{ CODE("\x48\x63\xf8" CALL), "pthread_exit", "start_c11" },
};

static const u8 *find(const u8 *from, const u8 *end, struct bytes wanted)
{
	return memmem(from, end - from, wanted.code, wanted.count);
}

/* NULL if it has no end before the next of its kind. */
static const u8 *end_of_match(const struct pattern *pattern, const u8 *at, const u8 *limit)
{
	const u8 *end = NULL;

	limit = at + MIN(pattern->within, (size_t)(limit - at));
	limit = find(at + 1, limit, pattern->first) ?: limit;
	for (; (at = find(at, limit, pattern->last)); at++)
		end = at + pattern->last.count - pattern->after;
	return end;
}

/* The byte before a function, or NULL if a frame of other code may be looked up by it. */
static const u8 *padding_before(const u8 *code)
{
	const size_t mark = strlen(ENDBR64);
	u64 before;

	code -= memcmp(code - mark, ENDBR64, mark) == 0 ? mark : 0;
	memcpy(&before, code - sizeof(before), sizeof(before));
	return code[-1] != RETURN && !ends_in_call(before) ? code - 1 : NULL;
}

static void add_matches(GArray *found, const struct pattern *pattern, const u8 *code, size_t size,
			u64 address)
{
	if (size <= LEAD_BYTES)
		return;
	for (const u8 *at = code + LEAD_BYTES;
	     found->len < MAX_TRAMPOLINES && (at = find(at, code + size, pattern->first)); at++) {
		const u8 *start = pattern->name ? padding_before(at) : at + pattern->before;
		const u8 *end = end_of_match(pattern, at, code + size);

		if (start && end)
			g_array_append_vals(found,
					    &(struct trampoline){ { address + (start - code),
								    address + (end - code) },
								  pattern->kind,
								  pattern->name },
					    1);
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

/* Only musl's shared library has the first of these. */
static bool is_of_musl(struct elf_file *file, const char *name, u64 address)
{
	const struct elf_symbol *symbol =
		elf_file_symbol(file, "__dls3") ? elf_file_symbol(file, name) : NULL;

	return symbol && symbol->address == address;
}

/* `code` follows a call through a pointer, and holds the root's own call of `next`. */
static bool is_root(struct elf_file *file, const struct root *root, const u8 *code, u64 address)
{
	u64 before;
	s32 distance;

	memcpy(&before, code - sizeof(before), sizeof(before));
	memcpy(&distance, code + root->passes_on.count, sizeof(distance));
	return ends_in_call(before) && code[-CALL_BYTES] != (u8)*CALL &&
	       is_of_musl(file, root->next,
			  address + root->passes_on.count + sizeof(distance) + distance);
}

static void add_root(GArray *found, struct elf_file *file, const struct root *root,
		     const Elf_Data *text, u64 address)
{
	if (text->d_size <= 2ULL * LEAD_BYTES)
		return;

	const u8 *code = text->d_buf, *end = code + text->d_size - LEAD_BYTES;

	for (const u8 *at = code + LEAD_BYTES;
	     found->len < MAX_TRAMPOLINES && (at = find(at, end, root->passes_on)); at++) {
		u64 start = address + (at - code);
		struct trampoline whole = { { start - 1,
					      start + root->passes_on.count + sizeof(s32) },
					    RULE_END,
					    root->name };

		if (is_root(file, root, at, start))
			g_array_append_val(found, whole);
	}
}

static void add_from_text(GArray *found, struct elf_file *file)
{
	GElf_Shdr header;
	const Elf_Data *text = elf_file_section(file, ".text", &header);

	for (size_t i = 0; text && i < G_N_ELEMENTS(patterns); i++)
		add_matches(found, &patterns[i], text->d_buf, text->d_size, header.sh_addr);
	for (size_t i = 0; text && i < G_N_ELEMENTS(roots); i++)
		add_root(found, file, &roots[i], text, header.sh_addr);
}

GArray *trampolines_find(struct elf_file *file, const GArray *go_functions)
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
