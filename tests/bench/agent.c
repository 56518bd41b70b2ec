/* The agent over ten minutes of changing processes: its memory, and the sum of its periods. */
#include "support/recorded.h"

enum {
	MINUTES = 10,
	/* Until then the agent is still meeting the machine's libraries. */
	WARM_MINUTES = 2,
	LOOKS_IN_MINUTE = 12,
	FREQUENCY = 99,
};

struct size {
	double resident_mb, maps_mb, descriptors;
};

static double number_from(const char *command, int pid)
{
	return g_ascii_strtod(run_ok("cd /proc/%d && %s", pid, command).out, NULL);
}

static struct size largest_in_a_minute(int pid)
{
	struct size most = { 0 };

	for (int look = 0; look < LOOKS_IN_MINUTE; look++) {
		g_usleep(G_TIME_SPAN_MINUTE / LOOKS_IN_MINUTE);

		struct size now = {
			number_from("awk '/VmRSS/ { print $2 * 1024 / 1e6 }' status", pid),
			number_from("grep -lr map_type fdinfo | xargs cat | "
				    "awk '/memlock/ { sum += $2 } END { print sum / 1e6 }'",
				    pid),
			number_from("ls fd | wc -l", pid),
		};

		most = (struct size){ MAX(most.resident_mb, now.resident_mb),
				      MAX(most.maps_mb, now.maps_mb),
				      MAX(most.descriptors, now.descriptors) };
	}
	return most;
}

/* A line of `times`: user and system, as in 1m2.345s. */
static double seconds_in(const char *line)
{
	char *end = (char *)line;
	double seconds = 0;

	for (int i = 0; i < 2; i++, end++) {
		seconds += 60 * g_ascii_strtod(end, &end);
		seconds += g_ascii_strtod(end + 1, &end);
	}
	return seconds;
}

START_TEST(memory_is_flat_and_the_periods_add_up)
{
	const char *folder = scratch_path("profiles");
	struct child agent = profiler_start(
		WHOLESTACK
		" agent --ready-fd 3 --dir %s -- tests/programs/changing.sh %d %s " BUILT_PROGRAM(
			"four_parts"),
		folder, MINUTES * 60 + 20, scratch_path(""));
	struct size halves[2] = { 0 };

	for (int minute = 0; minute < MINUTES; minute++) {
		struct size size = largest_in_a_minute(agent.pid);
		struct size *half = &halves[minute >= (MINUTES + WARM_MINUTES) / 2];

		printf("minute %2d: %.1f MB resident, %.1f MB of maps, %.0f descriptors\n",
		       minute + 1, size.resident_mb, size.maps_mb, size.descriptors);
		fflush(stdout);
		if (minute >= WARM_MINUTES)
			*half = (struct size){ half->resident_mb + size.resident_mb,
					       half->maps_mb + size.maps_mb,
					       half->descriptors + size.descriptors };
	}

	double own = number_from("awk '{ print ($14 + $15) / 100 }' stat", agent.pid);
	double used = seconds_in(child_read_line(&agent));

	used += seconds_in(child_read_line(&agent));
	ck_assert_int_eq(child_finish(&agent, 0), 0);

	const char *folded = run_ok(WHOLESTACK " report %s", folder).out;
	double sampled = (double)folded_sum(folded, "") / FREQUENCY;

	printf("CPU time: %.1f s used, %.1f s in the periods (%+.2f%%), %.1f s for the agent\n",
	       used, sampled, 100 * (sampled / used - 1), own);
	fflush(stdout);
	ck_assert_double_eq_tol(sampled / used, 1, 0.03);
	/* A name that was forgotten too early would show in a stack that has no other fault. */
	ck_assert_str_eq(
		folded_select(folded, "^(?!.*unwind failed).*\\[(unnamed|unknown)\\](?!_\\[k)"),
		"");
	ck_assert_double_lt(halves[1].resident_mb, 1.02 * halves[0].resident_mb);
	ck_assert_double_lt(halves[1].maps_mb, 1.02 * halves[0].maps_mb);
	ck_assert_double_lt(halves[1].descriptors, 1.1 * halves[0].descriptors);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_set_timeout(tests, 2 * MINUTES * 60);
	tcase_add_test(tests, memory_is_flat_and_the_periods_add_up);
}
