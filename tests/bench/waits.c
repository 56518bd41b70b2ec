/* What the events for waits cost a pair of processes that switch 100,000 times a second. */
#include "support/waits.h"

#include "support/bench.h"

#define RALLY "taskset -c 0 " BUILT_PROGRAM("waiter") " rally %d %d"

enum {
	/* Each has two switches. */
	TURNS = 25000,
	WANTED_TURN_US = 20,
	TRIAL_STEPS = 10000,
	PAIRS = 41,
};

/* On one CPU the pair's CPU time is its elapsed time, less whatever else the machine runs. */
static double turn_us(const char *out)
{
	return (double)printed_sum(out, "cpu") / TURNS;
}

static double alone(int steps)
{
	return turn_us(run_ok(RALLY, TURNS, steps).out);
}

static int calibrate(void)
{
	double idle = alone(0), step = (alone(TRIAL_STEPS) - idle) / TRIAL_STEPS;

	return MAX(0, (int)((WANTED_TURN_US - idle) / step));
}

START_TEST(wall_slows_the_pair_by_under_a_fifth)
{
	double rates[PAIRS], slowdowns[PAIRS], added[PAIRS], profiler[PAIRS];
	int steps = calibrate();

	for (int i = 0; i < PAIRS; i++) {
		double bare = alone(steps);
		struct recorded wall = record("-e wall -- " RALLY, TURNS, steps);
		double recorded = turn_us(wall.run.out);

		rates[i] = 2e6 / bare;
		slowdowns[i] = 100 * (recorded / bare - 1);
		added[i] = (recorded - bare) / 2;
		profiler[i] = (double)recorded_stat(&wall, "samples") / (recorded * TURNS / 1e6);
	}
	print_figure("switches, unprofiled", rates, PAIRS, "a second");
	print_figure("time that wall adds to a switch", added, PAIRS, "µs");
	print_figure("stacks charged", profiler, PAIRS, "a second");
	ck_assert_double_lt(print_figure("slower under wall", slowdowns, PAIRS, "%"), 20);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, wall_slows_the_pair_by_under_a_fifth);
}
