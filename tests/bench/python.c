/* A real Python program: how many of its stacks are whole, and the time that each takes in BPF. */
#include "support/python.h"
#include "support/bench.h"

START_TEST(lib2to3)
{
	double whole[ROUNDS], named[ROUNDS], depth[ROUNDS], walked[ROUNDS], bare[ROUNDS];

	time_bpf_programs();
	for (int round = 0; round < ROUNDS; round++) {
		struct recorded real = record_lib2to3("-F 99");
		double frames = (double)recorded_stat(&real, "language_frames");

		whole[round] = 100 * recorded_whole(&real);
		named[round] = 100 - 100 * (double)recorded_stat(&real, "unnamed_frames") / frames;
		depth[round] = frames / (double)recorded_stat(&real, "samples");
		walked[round] = bpf_us_per_sample(&real);
		bare[round] = bare_interrupt_us();
	}
	print_figure("lib2to3: whole stacks", whole, ROUNDS, "%");
	print_figure("lib2to3: Python frames with a name", named, ROUNDS, "%");
	print_figure("lib2to3: Python frames in a sample", depth, ROUNDS, "frames");
	print_figure("lib2to3: BPF for a sample, at 99 Hz", walked, ROUNDS, "us");
	print_figure("A bare timer interrupt", bare, ROUNDS, "us");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, lib2to3);
}
