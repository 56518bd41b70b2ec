/* wholestack agent on real processes: its folder, its labels, and a server that comes and goes. */
#include <signal.h>
#include <unistd.h>

#include "agent/folder.h"
#include "support/agent/periods.h"
#include "support/receiver.h"
#include "support/recorded.h"

#define AGENT WHOLESTACK " agent "
#define FOUR_PARTS BUILT_PROGRAM("four_parts")
#define POD "81e09ae0-12ec-4ec5-94b8-51cda7906370"
#define CONTAINER "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

/* The start and the number of samples of each profile that has any, sorted. */
static const char *list_periods(const char *paths)
{
	g_auto(GStrv) names = g_strsplit_set(paths, " \n", 0);
	g_autoptr(GString) lines = g_string_new(NULL);

	for (char **name = names; *name; name++) {
		g_autoptr(Profile) profile = **name ? load_profile(*name) : NULL;

		if (profile && profile->totals[0])
			g_string_append_printf(lines, "%ld %ld\n", profile->start_ns,
					       profile->totals[0] * profile_value_ns(profile, 0));
	}
	return run_ok("printf '%s' | sort", lines->str).out;
}

START_TEST(every_period_arrives_once_at_a_server_that_was_stopped)
{
	struct receiver server = receiver_start(NULL);
	struct child target = child_start(FOUR_PARTS " 100 100");
	struct child agent =
		child_start(AGENT "-p %d -F 499 --period 400ms --dir %s --pyroscope %s 2>%s",
			    target.pid, PERIODS, server.url, scratch_path("log"));

	assert_contains(receiver_next(&server).head, "/push.v1.PusherService/Push\n");
	receiver_command(&server, "stop");
	await_periods(4);
	receiver_command(&server, "start");
	server.given = server.requests->len;
	receiver_next(&server);
	await_periods(1);
	ck_assert_int_eq(child_finish(&agent, SIGTERM), 0);

	const char *log = read_file(scratch_path("log"));

	ck_assert_str_eq(list_periods(receiver_accepted(&server)),
			 list_periods(run_ok("ls %s/*", PERIODS).out));
	assert_matches(log, "(?s)cannot deliver to http://127.*delivering to .* again");
	assert_matches(log, "127.0.0.1:\\d+: \\d+ profiles delivered, 0 refused, 0 given up");
}
END_TEST

START_TEST(periods_have_no_gaps_and_add_up_while_a_server_hangs)
{
	struct receiver server = receiver_start(NULL);

	receiver_command(&server, "answer 0");

	struct run result = run(AGENT "-F 999 --period 200ms --flush-time 100ms --dir %s --otlp %s "
				      "-- " FOUR_PARTS " 2 100",
				PERIODS, server.url);
	g_autoptr(GPtrArray) files = folder_list(PERIODS, NULL);
	const char *folded = run_ok(WHOLESTACK " report %s", PERIODS).out;

	ck_assert_int_eq(result.status, 1);
	assert_matches(
		result.err,
		": 0 profiles delivered, 0 refused, 0 given up, [1-9]\\d* kept for the next start");
	ck_assert_uint_ge(files->len, 5);
	for (guint i = 1; i < files->len; i++) {
		const struct period_file *last = files->pdata[i - 1], *file = files->pdata[i];

		/* Names are in whole milliseconds. */
		ck_assert_int_le(llabs(last->start_ns + last->duration_ns - file->start_ns),
				 2000000);
	}
	/* Four standard deviations of 1,998 samples. */
	ck_assert_int_le(llabs(folded_sum(folded, "") - 1998), 180);
}
END_TEST

