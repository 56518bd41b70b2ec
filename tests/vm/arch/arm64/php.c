/* What tests/e2e/php checks of PHP's code and events, at the pace of an emulated processor. */
#include "support/runtime/php.h"

#include "support/events.h"

/* In the second round it runs what it compiled in the first. */
START_TEST(stacks_in_traces_equal_debug_backtrace)
{
	struct recorded places =
		record("-F 199 --frames lang --lines -- env SECONDS_HERE=0.1 %s" PHP_PROGRAM(
			       "places") " 2",
		       php_in(PHP_TRACING_JIT));

	assert_php_places(&places, PHP_TRACING_JIT);
}
END_TEST

START_TEST(compiled_code_and_patterns_have_their_callers)
{
	struct recorded split = record("-F 299 -- %s" PHP_PROGRAM("split") " 8", php_in(_i));
	const char *patterns = folded_select(folded_view(&split, "--frames all"), ";patterns;");

	assert_whole(&split, 0.99);
	assert_share(patterns, ";patterns;preg_match(_all)?(;|$)", 0.95);
	assert_share(patterns, ";pcre2_jit_match_8;([^;]*;)?\\[jit\\]", 0.2);
	assert_share(folded_select(split.folded, ";fibonacci"),
		     ";calls(;fibonacci){1,21}(;(?!fib)|$)", 1);
}
END_TEST

/* The interpreter saves no op in a loop such as this: it is in a register. */
START_TEST(the_innermost_frame_has_the_line_that_runs)
{
	struct recorded loop = record("-F 199 --frames lang --lines -- %s -r 'function idle() {\n"
				      "getmypid();\n"
				      "for ($i = 0; $i < 20000000; $i++);\n"
				      "} idle();'",
				      php_in(PHP_PLAIN));

	assert_share(folded_select(loop.folded, ";idle "), ";idle [^;]*:3\\)(;[^;]*_\\[k\\])*$",
		     0.95);
}
END_TEST

START_TEST(collections_agree_with_gc_status)
{
	struct recorded gc =
		record("-e gc -- %s -dmemory_limit=-1" PHP_PROGRAM("collects"), php_in(PHP_PLAIN));

	assert_php_collections(&gc);
}
END_TEST

START_TEST(a_sleep_is_in_wall_time)
{
	struct recorded wall =
		record("-e wall --frames lang -- %s -r 'function nap() { sleep(1); } nap();'",
		       php_in(php_mode_count() - 1));

	ck_assert_int_ge(folded_sum(wall.folded, ";nap;sleep;\\[sleep\\]"), 950000);
}
END_TEST

void add_tests(TCase *tests)
{
	int modes = php_mode_count();

	if (modes > PHP_TRACING_JIT)
		tcase_add_test(tests, stacks_in_traces_equal_debug_backtrace);
	tcase_add_loop_test(tests, compiled_code_and_patterns_have_their_callers, PHP_OPCACHE,
			    modes);
	tcase_add_test(tests, the_innermost_frame_has_the_line_that_runs);
	tcase_add_test(tests, collections_agree_with_gc_status);
	tcase_add_test(tests, a_sleep_is_in_wall_time);
}
