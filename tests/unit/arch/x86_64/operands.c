/* USDT's operands on x86-64. */
#include "elf/usdt.h"
#include "support/suite.h"

static const struct {
	const char *text;
	bool readable;
	struct probe_argument argument;
} operands[] = {
	{ "8@%rax", true, { 0, ARGUMENT_IN_REGISTER, REGISTER_AX, .bytes = 8 } },
	{ "-4@%r9d", true, { 0, ARGUMENT_IN_REGISTER, REGISTER_R9, .bytes = 4, true } },
	{ "1@%dil", true, { 0, ARGUMENT_IN_REGISTER, REGISTER_DI, .bytes = 1 } },
	{ "-4@$-9", true, { -9, ARGUMENT_CONSTANT, .bytes = 4, true } },
	{ "8@(%rsp)", true, { 0, ARGUMENT_IN_MEMORY, REGISTER_SP, .bytes = 8 } },
	{ "-2@-20(%rbp)", true, { -20, ARGUMENT_IN_MEMORY, REGISTER_BP, .bytes = 2, true } },
	{ "8@16(%rax,%rdx,8)", true, { 16, ARGUMENT_IN_MEMORY, REGISTER_AX, REGISTER_DX, 8, 8 } },
	{ "4@counter(%rip)" },
	{ "8@8(%rip)" },
	{ "1@%ah" },
	{ "8f@%xmm0" },
	{ "3@\n" },
	{ "" },
};

START_TEST(an_operand_is_read_or_refused)
{
	struct probe_argument argument;

	ck_assert_int_eq(usdt_parse_argument(operands[_i].text, &argument), operands[_i].readable);
	if (operands[_i].readable)
		ck_assert_mem_eq(&argument, &operands[_i].argument, sizeof(argument));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, an_operand_is_read_or_refused, 0, G_N_ELEMENTS(operands));
}
