/* The PHP walker on the oldest kernel. */
#include "support/runtime/php.h"

START_TEST(stacks_equal_debug_backtrace)
{
	enum php_mode mode = _i ? PHP_FUNCTION_JIT : PHP_PLAIN;
	struct recorded places = record(
		"-F 199 --frames lang --lines -- env SECONDS_HERE=0.1 %s" PHP_PROGRAM("places"),
		php_in(mode));

	assert_php_places(&places, mode);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, stacks_equal_debug_backtrace, 0, 2);
}
