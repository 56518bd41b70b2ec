/* javac at work: what a walk costs, and how many stacks are whole. TEST_JAVA picks the JDK. */
#include "support/java.h"
#include "support/bench.h"

START_TEST(cost_and_quality)
{
	double cost[ROUNDS], whole[ROUNDS], frames[ROUNDS];

	printf("One bare timer interrupt: %.1f µs\n", bare_interrupt_us());
	time_bpf_programs();
	for (int i = 0; i < ROUNDS; i++) {
		struct recorded javac = record_javac("--threads");
		const char *java = java_threads(&javac);

		cost[i] = bpf_us_per_sample(&javac);
		whole[i] = 100 - 100 * folded_share(java, "\\[(unwind failed|truncated|unnamed)");
		frames[i] = (double)recorded_stat(&javac, "language_frames") /
			    (double)folded_sum(java, "");
	}
	print_figure("javac, BPF time per sample", cost, ROUNDS, "µs");
	print_figure("javac, whole stacks of Java threads", whole, ROUNDS, "%");
	print_figure("javac, Java frames in each of those", frames, ROUNDS, "");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, cost_and_quality);
}
