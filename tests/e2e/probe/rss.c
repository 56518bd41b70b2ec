/* -e rss, on a program that grows by known amounts. */
#include <math.h>

#include "support/events.h"

enum {
	MB = 1 << 20,
	/* Of a CPU's first change in a process, only so much is known. */
	FIRST_CHANGE_BYTES = 32 * 4096,
	/* The most that one sample of small steps stands for, at the default interval. */
	SAMPLE_BYTES = 64 * 4096,
};

START_TEST(planted_memory_is_accounted_for_with_few_stacks)
{
	struct recorded growth = record("-e rss -- " GROWER " plant");

	assert_whole(&growth, 1);
	assert_near(folded_sum(growth.folded, ";main;plant$"), 200 * MB, 0.01);
	assert_near(recorded_stat(&growth, "samples"), 200 * MB / (32 * 4096.0), 0.1);
	assert_matches(folded_view(&growth, "-f summary"), "^ +2\\d\\d MB .*\\* plant\\b");
}
END_TEST

START_TEST(what_is_given_back_in_any_way_is_not_live)
{
	struct recorded growth =
		record("-e rss %s -- " GROWER " share " GROWER_WAYS, _i ? "-i 1" : "");

	assert_grower_ways(&growth, FIRST_CHANGE_BYTES + (_i ? 0 : 4 * SAMPLE_BYTES));
	ck_assert_int_le(folded_sum(growth.folded, ";read_and_share"), SAMPLE_BYTES);
}
END_TEST

START_TEST(churn_neither_passes_for_a_leak_nor_buries_one)
{
	struct recorded growth = record("-e rss -i 4 -- " GROWER " drip");

	ck_assert_int_eq(folded_sum(growth.folded, ";churn$"), 0);
	assert_near(folded_sum(growth.folded, ";drip$"), 4 * MB, 6 / sqrt(1024 / 4.0));
	assert_near(folded_sum(folded_view(&growth, "--value bytes"), ";churn$"), 256 * MB, 0.01);
}
END_TEST

START_TEST(a_fork_copies_nothing_and_what_ended_holds_nothing)
{
	struct recorded growth = record("-e rss -- sh -c '" GROWER " unmap; exec " GROWER " fork'");
	const char *all = folded_view(&growth, "--value bytes");

	assert_near(folded_sum(growth.folded, ";fork_child$"), 16 * MB, 0.05);
	assert_near(folded_sum(growth.folded, ""), 16 * MB, 0.1);
	assert_near(folded_sum(all, ";grow_in_child$"), 8 * MB, 0.1);
	assert_near(folded_sum(all, ""), (16 + 16 + 8) * MB, 0.05);
	assert_contains(growth.run.err, "that went with processes that exited");
}
END_TEST

START_TEST(only_the_targets_growth_since_the_start_counts)
{
	struct child grower = child_start(GROWER " plant wait allocate wait");

	child_read_line(&grower);

	struct recorder recorder = recorder_start("-e rss -p %d", grower.pid);

	run_ok(GROWER " unmap");
	child_step(&grower);

	struct recorded growth = recorder_finish(&recorder, SIGINT);

	assert_near(folded_sum(growth.folded, ""), 50 * MB, 0.05);
	assert_share(growth.folded, ";allocate$", 0.99);
	child_finish(&grower, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, planted_memory_is_accounted_for_with_few_stacks);
	tcase_add_loop_test(tests, what_is_given_back_in_any_way_is_not_live, 0, 2);
	tcase_add_test(tests, churn_neither_passes_for_a_leak_nor_buries_one);
	tcase_add_test(tests, a_fork_copies_nothing_and_what_ended_holds_nothing);
	tcase_add_test(tests, only_the_targets_growth_since_the_start_counts);
}
