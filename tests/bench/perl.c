/* The time that a sample of a real Perl program takes in BPF. */
#include "support/perl.h"

#include "support/bench.h"

START_TEST(cost_of_a_sample_of_perltidy)
{
	double cost[ROUNDS], whole[ROUNDS], depth[ROUNDS], unnamed[ROUNDS];

	time_bpf_programs();
	for (int i = 0; i < ROUNDS; i++) {
		struct recorded real = record_perltidy("-F 99");
		double frames = (double)recorded_stat(&real, "language_frames");

		cost[i] = bpf_us_per_sample(&real);
		whole[i] = 100 * recorded_whole(&real);
		depth[i] = frames / (double)recorded_stat(&real, "samples");
		unnamed[i] = 100 * (double)recorded_stat(&real, "unnamed_frames") / frames;
	}
	print_figure("perltidy: Perl frames in a sample", depth, ROUNDS, "");
	print_figure("perltidy: whole stacks", whole, ROUNDS, "%");
	print_figure("perltidy: unnamed frames", unnamed, ROUNDS, "%");
	print_figure("perltidy: BPF time of a sample", cost, ROUNDS, "µs");
	print_figure("a bare timer interrupt", (double[]){ bare_interrupt_us() }, 1, "µs");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, cost_of_a_sample_of_perltidy);
}
