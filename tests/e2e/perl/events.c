/* Perl's calls. */
#include "support/events.h"
#include "support/runtime/perl.h"

START_TEST(calls_are_exact)
{
	struct recorded calls = record("-e calls -- %s" PERL_PROGRAM("fib"), TEST_PERL);

	assert_fib_calls(&calls, "main::");
	ck_assert_int_eq(folded_sum(calls.folded, "\\);main::jumper$"), 25);
	ck_assert_int_eq(folded_sum(calls.folded, "\\);main::landing$"), 25);
	ck_assert_int_eq(folded_sum(calls.folded, ";main::landing;List::Util::max$"), 25);
	assert_whole(&calls, 0.99);
}
END_TEST

START_TEST(what_perl_cannot_give_is_refused)
{
	g_autofree char *gc = g_strdup_printf("-e gc -- %s -e 1", TEST_PERL);

	assert_contains(refusal(1, gc), "cannot give -e gc: it counts references");
}
END_TEST

START_TEST(growth_is_charged_to_the_sub_that_plants_it)
{
	struct recorded growth = record(
		"-e rss -- %s -MPOSIX -e 'sub plant { push @kept, \"x\" x 4000 for 1 .. 50000 } "
		"plant(); POSIX::_exit(0)'",
		TEST_PERL);

	assert_near(folded_sum(growth.folded, ";main::plant(;|$)"), 200e6, 0.1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, calls_are_exact);
	tcase_add_test(tests, what_perl_cannot_give_is_refused);
	tcase_add_test(tests, growth_is_charged_to_the_sub_that_plants_it);
}
