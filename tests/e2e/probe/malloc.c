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

START_TEST(every_way_out_is_probed_and_no_return_address_changes)
{
	struct recorded live = record("-e malloc --live -i 1 -- " BUILT_PROGRAM("allocator"));

	ck_assert_int_eq(folded_sum(live.folded, ";leak;malloc$"), 2010);
	ck_assert_int_eq(folded_sum(live.folded, ";leak_zeros;calloc$"), 300);
	assert_contains(live.run.err, "warning: 1 blocks are left out");
}
END_TEST

/* It has no unwind information, and so no table of its functions. */
START_TEST(the_ways_out_of_musl_are_found)
{
	const char *program = scratch_path("leaky");

	run_ok("musl-gcc -O2 -D_GNU_SOURCE tests/programs/leaky.c -o %s", program);

	struct recorded live = record("-e malloc --live -i 1 -- %s 2000", program);

	ck_assert_int_eq(folded_sum(live.folded, "") / 100000,
			 (777000 + 654417 + 7000000 + 100000) / 100000);
	ck_assert_msg(!strstr(live.run.err, "left out"), "%s", live.run.err);
}
END_TEST

START_TEST(a_process_that_has_exited_or_run_another_program_holds_nothing)
{
	struct recorded live = record("-e malloc --live -i 1 -- sh -c '" LEAKY "; exec " LEAKY "'");

	assert_leaks(&live);
	ck_assert_int_eq(folded_sum(live.folded, "^sh;"), 0);
	ck_assert_int_eq(folded_sum(folded_view(&live, "--value bytes"), ";leak;"), 2 * 777000);
	assert_matches(live.run.err, "8\\.5.MB that went with processes that exited");
}
END_TEST

/* Together they would be past what 64 bits hold. */
START_TEST(requests_that_fail_are_not_counted)
{
	struct recorded all =
		record("-e malloc %s -- python3 -c 'import ctypes\n"
		       "malloc = ctypes.CDLL(None).malloc\n"
		       "for _ in range(140000): assert not malloc(ctypes.c_size_t((1 << 47) - 1))'",
		       _i ? "--live" : "");

	ck_assert_int_lt(folded_sum(folded_view(&all, "--value bytes"), ""), 1 << 30);
}
END_TEST

START_TEST(growth_that_malloc_does_not_explain_is_warned_of)
{
	struct child grower = child_start(GROWER " wait plant wait");

	child_read_line(&grower);

	struct recorder recorder = recorder_start("-e malloc --live -p %d", grower.pid);

	child_step(&grower);
	assert_matches(
		recorder_finish(&recorder, SIGINT).run.err,
		"warning: process \\d+ grew by 2(09|10)\\.\\d.MB, .*wholestack heap.*-e rss");
	child_finish(&grower, 0);
}
END_TEST

START_TEST(a_command_is_measured_at_its_exit)
{
	struct recorded live = record("-e malloc --live -- " GROWER " plant");

	assert_matches(live.run.err, "warning: process \\d+ grew by 2\\d\\d\\.\\d.MB, ");
}
END_TEST

/* What it had before the recording is no growth. */
START_TEST(growth_that_malloc_explains_gets_no_warning)
{
	struct child grower = child_start(GROWER " plant wait allocate wait");

	child_read_line(&grower);

	struct recorder recorder = recorder_start("-e malloc --live -p %d", grower.pid);

	child_step(&grower);

	struct recorded live = recorder_finish(&recorder, SIGINT);

	ck_assert_int_eq(folded_sum(live.folded, ";allocate;malloc$"), 50 << 20);
	ck_assert_msg(!strstr(live.run.err, "grew by"), "%s", live.run.err);
	child_finish(&grower, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_way_out_is_probed_and_no_return_address_changes);
	tcase_add_test(tests, the_ways_out_of_musl_are_found);
	tcase_add_test(tests, a_process_that_has_exited_or_run_another_program_holds_nothing);
	tcase_add_loop_test(tests, requests_that_fail_are_not_counted, 0, 2);
	tcase_add_test(tests, each_call_is_counted_once);
	tcase_add_test(tests, a_leak_is_found_to_the_byte);
	tcase_add_test(tests, the_default_interval_scales_small_blocks_and_keeps_large_ones);
	tcase_add_test(tests, a_script_gets_what_its_runtime_holds_for_it);
	tcase_add_test(tests, growth_that_malloc_does_not_explain_is_warned_of);
	tcase_add_test(tests, a_command_is_measured_at_its_exit);
	tcase_add_test(tests, growth_that_malloc_explains_gets_no_warning);
}
