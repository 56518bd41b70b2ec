/* Waits for monitors, in a JVM that was given no flag for it. */
#include <signal.h>

#include "support/runtime/java.h"
#include "support/waits.h"

enum {
	FIRST_WITH_COMPACT_HEADERS = 25
};

START_TEST(a_blocked_thread_gets_its_time_and_the_monitors_class)
{
	struct recorded lock =
		record_java("-e lock --threads", java_command(TEST_JAVA, ""), "Monitors timed");
	const char *own =
		";blocked;.*;Monitors.enter;.*;\\[monitor Monitors\\$Ledger\\];\\[lock wait\\]$";

	assert_near(folded_sum(lock.folded, own), printed_sum(lock.run.out, "enter"), 0.1,
		    lock.folded);
	ck_assert_str_eq(folded_select(lock.folded, "Object.wait|CountDownLatch.await"), "");
	assert_matches(run_ok(WHOLESTACK " report -f hprof %s", lock.saved).out,
		       "^MONITOR TIME BEGIN.*\n.*\n +1 .* [1-9][0-9]* +[0-9]+ Monitors\\$Ledger$");
}
END_TEST

/* Each way for an object's header to hold its class. */
START_TEST(dump_shows_the_monitor_and_its_holder)
{
	const char *other = java_version(TEST_JAVA) >= FIRST_WITH_COMPACT_HEADERS
				    ? "-XX:+UseCompactObjectHeaders -XX:+UseZGC"
				    : "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers";
	g_autofree char *command =
		g_strconcat(java_command(TEST_JAVA, _i ? other : ""), " Monitors", NULL);
	struct child java = start_ready(command);
	const char *dump;

	/* It spins for a while before it sleeps. */
	do
		dump = run_ok(WHOLESTACK " dump --frames lang -p %d", java.pid).out;
	while (g_regex_match_simple(": (running|waits for a CPU)", dumped_thread(dump, "blocked"),
				    0, 0));
	child_finish(&java, SIGKILL);
	assert_matches(
		dumped_thread(dump, "blocked"),
		": waits for the monitor of a Monitors\\$Ledger, held by thread \\d+ \"holder\"\n"
		"    Monitors.enter \\(Monitors.java:");
	assert_matches(dumped_thread(dump, "listener"), ": sleeping\n(.*\n)+    Monitors.listen ");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_blocked_thread_gets_its_time_and_the_monitors_class);
	tcase_add_loop_test(tests, dump_shows_the_monitor_and_its_holder, 0, 2);
}
