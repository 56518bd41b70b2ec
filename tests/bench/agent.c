/*
 * The agent among changing processes: its memory, the sum of its periods, and what it sends.
 * CHURN_MINUTES sets the length of the run with many events.
 */
#include <signal.h>

#include "support/agent/periods.h"
#include "support/bench.h"
#include "support/receiver.h"
#include "support/recorded.h"

enum {
	MINUTES = 10,
	CHURN_MINUTES = 60,
	/* Until then the agent is still meeting the machine's libraries. */
	WARM_MINUTES = 2,
	LOOKS_IN_MINUTE = 12,
	FREQUENCY = 99,
	SENT_PERIODS = 3,
	PERIODS_IN_DAY = 8640,
};

struct size {
	double resident_mb, maps_mb, descriptors;
};

static double number_from(const char *command, int pid)
{
	return g_ascii_strtod(run_ok("cd /proc/%d && %s", pid, command).out, NULL);
}

static struct size largest_in_a_minute(int pid, gint64 start, struct receiver *server)
{
	struct size most = { 0 };

	for (int look = 0; look < LOOKS_IN_MINUTE; look++) {
		gint64 due = start + (look + 1) * G_TIME_SPAN_MINUTE / LOOKS_IN_MINUTE;

		g_usleep(MAX(due - g_get_monotonic_time(), 0));
		if (server)
			receiver_command(server, "answer 200");

		struct size now = {
			number_from("awk '/VmRSS/ { print $2 * 1024 / 1e6 }' status", pid),
			number_from("grep -lr map_type fdinfo | xargs cat | "
				    "awk '/memlock/ { sum += $2 } END { print sum / 1e6 }'",
				    pid),
			number_from("ls fd | wc -l", pid),
		};

		ck_assert_msg(now.resident_mb > 0, "the agent has ended");
		most = (struct size){ MAX(most.resident_mb, now.resident_mb),
				      MAX(most.maps_mb, now.maps_mb),
				      MAX(most.descriptors, now.descriptors) };
	}
	return most;
}

/* The second half over the first, after the warming up. A server is kept from filling its pipe. */
static struct size watch(int pid, int minutes, struct receiver *server)
{
	struct size halves[2] = { 0 };
	int length = (minutes - WARM_MINUTES) / 2;
	gint64 start = g_get_monotonic_time();

	for (int minute = 0; minute < minutes; minute++) {
		struct size size =
			largest_in_a_minute(pid, start + minute * G_TIME_SPAN_MINUTE, server);
		struct size *half = &halves[minute >= minutes - length];

		printf("minute %2d: %.1f MB resident, %.1f MB of maps, %.0f descriptors\n",
		       minute + 1, size.resident_mb, size.maps_mb, size.descriptors);
		fflush(stdout);
		if (minute >= minutes - 2 * length)
			*half = (struct size){ half->resident_mb + size.resident_mb,
					       half->maps_mb + size.maps_mb,
					       half->descriptors + size.descriptors };
	}
	return (struct size){ halves[1].resident_mb / halves[0].resident_mb,
			      halves[1].maps_mb / halves[0].maps_mb,
			      halves[1].descriptors / halves[0].descriptors };
}

static void assert_flat(struct size growth)
{
	printf("second half over first: %.3f resident, %.3f maps, %.3f descriptors\n",
	       growth.resident_mb, growth.maps_mb, growth.descriptors);
	fflush(stdout);
	ck_assert_double_lt(growth.resident_mb, 1.02);
	ck_assert_double_lt(growth.maps_mb, 1.02);
	ck_assert_double_lt(growth.descriptors, 1.1);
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
	struct size growth = watch(agent.pid, MINUTES, NULL);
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
	assert_flat(growth);
}
END_TEST

static int churn_minutes(void)
{
	const char *text = g_getenv("CHURN_MINUTES");

	return text ? MAX((int)strtol(text, NULL, 10), WARM_MINUTES + 2) : CHURN_MINUTES;
}

START_TEST(memory_is_flat_with_every_kind_of_event)
{
	struct receiver server = receiver_start(NULL);
	struct child agent = profiler_start(
		WHOLESTACK
		" agent --ready-fd 3 -e cpu -e offcpu -e calls -e gc "
		"-e usdt:python:gc__start..gc__done --dir %s --pyroscope %s --otlp %s -- "
		"tests/programs/churning.sh %d %s " BUILT_PROGRAM("four_parts"),
		scratch_path("profiles"), server.url, server.url, churn_minutes() * 60 + 20,
		scratch_path(""));
	struct size growth = watch(agent.pid, churn_minutes(), &server);

	printf("CPU time of the agent: %.1f s\n", cpu_seconds_of(agent.pid));
	fflush(stdout);
	ck_assert_int_eq(child_finish(&agent, 0), 0);
	assert_flat(growth);
}
END_TEST

static double metric(const char *url, const char *pattern)
{
	return (double)folded_sum(run_ok("/usr/bin/python3 tests/programs/scrape.py %s", url).out,
				  pattern);
}

/* A core or two, sampled faster, stand for more. What counts is the samples in a period. */
START_TEST(what_a_host_sends)
{
	static const char *const kinds[] = { "kind=pyroscope", "kind=otlp", "kind=dir" };
	struct receiver server = receiver_start(NULL);
	struct child host = child_start("tests/programs/small_host.sh %s", scratch_path(""));

	child_read_line(&host);

	struct child agent = profiler_start(
		WHOLESTACK
		" agent --ready-fd 3 -e %s -p %d --dir %s --pyroscope %s --otlp %s --metrics 127.0.0.1:0 2>%s",
		_i ? "offcpu" : "cpu -F 499", host.pid, PERIODS, server.url, server.url,
		scratch_path("log"));

	for (; count_periods() < SENT_PERIODS; g_usleep(100000))
		receiver_command(&server, "answer 200");

	const char *url = run_ok("grep -o 'http.*/metrics' %s", scratch_path("log")).out;

	while (metric(url, "^wholestack_spool_bytes") ||
	       metric(url, "kind=otlp,outcome=delivered") < SENT_PERIODS)
		receiver_command(&server, "answer 200");
	printf("%s: %.0f samples and %.0f series in a period\n", _i ? "offcpu" : "cpu",
	       metric(url, "^wholestack_samples_total") / SENT_PERIODS,
	       metric(url, "kind=pyroscope,outcome=delivered") / SENT_PERIODS);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autofree char *pattern =
			g_strconcat("^wholestack_sent_bytes_total.*", kinds[i], NULL);
		double bytes = metric(url, pattern) / SENT_PERIODS;

		ck_assert_double_gt(bytes, 0);
		printf("  %s: %.1f kB in a period, %.0f MB a day\n", kinds[i], bytes / 1e3,
		       bytes * PERIODS_IN_DAY / 1e6);
	}
	fflush(stdout);
	child_finish(&host, 0);
	ck_assert_int_eq(child_finish(&agent, SIGTERM), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_set_timeout(tests, 2 * MAX(MINUTES, churn_minutes()) * 60);
	tcase_add_loop_test(tests, what_a_host_sends, 0, 2);
	tcase_add_test(tests, memory_is_flat_and_the_periods_add_up);
	tcase_add_test(tests, memory_is_flat_with_every_kind_of_event);
}
