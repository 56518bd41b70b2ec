/* PHP frames, held against debug_backtrace, against the program's own clock and against known
 * names. */
#include <math.h>

#include "support/events.h"
#include "support/runtime/php.h"

START_TEST(stacks_equal_debug_backtrace)
{
	/* In the second round the tracing JIT runs what it compiled in the first. */
	struct recorded places =
		record("-F 999 --frames lang --lines -- %s" PHP_PROGRAM("places") " %d", php_in(_i),
		       _i == PHP_TRACING_JIT ? 2 : 1);

	assert_php_places(&places, _i);
}
END_TEST

START_TEST(shares_match_the_programs_own_clock)
{
	/* With 12,000 samples, 2 points are over 4 standard deviations. */
	struct recorded split = record("-F 7999 -- %s" PHP_PROGRAM("split") " 1.5", php_in(_i));
	const char *parts = folded_select(split.folded, ";(calls|loops|patterns|digests)(;|$)");
	g_auto(GStrv) words = g_strsplit_set(split.run.out, " \n", 0);

	ck_assert_int_eq(g_strv_length(words), 9);
	for (char **word = words; word[1]; word += 2) {
		g_autofree char *pattern = g_strdup_printf(";%s(;|$)", word[0]);
		double error = folded_share(parts, pattern) - g_ascii_strtod(word[1], NULL);

		g_debug("%s is off by %.2f points", word[0], 100 * error);
		ck_assert_msg(fabs(error) < 0.02, "%s: %f, but its clock says %s", word[0],
			      folded_share(parts, pattern), word[1]);
	}
	assert_whole(&split, 0.995);
	assert_share(folded_select(parts, ";digests"), ";digests;(md5|sha1)(;|$)", 0.95);
	assert_share(folded_select(parts, ";patterns"), ";patterns;preg_match(_all)?(;|$)", 0.95);
}
END_TEST

/* The interpreter saves no op in a loop such as this. */
START_TEST(the_innermost_frame_has_the_line_that_runs)
{
	write_file(scratch_path("loop.php"), "<?php function idle() {\n"
					     "getmypid();\n"
					     "for ($i = 0; $i < 100000000; $i++);\n"
					     "} idle();");

	struct recorded loop = record("-F 999 --frames lang --lines -- %s %s", php_in(PHP_PLAIN),
				      scratch_path("loop.php"));

	assert_share(folded_select(loop.folded, ";idle "), ";idle [^;]*:3\\)$", 0.95);
}
END_TEST

/* From 8.4 such a call has no frame. The op that made it is the last to be saved before the loop.
 */
START_TEST(an_internal_function_has_its_own_time_and_no_more)
{
	write_file(scratch_path("calls.php"),
		   "<?php function long($text) { return str_replace('a', 'bb', $text); }\n"
		   "function short($text) { $n = strpos($text, 'a');\n"
		   "  for ($i = 0; $i < 100000; $i++) $n = ($n + $i) % 9; return $n; }\n"
		   "$text = str_repeat('a', 100000);\n"
		   "for ($round = 0; $round < 200; $round++) { long($text); short($text); }");

	struct recorded calls =
		record("-F 1999 --frames lang -- %s %s", php_in(_i), scratch_path("calls.php"));

	assert_share(folded_select(calls.folded, ";long"), ";long;str_replace$", 0.9);
	assert_share(folded_select(calls.folded, ";short"), ";short$", 0.9);
}
END_TEST

START_TEST(reused_code_never_has_another_name)
{
	struct recorded churn =
		record("-F 4999 --lines -- %s" PHP_PROGRAM("churn") " 0.5", php_in(_i));

	assert_whole(&churn, 0.99);
	assert_share(folded_select(churn.folded, ";hash .*;PHP_MD5Update"),
		     ";({main}|Pink::{closure[^;]*}) [^;]*code:2\\);hash ", 1);
	assert_share(folded_select(churn.folded, ";hash .*;PHP_SHA1Update"),
		     ";({main}|Blue::{closure[^;]*}) [^;]*code:3\\);hash ", 1);
}
END_TEST

START_TEST(deep_stacks_are_whole_up_to_the_limit)
{
	struct recorded whole = record("--frames lang -- %s" PHP_PROGRAM(
					       "deep") " calls=4000 callbacks=1000 generators=128",
				       php_in(PHP_PLAIN));
	struct recorded cut =
		record("--frames lang -- %s" PHP_PROGRAM("deep") " calls=20000 generators=500",
		       php_in(PHP_PLAIN));

	assert_share(folded_select(whole.folded, ";calls;spin"),
		     "^[^;]*;{main} [^;]*(;calls)+;spin", 1);
	assert_share(folded_select(whole.folded, ";callbacks;spin"),
		     "^[^;]*;{main} [^;]*;callbacks(;array_map;callbacks)+;spin", 1);
	assert_share(folded_select(whole.folded, ";delegate;spin"),
		     ";generators;iterator_count(;delegate){129};spin", 1);
	assert_share(folded_select(cut.folded, ";calls;spin"), "^[^;]*;\\[truncated\\];calls;", 1);
	assert_share(folded_select(cut.folded, ";delegate;spin"),
		     "^[^;]*;\\[truncated\\](;delegate){129};spin", 1);
}
END_TEST

void add_tests(TCase *tests)
{
	int modes = php_mode_count();

	tcase_add_loop_test(tests, stacks_equal_debug_backtrace, 0, modes);
	tcase_add_loop_test(tests, shares_match_the_programs_own_clock, PHP_OPCACHE, modes);
	tcase_add_test(tests, the_innermost_frame_has_the_line_that_runs);
	tcase_add_loop_test(tests, an_internal_function_has_its_own_time_and_no_more, PHP_OPCACHE,
			    modes);
	tcase_add_loop_test(tests, reused_code_never_has_another_name, PHP_PLAIN, PHP_OPCACHE + 1);
	tcase_add_test(tests, deep_stacks_are_whole_up_to_the_limit);
}
