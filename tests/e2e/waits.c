/* wall, offcpu, lock and dump, on native programs. */
#include "support/waits.h"

#include <signal.h>

#define WAITER BUILT_PROGRAM("waiter")

START_TEST(each_thread_adds_up_to_the_recording)
{
	assert_stuck_threads_add_up();
}
END_TEST

START_TEST(tiny_waits_and_long_ones_each_get_their_time)
{
	struct recorded wall = record("-e wall -- " WAITER " mix");

	assert_near(folded_sum(wall.folded, ";tiny_waits\\b"),
		    printed_sum(wall.run.out, "tiny_waits"), 0.1, wall.folded);
	assert_near(folded_sum(wall.folded, ";long_wait\\b"),
		    printed_sum(wall.run.out, "long_wait"), 0.1, wall.folded);
}
END_TEST

START_TEST(waits_are_all_counted_but_few_are_walked)
{
	struct recorded off = record("-e offcpu --value waits -- " WAITER " rally 20000 0");
	int64_t eras = recorded_stat(&off, "duration_us") / 134000 + 1;
	const char *times = run_ok(WHOLESTACK " report %s", off.saved).out;

	/* One of the two waits in each turn, and maybe for a CPU too. */
	ck_assert_int_ge(folded_sum(off.folded, ""), 20000);
	/* For each of two processes and two states, a first burst and then 100 in each era. */
	ck_assert_int_le(recorded_stat(&off, "samples"), 2 * 4 * (700 + 100 * eras));
	assert_share(times, ";\\[(io|runnable|sleep)\\]$", 1);
	assert_share(times, ";main;", 0.9);
}
END_TEST

START_TEST(lock_is_only_waits_for_mutexes)
{
	assert_mutex_waits();
}
END_TEST

START_TEST(dump_shows_each_state_and_the_holder)
{
	assert_native_dump();
}
END_TEST

START_TEST(processes_that_come_and_go_count_for_as_long_as_they_live)
{
	struct recorded wall = record_everything(
		"-e wall", "for i in 1 2 3; do perl -e 'use Time::HiRes qw(time sleep); "
			   "sub nap { sleep 0.3 } $t = time; nap(); "
			   "printf qq(nap %d\\n), 1e6 * (time - $t)'; done");

	assert_near(folded_sum(wall.folded, "^perl;.*;main::nap;"),
		    printed_sum(wall.run.out, "nap"), 0.1, wall.folded);
}
END_TEST

START_TEST(dump_reads_perl_and_a_stopped_process)
{
	struct child perl = child_start(
		"%s -e 'sub inner { print qq(ready\\n); close STDOUT; 1 while 1 } sub outer { inner() } outer()'",
		TEST_PERL);

	child_read_line(&perl);
	assert_matches(run_ok(WHOLESTACK " dump --frames lang -p %d", perl.pid).out,
		       "^    main::inner \\(-e:1\\)\n    main::outer \\(-e:1\\)\n");
	kill(perl.pid, SIGSTOP);
	while (run("grep -q 'State:.T' /proc/%d/status", perl.pid).status)
		g_usleep(10000);
	assert_matches(run_ok(WHOLESTACK " dump --frames lang --depth 1 -p %d", perl.pid).out,
		       ": sleeping\n    main::inner \\(-e:1\\)\n\\z");
}
END_TEST

START_TEST(mistakes_are_named)
{
	struct run nothing = run(WHOLESTACK " dump");
	struct run gone = run("true & wait; " WHOLESTACK " dump -p $!");

	ck_assert_int_eq(nothing.status, 2);
	assert_contains(nothing.err, "-p PID");
	ck_assert_int_eq(gone.status, 1);
	assert_contains(gone.err, "no such process");
	assert_contains(record("-e gvl -- sleep 0.1").run.err, "no Ruby or Python thread waited");
}
END_TEST

/* A stall of the machine wakes them all at once, and ends the waits that were about to be walked.
 */
static struct recorded record_sleepers(void)
{
	for (int attempt = 1;; attempt++) {
		struct recorded wall =
			record("-e wall -- /usr/bin/ruby tests/programs/untidy/sleepers.rb");

		if (attempt == 3 || strtol(strchr(wall.run.out, '\n'), NULL, 10) < 400000)
			return wall;
	}
}

START_TEST(the_waits_of_thousands_of_threads_have_stacks)
{
	struct recorded wall = record_sleepers();
	double measured = g_ascii_strtod(wall.run.out, NULL);

	assert_between(folded_sum(wall.folded, ";Object#serve;"), 0.98 * measured, 1.02 * measured,
		       wall.run.err);
	ck_assert_int_eq(recorded_stat(&wall, "not_sampled_us"),
			 folded_sum(wall.folded, "\\[not sampled\\]"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_waits_of_thousands_of_threads_have_stacks);
	tcase_add_test(tests, each_thread_adds_up_to_the_recording);
	tcase_add_test(tests, tiny_waits_and_long_ones_each_get_their_time);
	tcase_add_test(tests, waits_are_all_counted_but_few_are_walked);
	tcase_add_test(tests, lock_is_only_waits_for_mutexes);
	tcase_add_test(tests, dump_shows_each_state_and_the_holder);
	tcase_add_test(tests, processes_that_come_and_go_count_for_as_long_as_they_live);
	tcase_add_test(tests, dump_reads_perl_and_a_stopped_process);
	tcase_add_test(tests, mistakes_are_named);
}
