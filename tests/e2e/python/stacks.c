/* Python's stacks where they are not a running interpreter's alone: JIT code, greenlets, sleep. */
#include "support/runtime/python.h"

/* Versions that have neither ignore both. */
START_TEST(generated_code_is_unwound_and_hidden)
{
	g_autofree char *python =
		g_strdup_printf(_i ? "env PYTHON_JIT=1 %s" : "%s -X perf", TEST_PYTHON);
	struct recorded mixed = record_python("-F 997", python, PYTHON_PROGRAM("compiled.py"));
	const char *all =
		run_ok(WHOLESTACK " report %s --frames all -f folded -o -", mixed.saved).out;

	assert_whole(&mixed, 0.95);
	assert_share(folded_select(mixed.folded, "^[^[]*;hot"), ";<module> [^;]*;main;hot", 0.98);
	ck_assert_int_eq(folded_sum(mixed.folded, ";py::.*;hot"), 0);
	if (g_str_equal(mixed.run.out, "1\n"))
		assert_share(all, ";\\[jit\\];hot", 0.5);
}
END_TEST

START_TEST(a_greenlet_is_a_stack_of_its_own)
{
	struct recorded mixed =
		record_python("-F 997", TEST_PYTHON, PYTHON_PROGRAM("greenlets.py"));

	assert_whole(&mixed, 0.95);
	assert_share(folded_select(mixed.folded, ";at_once;spin"),
		     "^[^;]*;[^;]*greenlet[^;]*;at_once;spin", 1);
	assert_share(folded_select(mixed.folded, ";later;spin"),
		     "^[^;]*;[^;]*greenlet[^;]*;later;spin", 1);
	assert_share(folded_select(mixed.folded, ";afterwards;spin"),
		     ";__libc_start_main;.*<module> [^;]*;afterwards;spin", 1);
}
END_TEST

START_TEST(dump_shows_each_sleeping_thread)
{
	assert_python_sleepers();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, generated_code_is_unwound_and_hidden, 0, 2);
	tcase_add_test(tests, dump_shows_each_sleeping_thread);
	/* Only Debian's Python is given the package. */
	if (!g_getenv("TEST_PYTHON"))
		tcase_add_test(tests, a_greenlet_is_a_stack_of_its_own);
}
