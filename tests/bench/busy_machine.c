/* Short processes, many binaries and many stacks, at full size. */
#include "support/bench.h"
#include "support/untidy.h"

static void print_outcome(const char *name, const struct outcome *outcome)
{
	printf("%s: %.0f samples, %.1f%% of the CPU time's worth; %.1f%% whole; %" G_GINT64_FORMAT
	       " dropped\n",
	       name, outcome->samples, 100 * outcome->samples / outcome->expected,
	       100 * outcome->whole, recorded_stat(&outcome->recorded, "dropped"));
	fflush(stdout);
}

START_TEST(short_scripts)
{
	struct outcome scripts = record_short_scripts(99, 100);

	print_outcome("300 scripts of 50 ms at 99 Hz", &scripts);
	ck_assert_double_ge(scripts.whole, 0.95);
	assert_adds_up(&scripts, 0.05);
}
END_TEST

START_TEST(ten_thousand_processes)
{
	struct footprint held[CHURN_PARTS] = { 0 };
	struct outcome churn = record_churn(99, 500, 20, 0.003, held);

	print_outcome("10,000 processes of 500 binaries at 99 Hz", &churn);
	for (int i = 0; i < CHURN_PARTS; i++)
		printf("  to binary %d: %d descriptors, %.1f MB resident, %.1f MB of maps\n",
		       100 * (i + 1), held[i].descriptors, (double)held[i].resident_bytes / 1e6,
		       (double)held[i].map_bytes / 1e6);
	fflush(stdout);
	assert_adds_up(&churn, 0.05);
}
END_TEST

START_TEST(processes_of_new_binaries)
{
	double whole[BUILDS][ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		for (enum build build = 0; build < BUILDS; build++) {
			use_build(build);

			struct recorded churn =
				record("-- " UNTIDY("churn.sh") " 100 20 %s " BUILT_PROGRAM(
					       "four_parts") " 0.003",
				       scratch_path(""));

			whole[build][round] = 100 * recorded_whole(&churn);
		}
	}
	print_comparison("2,000 processes of 3 ms, from 100 new binaries", whole, "% whole");
}
END_TEST

static struct recorded record_stacks(size_t wanted)
{
	struct outcome branching = record_branching(9973, 2, (double)wanted / 18800);
	size_t stacks = 0;

	for (const char *at = branching.recorded.folded; *at; at++)
		stacks += *at == '\n';
	ck_assert_uint_ge(stacks, wanted);
	assert_adds_up(&branching, 0.02);
	ck_assert_double_ge(branching.whole, 0.99);
	return branching.recorded;
}

/* And a tenth of that, to show how the cost grows. */
START_TEST(half_a_million_stacks)
{
	size_t wanted = _i ? 500000 : 50000;
	double megabytes[BUILDS][ROUNDS], seconds[BUILDS][ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		for (enum build build = 0; build < BUILDS; build++) {
			use_build(build);

			struct recorded recorded = record_stacks(wanted);

			megabytes[build][round] =
				(double)recorded_stat(&recorded, "profiler_max_rss_bytes") / 1e6;
			seconds[build][round] = profiler_cpu_seconds(&recorded);
		}
	}
	printf("At least %zu distinct stacks at 9,973 Hz\n", wanted);
	print_comparison("  peak memory", megabytes, "MB");
	print_comparison("  CPU time", seconds, "s");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_set_timeout(tests, 15 * 60);
	tcase_add_test(tests, short_scripts);
	tcase_add_test(tests, ten_thousand_processes);
	tcase_add_test(tests, processes_of_new_binaries);
	tcase_add_loop_test(tests, half_a_million_stacks, 0, 2);
}
