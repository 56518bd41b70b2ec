/* A guest with 32 CPUs, each of which hardly ever has the same stack twice. */
#include "support/bench.h"

enum {
	CPUS = 32
};

static void record_every_cpu(void)
{
	struct recorded all = record(
		"-F 19 -- sh -c 'for cpu in $(seq 0 %d); do ln -s $PWD/" BUILT_PROGRAM(
			"branching") " /run/on$cpu; taskset -c $cpu /run/on$cpu 2 & done; wait'",
		CPUS - 1);

	printf("%d CPUs: %" G_GINT64_FORMAT " samples, %" G_GINT64_FORMAT
	       " dropped, %.2f%% whole, %.1f MB of maps\n",
	       CPUS, recorded_stat(&all, "samples"), recorded_stat(&all, "dropped"),
	       100 * recorded_whole(&all), (double)recorded_stat(&all, "bpf_map_bytes") / 1e6);
	ck_assert_int_eq(recorded_losses(&all), 0);
	assert_whole(&all, 0.95);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		g_autofree char *pattern = g_strdup_printf("^on%d;_start;.*;main;", cpu);

		ck_assert_msg(folded_sum(all.folded, pattern), "CPU %d has no stack", cpu);
	}
}

/* It runs itself again in the guest. */
START_TEST(nothing_is_dropped)
{
	if (g_getenv("TEST_IN_GUEST"))
		record_every_cpu();
	else
		fputs(run_ok("VM_CPUS=%d scripts/vm.sh env TEST_IN_GUEST=1 " BUILD_DIR
			     "/tests/bench/many_cpus",
			     CPUS)
			      .out,
		      stdout);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, nothing_is_dropped);
}
