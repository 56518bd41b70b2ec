/* The time that BPF takes for one sample, beside the interrupt that it runs in. */
#include "support/bench.h"
#include "support/ruby.h"

START_TEST(a_hundred_ruby_methods)
{
	struct child ruby = child_start("ruby " RUBY_PROGRAM("ladder"));
	double bare[ROUNDS], walked[ROUNDS];

	child_read_line(&ruby);
	time_bpf_programs();
	for (int round = 0; round < ROUNDS; round++) {
		struct recorded ladder = record("-d 4 -p %d", ruby.pid);

		assert_share(ladder.folded, ";Object#rung0;.*;Object#rung100", 0.99);
		walked[round] = bpf_us_per_sample(&ladder);
		bare[round] = bare_interrupt_us();
	}
	child_finish(&ruby, SIGKILL);
	print_figure("A bare timer interrupt", bare, ROUNDS, "us");
	print_figure("BPF for a sample of 100 Ruby methods, at 99 Hz", walked, ROUNDS, "us");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_hundred_ruby_methods);
}
