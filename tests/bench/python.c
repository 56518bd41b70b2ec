/* The time that a sample of a real Python program takes in BPF. */
#include <bpf/bpf.h>
#include <unistd.h>

#include "support/python.h"

START_TEST(cost_of_a_sample_of_lib2to3)
{
	/* The kernel times BPF programs for as long as this is open. */
	int timing = bpf_enable_stats(BPF_STATS_RUN_TIME);

	ck_assert_int_ge(timing, 0);

	struct recorded real = record_lib2to3("-F 99");
	double samples = (double)recorded_stat(&real, "samples");

	close(timing);
	printf("lib2to3 on %s: %.0f samples, %.2f%% whole, %.1f Python frames and %.1f µs of BPF "
	       "time each; %lld of %lld frames unnamed\n",
	       TEST_PYTHON, samples, 100 * recorded_whole(&real),
	       (double)recorded_stat(&real, "language_frames") / samples,
	       (double)recorded_stat(&real, "bpf_run_ns") / samples / 1000,
	       (long long)recorded_stat(&real, "unnamed_frames"),
	       (long long)recorded_stat(&real, "language_frames"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, cost_of_a_sample_of_lib2to3);
}
