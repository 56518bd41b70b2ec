/* The PHP walker on the oldest kernel. */
#include "support/runtime/php.h"

START_TEST(stacks_equal_debug_backtrace)
{
	struct recorded places = record(
		"-F 199 --frames lang --lines -- env SECONDS_HERE=0.1 %s" PHP_PROGRAM("places"),
		php_in(PHP_FUNCTION_JIT));

	assert_php_places(&places);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_debug_backtrace);
}
