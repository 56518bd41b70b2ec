/* -e malloc, on a program that allocates and leaks known amounts. */
#include <math.h>

#include "support/events.h"

START_TEST(each_call_is_counted_once)
{
	struct recorded all = record("-e malloc -i 1 -- " LEAKY " 2000");
	const char *blocks = folded_view(&all, "--value objects");

	assert_whole(&all, 1);
	ck_assert_int_eq(folded_sum(all.folded, ";churn;malloc$"), 200000);
	ck_assert_int_eq(folded_sum(all.folded, ";leak_each_way;"), 7654417);
	ck_assert_int_eq(folded_sum(blocks, ";leak_each_way;"), 7);
	ck_assert_int_eq(folded_sum(all.folded, ";resize;"), 111010);
}
END_TEST

START_TEST(a_leak_is_found_to_the_byte)
{
	struct recorded live = record("-e malloc --live -i 1 -- " LEAKY " 2000");

	assert_leaks(&live);
	ck_assert_int_eq(folded_sum(folded_view(&live, "--value bytes"), ";churn;"), 200000);
	assert_contains(folded_view(&live, "-f hprof"), "777000");
}
END_TEST

START_TEST(the_default_interval_scales_small_blocks_and_keeps_large_ones)
{
	struct recorded some = record("-e malloc -- " LEAKY " 200000");

	assert_near(folded_sum(some.folded, ";churn;"), 200000 * 100, 5 / sqrt(200000 / 64.0));
	ck_assert_int_eq(folded_sum(some.folded, ";leak_each_way;valloc$"), 7000000);
}
END_TEST

START_TEST(a_script_gets_what_its_runtime_holds_for_it)
{
	struct recorded live = record("-e malloc --live -- ruby --disable-gems -e 'def hoard = "
				      "$kept = \"x\" * 5_000_000; hoard; exit!(true)'");

	ck_assert_int_eq(folded_sum(live.folded, ";Object#hoard;String#\\*;.*alloc$") / 1000, 5000);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_call_is_counted_once);
	tcase_add_test(tests, a_leak_is_found_to_the_byte);
	tcase_add_test(tests, the_default_interval_scales_small_blocks_and_keeps_large_ones);
	tcase_add_test(tests, a_script_gets_what_its_runtime_holds_for_it);
}
