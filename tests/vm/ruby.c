/* Ruby's walker under the oldest kernel. */
#include "support/runtime/ruby.h"

START_TEST(stacks_equal_caller_locations)
{
	struct recorded places = record(
		"-F 199 --frames lang --lines -- env SECONDS_HERE=0.1 %s --disable-gems " RUBY_PROGRAM(
			"places"),
		TEST_RUBY);

	assert_ruby_places(places);
	assert_whole(&places, 0.99);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_caller_locations);
}
