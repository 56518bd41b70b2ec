/*
 * The commands that run several threads, built with ThreadSanitizer. A report makes one exit with
 * 66. Each workload reaches another thread, or another way of handing work to one.
 */
#include "support/receiver.h"
#include "support/terminal.h"
#include "support/untidy.h"

#define RUBY "/usr/bin/ruby "
#define GVL RUBY "tests/programs/ruby/gvl.rb "

/* Each new runtime is found, checked and compiled while the others are sampled. */
#define RUNTIMES                                                                                   \
	"sh -c 'for program in tests/programs/demo/*.p[ly] tests/programs/demo/*.rb; do "          \
	"timeout 2 $program & done; timeout 3 java tests/programs/demo/*.java; wait' >/dev/null"

START_TEST(the_sanitizer_is_watching)
{
	assert_contains(run_ok("TSAN_OPTIONS=verbosity=1 " WHOLESTACK " --version").err,
			"ThreadSanitizer");
}
END_TEST

static const char *const recordings[] = {
	"-F 499 --lines -- " RUNTIMES,
	"-e wall --timeline -- " GVL "1",
	"-e gc -- " RUBY "-e GC.start",
	"-e malloc --live -- sh -c 'sleep 0.5; perl -e \"sleep 1; \\$a .= 1 for 1 .. 1e6\"'",
	"-e page-faults -- " RUBY "-e 1",
};

START_TEST(record_has_no_race)
{
	struct recorded recorded = record("%s", recordings[_i]);

	ck_assert_int_gt(recorded_stat(&recorded, "samples"), 0);
	ck_assert_msg(!strstr(recorded.run.err, "ThreadSanitizer"), "%s", recorded.run.err);
}
END_TEST

START_TEST(record_has_no_race_as_probes_are_attached_late)
{
	struct child shell =
		child_start("sh -c 'read go; exec " RUBY "-e \"gets; 99999.times { [] }\"'");
	struct recorder recorder = recorder_start("-e alloc -p %d", shell.pid);

	fputs("go\n", shell.in);
	fflush(shell.in);
	wait_for_message(&recorder, "were attached");
	ck_assert_int_eq(child_finish(&shell, 0), 0);

	struct recorded recorded = recorder_finish(&recorder, 0);

	ck_assert_int_gt(recorded_stat(&recorded, "samples"), 0);
}
END_TEST

/* So many that files are freed while samples in new ones are being finished. */
START_TEST(record_has_no_race_as_files_come_and_go)
{
	enum {
		BINARIES = 400
	};
	struct footprint held[CHURN_PARTS] = { 0 };
	struct outcome churn = record_churn(499, BINARIES, 1, 0.015, held);

	ck_assert_int_gt(recorded_stat(&churn.recorded, "finished_late"), 0);
	ck_assert_int_lt(recorded_stat(&churn.recorded, "open_files"), BINARIES);
}
END_TEST

START_TEST(top_has_no_race)
{
	struct child ruby = child_start(GVL "300");
	g_autofree char *arguments = g_strdup_printf("-e %s -p %d", _i ? "wall" : "cpu", ruby.pid);

	open_terminal(arguments);
	press("", " ruby +ruby$");
	press("Enter f f l", "Object#busy \\(");
	assert_matches(press("q", "^status \\d+"), "^status 0$");
}
END_TEST

START_TEST(the_agent_has_no_race)
{
	struct receiver server = receiver_start(NULL);
	struct run agent = run_ok(
		WHOLESTACK
		" agent -e %s --metrics 127.0.0.1:0 --period 300ms --dir %s --pyroscope %s --otlp %s -- %s",
		_i ? "wall" : "cpu", scratch_path("profiles"), server.url, server.url,
		_i ? GVL "5" : RUNTIMES);

	assert_matches(agent.err, "(: [1-9]\\d* profiles delivered, 0 refused, 0 given up\n.*){3}");
}
END_TEST

START_TEST(dump_has_no_race)
{
	struct child ruby = child_start(RUBY "tests/programs/ruby/busy.rb");

	child_read_line(&ruby);
	assert_contains(run_ok(WHOLESTACK " dump -p %d", ruby.pid).out, "Busy#work");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_sanitizer_is_watching);
	tcase_add_loop_test(tests, record_has_no_race, 0, G_N_ELEMENTS(recordings));
	tcase_add_test(tests, record_has_no_race_as_probes_are_attached_late);
	tcase_add_test(tests, record_has_no_race_as_files_come_and_go);
	tcase_add_loop_test(tests, top_has_no_race, 0, 2);
	tcase_add_loop_test(tests, the_agent_has_no_race, 0, 2);
	tcase_add_test(tests, dump_has_no_race);
}
