/* The agent as an operator has it: restarted, scraped, with several events, and for a long time. */
#include <netinet/in.h>
#include <signal.h>

#include "support/agent/outage.h"
#include "support/agent/periods.h"
#include "support/receiver.h"
#include "support/recorded.h"

#define AGENT WHOLESTACK " agent --ready-fd 3 "

START_TEST(nothing_is_missing_after_an_outage_with_a_restart)
{
	check_outage((struct outage){
		.sets = 20, .period_ms = 400, .periods_up = 1, .periods_down = 4 });
}
END_TEST

START_TEST(cpu_and_waits_come_from_one_agent)
{
	struct receiver server = receiver_start(NULL);

	run_ok(WHOLESTACK
	       " agent -e cpu -e offcpu -F 499 --period 300ms --dir %s --pyroscope %s -- %s -e "
	       "'def nap = sleep(0.5); def spin = (1 until Process.times.utime > 0.5); nap; spin'",
	       PERIODS, server.url, TEST_RUBY);

	const char *cpu = run_ok(WHOLESTACK " report %s", PERIODS).out;
	const char *waits = run_ok(WHOLESTACK " report %s/offcpu", PERIODS).out;
	int64_t cpu_ns = 0, waited_us = 0;

	ck_assert_int_gt(folded_sum(cpu, "Object#spin"), 50);
	ck_assert_int_gt(folded_sum(waits, "Object#nap"), 250000);
	receiver_accepted(&server);
	while (server.given < server.requests->len) {
		struct received got = receiver_next(&server);
		g_autoptr(Profile) profile = load_profile(got.body);

		*(g_str_equal(received_field(&got, "__name__"), "offcpu") ? &waited_us : &cpu_ns) +=
			profile->totals[0];
	}
	ck_assert_int_eq(cpu_ns, folded_sum(cpu, "") * (1000000000 / 499));
	ck_assert_int_eq(waited_us, folded_sum(waits, ""));
}
END_TEST

static int connect_to(int port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	return fd;
}

/* The page as Prometheus's own parser reads it: a line of NAME,KEY=VALUE... and the value. */
static const char *scrape(int port)
{
	return run_ok("/usr/bin/python3 tests/programs/scrape.py http://127.0.0.1:%d/metrics", port)
		.out;
}

START_TEST(the_counters_are_served_when_asked_for)
{
	struct receiver server = receiver_start(NULL);
	struct child target = child_start(
		"sh -c 'read line; " BUILT_PROGRAM("four_parts") " 0.3 100; echo; read line'");

	receiver_command(&server, "answer 503 400");

	struct child plain =
		profiler_start(AGENT "-p %d --dir %s", target.pid, scratch_path("plain"));

	ck_assert_int_eq(count_open(plain.pid, "socket:"), 0);
	child_finish(&plain, SIGTERM);

	struct child agent = profiler_start(
		AGENT "-p %d --period 200ms --metrics 127.0.0.1:0 --otlp %s --dir %s 2>%s",
		target.pid, server.url, PERIODS, scratch_path("log"));

	child_step(&target);
	await_periods(3);

	const char *said =
		strstr(read_file(scratch_path("log")), "metrics are at http://127.0.0.1:");
	int port = (int)strtol(strstr(said, "1:") + 2, NULL, 10);
	const char *page;

	/* Clients that say nothing keep no other out. */
	for (int i = 0; i < 20; i++)
		connect_to(port);
	do
		page = scrape(port);
	while (!folded_sum(page, "^wholestack_profiles_total,.*kind=otlp,outcome=refused"));

	int64_t saved = folded_sum(run_ok(WHOLESTACK " report %s", PERIODS).out, "");

	ck_assert_int_gt(saved, 0);
	ck_assert_int_eq(folded_sum(page, "^wholestack_samples_total,event=cpu"), saved);
	ck_assert_int_ge(folded_sum(page, "^wholestack_(whole|incomplete)_stacks_total"), saved);
	assert_contains(page, "wholestack_dropped_samples_total,event=cpu,reason=ring_full 0\n");
	ck_assert_int_eq(folded_sum(page, "^wholestack_delivery_failures_total"), 1);
	ck_assert_int_ge(folded_sum(page, "kind=dir,outcome=delivered"), 2);
	ck_assert_int_gt(folded_sum(page, "^wholestack_bpf_map_bytes"), 1000000);
	ck_assert_int_gt(folded_sum(page, "^process_resident_memory_bytes"), 1000000);
	assert_contains(
		run(WHOLESTACK " agent --metrics 127.0.0.1:%d --dir %s -- true", port, PERIODS).err,
		"Address already in use");
	assert_matches(page, "^process_cpu_seconds_total \\d");
	ck_assert_int_eq(child_finish(&agent, SIGTERM), 1);
}
END_TEST

enum {
	/* The burst's stacks take about 10 MB. */
	SLACK_KB = 5000,
};

static long own_kb(int pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);

	return strtol(strstr(read_file(path), "RssAnon:") + strlen("RssAnon:"), NULL, 10);
}

static const struct {
	const char *name;
	bool has_burst, has_long_call;
} events[] = {
	{ "calls", true, true },
	{ "usdt:python:function__entry..function__return", true, true },
	{ "gc", true },
	{ "offcpu", false, true },
};

/* Side by side, since each has to wait for several rounds of forgetting. */
START_TEST(every_event_lets_go_of_stacks_and_files_but_not_of_a_call_in_progress)
{
	struct child agents[G_N_ELEMENTS(events)];
	long before[G_N_ELEMENTS(events)];

	run_ok("cp /bin/cat %s", scratch_path("fleeting"));

	struct child target = child_start("/usr/bin/python3 tests/programs/python/burst.py %s",
					  scratch_path("fleeting"));

	child_read_line(&target);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		agents[i] =
			profiler_start(AGENT "-e %s -p %d --period 300ms --dir %s%.0zu 2>/dev/null",
				       events[i].name, target.pid, PERIODS, i);
	child_step(&target);
	/* Until the memory that starting took has been given back. */
	await_periods(7);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		while (!count_open(agents[i].pid, "fleeting"))
			await_periods(1);
		before[i] = own_kb(agents[i].pid);
	}
	child_step(&target);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		while (events[i].has_burst && own_kb(agents[i].pid) < before[i] + SLACK_KB)
			g_usleep(20000);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		while (count_open(agents[i].pid, "fleeting") ||
		       (events[i].has_burst && own_kb(agents[i].pid) >= before[i] + SLACK_KB))
			await_periods(1);
	child_finish(&target, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
		ck_assert_int_eq(child_finish(&agents[i], 0), 0);

		const char *folded =
			run_ok(WHOLESTACK " report %s%.0zu --value time --focus lingers", PERIODS,
			       i)
				.out;

		if (events[i].has_long_call)
			ck_assert_int_gt(folded_sum(folded, ";lingers"), 10L * G_USEC_PER_SEC);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, nothing_is_missing_after_an_outage_with_a_restart);
	tcase_add_test(tests, cpu_and_waits_come_from_one_agent);
	tcase_add_test(tests, the_counters_are_served_when_asked_for);
	tcase_add_test(tests,
		       every_event_lets_go_of_stacks_and_files_but_not_of_a_call_in_progress);
}
