/* What is read off arm64's instructions, in Debian's own libraries; and USDT's operands. */
#include "elf/machine_code.h"

#include <fcntl.h>

#include "arch_instructions.h"
#include "elf/exits.h"
#include "elf/functions.h"
#include "elf/usdt.h"
#include "support/run.h"

#ifdef __aarch64__
#define LIBRARIES "/usr/lib/aarch64-linux-gnu/"
#else
#define LIBRARIES "/usr/aarch64-linux-gnu/lib/"
#endif

static struct elf_file *open_library(const char *path)
{
	struct elf_file *file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC), NULL);

	ck_assert_msg(file, "cannot read %s", path);
	return file;
}

static struct address_range function_range(struct elf_file *file, const char *name)
{
	const struct elf_symbol *symbol = elf_file_symbol(file, name);

	ck_assert_msg(symbol, "there is no %s", name);
	return (struct address_range){ symbol->address, symbol->address + symbol->size };
}

static bool refers_to(const GArray *references, enum reference_kind kind, u64 address)
{
	for (guint i = 0; i < references->len; i++)
		if (g_array_index(references, struct code_reference, i).kind == kind &&
		    g_array_index(references, struct code_reference, i).address == address)
			return true;
	return false;
}

START_TEST(a_call_is_followed_through_the_plt)
{
	g_autoptr(ElfFile) libc = open_library(LIBRARIES "libc.so.6");
	g_autoptr(GArray) references = code_references(libc, function_range(libc, "strdup"));

	ck_assert(refers_to(references, REFERENCE_CALL, function_range(libc, "malloc").start));
}
END_TEST

/* It lies past a return, behind a branch that only a damaged heap takes. */
START_TEST(a_message_leads_to_the_function_that_says_it)
{
	g_autoptr(ElfFile) libc = open_library(LIBRARIES "libc.so.6");
	g_autoptr(GArray) functions = functions_read(libc);
	g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	u64 text = constant_text_address(libc, "realloc(): invalid pointer");
	struct address_range speaker = function_range(libc, "realloc");

	g_array_append_val(targets, ((struct address_range){ text, text + 1 }));

	g_autoptr(GArray) naming = functions_naming(libc, functions, targets);
	g_autoptr(GArray) references = code_references(libc, speaker);

	ck_assert_uint_eq(naming->len, 1);
	ck_assert_uint_eq(g_array_index(naming, struct address_range, 0).start, speaker.start);
	ck_assert(refers_to(references, REFERENCE_DATA, text));
}
END_TEST

/* It calls __cxa_get_globals, whose second word is the count. */
START_TEST(an_accessor_leads_to_a_descriptor)
{
	g_autoptr(ElfFile) library = open_library(LIBRARIES "libstdc++.so.6");
	struct access_path path;

	ck_assert(code_returned_value(
		library, function_range(library, "_ZSt19uncaught_exceptionsv").start, &path));
	ck_assert_uint_eq(path.tls.model, TLS_DESCRIPTOR);
	ck_assert_uint_eq(elf_file_relocation(library, path.tls.value)->type, R_AARCH64_TLSDESC);
	ck_assert_uint_eq(path.load_count, 1);
	ck_assert_int_eq(path.tls.addend, 8);
}
END_TEST

/* It jumps to one form of memset by its address, and that is far too busy to probe. */
START_TEST(calloc_is_left_before_memset)
{
	g_autoptr(ElfFile) libc = open_library(LIBRARIES "libc.so.6");
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
	struct address_range body = function_range(libc, "calloc");
	guint jumps = 0;

	add_exit_points(libc, body.start, PROBE_HIT, points);
	for (guint i = 0; i < points->len; i++) {
		u64 address = g_array_index(points, struct probe_point, i).address;
		u32 code = 0;

		elf_file_read(libc, address, &code, sizeof(code));
		ck_assert(is_return(code) ||
			  (is_direct_jump(code) && range_contains(&body, address)));
		jumps += !is_return(code);
	}
	ck_assert_uint_eq(jumps, 1);
	ck_assert_uint_gt(points->len, jumps);
}
END_TEST

static const struct {
	const char *text;
	bool readable;
	struct probe_argument argument;
} operands[] = {
	{ "8@x0", true, { 0, ARGUMENT_IN_REGISTER, REGISTER_X0, .bytes = 8 } },
	{ "-4@w19", true, { 0, ARGUMENT_IN_REGISTER, REGISTER_X19, .bytes = 4, true } },
	{ "8@sp", true, { 0, ARGUMENT_IN_REGISTER, REGISTER_SP, .bytes = 8 } },
	{ "-4@-9", true, { -9, ARGUMENT_CONSTANT, .bytes = 4, true } },
	{ "8@[sp]", true, { 0, ARGUMENT_IN_MEMORY, REGISTER_SP, .bytes = 8 } },
	{ "-4@[sp, 36]", true, { 36, ARGUMENT_IN_MEMORY, REGISTER_SP, .bytes = 4, true } },
	{ "2@[x29, #-20]", true, { -20, ARGUMENT_IN_MEMORY, REGISTER_FP, .bytes = 2 } },
	{ "1@[x1, x2]", true, { 0, ARGUMENT_IN_MEMORY, REGISTER_X1, REGISTER_X2, 1, 1 } },
	{ "8@[x1, x2, lsl 3]", true, { 0, ARGUMENT_IN_MEMORY, REGISTER_X1, REGISTER_X2, 8, 8 } },
	{ "8@[x1, w2, sxtw 3]" },
	{ "4@[x0, #:lo12:counter]" },
	{ "8@counter" },
	{ "8@x31" },
	{ "8f@v0" },
};

START_TEST(an_operand_is_read_or_refused)
{
	g_autofree char *text = g_strconcat("8@x8 ", operands[_i].text, " 8@x8", NULL);
	g_auto(GStrv) texts = usdt_split_arguments(&(struct usdt_note){ .arguments = text });
	struct probe_argument argument;

	ck_assert_uint_eq(g_strv_length(texts), 3);
	ck_assert_int_eq(usdt_parse_argument(texts[1], &argument), operands[_i].readable);
	if (operands[_i].readable)
		ck_assert_mem_eq(&argument, &operands[_i].argument, sizeof(argument));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_call_is_followed_through_the_plt);
	tcase_add_test(tests, a_message_leads_to_the_function_that_says_it);
	tcase_add_test(tests, an_accessor_leads_to_a_descriptor);
	tcase_add_test(tests, calloc_is_left_before_memset);
	tcase_add_loop_test(tests, an_operand_is_read_or_refused, 0, G_N_ELEMENTS(operands));
}