START_TEST(a_process_is_labelled_by_its_runtime_and_its_cgroup)
{
	struct receiver server = receiver_start(NULL);
	g_autofree char *top = g_strdup_printf(
		"%s/wholestack-test-%d", run_ok("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out,
		getpid());

	/* The first cgroup is gone long before the period ends. */
	write_file(scratch_path("work.sh"),
		   "mkdir -p $1/shop.service $1/pod" POD "/" CONTAINER "\n"
		   "(echo 0 >$1/pod" POD "/" CONTAINER "/cgroup.procs; exec " FOUR_PARTS
		   " 0.3 100)\n"
		   "(echo 0 >$1/shop.service/cgroup.procs; ulimit -t 1; exec ruby -e 'loop {}')\n"
		   "rmdir $1/*/*/ $1/*/ $1\n");
	run_ok("mkdir -p %s/shop_web_" POD, scratch_path("pods"));
	run_ok(AGENT
	       "--period 1h --label env=test --pod-logs %s --dir %s --pyroscope %s/prefix/ -- sh %s %s",
	       scratch_path("pods"), PERIODS, server.url, scratch_path("work.sh"), top);
	receiver_accepted(&server);

	const char *heads = run_ok("cat %s/*.head", scratch_path("")).out;
	g_autofree char *host =
		g_strdup_printf("__name__=process_cpu\nenv=test\nhost=%s\n", g_get_host_name());

	assert_contains(heads, "/prefix/push.v1.PusherService/Push\n");
	assert_contains(heads, host);
	assert_contains(
		heads,
		"service_name=shop\nruntime=ruby\nsystemd_unit=shop.service\nprocess=ruby\n");
	assert_contains(heads, "service_name=four_parts\nruntime=native\ncontainer_id=" CONTAINER
			       "\nk8s_namespace=shop\nk8s_pod=web\n");
	assert_share(run_ok(WHOLESTACK " report %s --label env=test --label service_name=shop "
				       "--label process=ruby",
			    PERIODS)
			     .out,
		     "^ruby;", 1);
}
END_TEST

/* Long enough for everything that the first samples brought to have been forgotten. */
START_TEST(a_deleted_program_is_let_go_and_idle_code_keeps_its_names)
{
	write_file(scratch_path("work.rb"), "GC.disable\ndef spin = 9_000_000.times { _1 }\n"
					    "spin\nsystem(*ARGV)\nFile.delete(ARGV[0])\n"
					    "puts\n$stdout.flush\n$stdin.gets\nspin\n");
	run_ok("cp " FOUR_PARTS " %s", scratch_path("fleeting"));

	struct child agent =
		child_start(AGENT "--period 500ms --dir %s -- taskset -c 0 %s %s %s 0.3 100",
			    PERIODS, TEST_RUBY, scratch_path("work.rb"), scratch_path("fleeting"));

	child_read_line(&agent);

	/* Beside it, an event that counts a stack long after it was taken. */
	struct child waiter =
		profiler_start(AGENT "--ready-fd 3 -e wall --period 500ms --dir %s -- %s -e "
				     "'def nap = $stdin.gets; nap; sleep 0.1'",
			       scratch_path("waits"), TEST_RUBY);

	ck_assert_int_eq(count_open(agent.pid, "fleeting"), 1);
	while (count_open(agent.pid, "fleeting"))
		await_periods(1);
	await_periods(8);
	ck_assert_int_eq(child_finish(&agent, 0), 0);
	ck_assert_int_eq(child_finish(&waiter, 0), 0);

	const char *waits = run_ok(WHOLESTACK " report %s --since 5s", scratch_path("waits")).out;
	const char *all = run_ok(WHOLESTACK " report %s", PERIODS).out;
	const char *late = run_ok(WHOLESTACK " report %s --since 10s", PERIODS).out;

	ck_assert_int_gt(folded_sum(all, "^fleeting;.*;parse$"), 0);
	ck_assert_int_gt(folded_sum(waits, "Object#nap;"), 0);
	ck_assert_int_gt(folded_sum(late, "block in Object#spin"), 0);
	/* A child has no pages of the interpreter's file just after a fork, and so not "<main>". */
	ck_assert_str_eq(folded_select(all, "\\[(unnamed|unknown)\\](?!;Kernel#system;)"), "");
}
END_TEST

static const struct {
	const char *options;
	int status;
	const char *message;
} mistakes[] = {
	{ "", 2, "give --dir, --pyroscope or --otlp" },
	{ "--dir /proc/none", 1, "cannot write /proc/none" },
	{ "--max-age 1d", 2, "limits for --dir" },
	{ "--dir /proc --max-size 5X", 2, "--max-size takes a size" },
	{ "--period 1ms", 2, "100ms or more" },
	{ "--label a.b=c", 2, "--label takes KEY=VALUE" },
	{ "--label pid=1", 2, "wholestack's own" },
	{ "--label a=1 --label a=2", 2, "given twice" },
	{ "--otlp file:///secret", 2, "starts with http://" },
	{ "--otlp-token-file /dev/null", 2, "needs --otlp URL" },
	{ "--dir /proc --max-request 1K", 2, "16K or more" },
	{ "--pod-logs /dev/null", 1, "--pod-logs takes a folder" },
	{ "--metrics 9464", 2, "--metrics takes HOST:PORT" },
	{ "--metrics :9464", 2, "--metrics takes HOST:PORT" },
	{ "-e cpu -e offcpu -i 5", 2, "-i is for probes" },
	{ "-e cpu -e waits", 2, "unknown event 'waits'" },
};

START_TEST(a_mistake_is_named_before_anything_is_recorded)
{
	struct run result = run(AGENT "%s -- true", mistakes[_i].options);

	ck_assert_int_eq(result.status, mistakes[_i].status);
	assert_contains(result.err, mistakes[_i].message);
	ck_assert_ptr_null(strstr(result.err, "secret"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_period_arrives_once_at_a_server_that_was_stopped);
	tcase_add_test(tests, periods_have_no_gaps_and_add_up_while_a_server_hangs);
	tcase_add_test(tests, a_process_is_labelled_by_its_runtime_and_its_cgroup);
	tcase_add_test(tests, a_deleted_program_is_let_go_and_idle_code_keeps_its_names);
	tcase_add_loop_test(tests, a_mistake_is_named_before_anything_is_recorded, 0,
			    G_N_ELEMENTS(mistakes));
}
