/* The Perl walker on the oldest kernel. */
#include "support/runtime/perl.h"

START_TEST(stacks_equal_callers)
{
	struct recorded places = record(
		"-F 199 --frames lang --lines -- env SECONDS_HERE=0.1 %s" PERL_PROGRAM("places"),
		TEST_PERL);

	assert_perl_places(&places);
	assert_whole(&places, 0.99);
	assert_contains(places.folded, ";List::Util::first (");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_callers);
}
