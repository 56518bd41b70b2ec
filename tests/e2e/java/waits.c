/* Waits for monitors and locks, and of virtual threads, in a JVM that was given no flag for it. */
#include <signal.h>

#include "support/runtime/java.h"
#include "support/waits.h"

#define NO_SYMBOLS "its libjvm.so has no symbol table"

enum {
	FIRST_WITH_VIRTUAL_THREADS = 21,
	FIRST_TO_UNMOUNT_AT_MONITORS = 24,
	FIRST_WITH_COMPACT_HEADERS = 25,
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

START_TEST(locks_are_waits_and_idling_is_not)
{
	static const char *const threads[] = { "unfair", "fair", "reader", "stamped" };
	struct recorded lock =
		record_java("-e lock --threads", java_command(TEST_JAVA, ""), "Locks timed");

	if (!java_has_symbol_table(TEST_JAVA)) {
		/* Java 8 wakes a thread while it holds a mutex, for which that then really waits.
		 */
		ck_assert_str_eq(
			folded_select(lock.folded,
				      ";Locks.acquire;.*LockSupport.park(?!.*pthread_mutex)"),
			"");
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
		g_autofree char *own = g_strdup_printf(
			";%s;.*;Locks.acquire;.*tryLock.*Unsafe.park.*\\[lock wait\\]$",
			threads[i]);

		assert_waited_for_lock(&lock, own, threads[i]);
	}
	ck_assert_double_lt(folded_share(lock.folded, ";(idle |ForkJoinPool)"), 0.05);
}
END_TEST

START_TEST(dump_shows_who_holds_a_lock)
{
	g_autofree char *command = g_strconcat(java_command(TEST_JAVA, ""), " Locks", NULL);
	struct child java = start_ready(command);
	const char *dump;

	do
		dump = run_ok(WHOLESTACK " dump --frames lang -p %d", java.pid).out;
	while (g_regex_match_simple(
		"\"(fair|reader|stamped|idle pool)\": (running|waits for a CPU)", dump, 0, 0));
	child_finish(&java, SIGKILL);
	assert_matches(dump, "\"idle pool\": sleeping$");
	if (!java_has_symbol_table(TEST_JAVA)) {
		assert_matches(dump, "\"fair\": sleeping$");
		return;
	}
	assert_matches(dump, "\"fair\": waits for a lock, held by thread \\d+ \"main\"$");
	assert_matches(dump, "\"reader\": waits for a lock, held by thread \\d+ \"main\"$");
	assert_matches(dump, "\"stamped\": waits for a lock$");
}
END_TEST

static void assert_no_virtual_threads(const char *flags, const char *reason)
{
	struct child java = child_start("%s Unmounted", java_command(TEST_JAVA, flags));

	child_read_line(&java);

	struct run dump = run_ok(WHOLESTACK " dump --frames lang -p %d", java.pid);

	child_finish(&java, SIGKILL);
	assert_contains(dump.err, "virtual threads may be missing: ");
	assert_contains(dump.err, reason);
	ck_assert_ptr_null(strstr(dump.out, "virtual thread"));
}

/* Some frames are to be compiled, and the JDK is to start no virtual threads of its own. */
START_TEST(dump_lists_virtual_threads_as_their_traces_are)
{
	if (!java_has_symbol_table(TEST_JAVA)) {
		assert_no_virtual_threads("", NO_SYMBOLS);
		return;
	}

	const char *flags = "-XX:CompileThresholdScaling=0.05 -Djdk.pollerMode=1";
	g_autofree char *command = g_strconcat(java_command(TEST_JAVA, flags), " Unmounted", NULL);
	const char *dump = assert_dumped_tasks(command, "virtual thread");

	assert_matches(dump, "\"sleeper\": sleeping$");
	assert_matches(dump, "\"acceptor\": waits for I/O$");
	assert_matches(dump,
		       "\"locker\": waits for a lock, held by virtual thread #\\d+ \"holder\"$");
	assert_matches(dump,
		       "\"platform\": waits for a lock, held by virtual thread #\\d+ \"holder\"$");
	assert_matches(dump, "\"latched\": awaits java.util.concurrent.CountDownLatch$");
	assert_matches(dump, "\"pooled\": awaits java.util.concurrent.locks.Condition$");
	if (java_version(TEST_JAVA) >= FIRST_TO_UNMOUNT_AT_MONITORS)
		assert_matches(
			dump,
			"\"enterer\": waits for the monitor of a java.lang.Object, held by virtual thread #\\d+ \"holder\"$");
}
END_TEST

START_TEST(dump_says_that_zgc_hides_virtual_threads)
{
	assert_no_virtual_threads("-XX:+UseZGC", java_has_symbol_table(TEST_JAVA)
							 ? "its collector moves objects"
							 : NO_SYMBOLS);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, locks_are_waits_and_idling_is_not);
	tcase_add_test(tests, dump_shows_who_holds_a_lock);
	if (java_version(TEST_JAVA) >= FIRST_WITH_VIRTUAL_THREADS) {
		tcase_add_test(tests, dump_lists_virtual_threads_as_their_traces_are);
		tcase_add_test(tests, dump_says_that_zgc_hides_virtual_threads);
	}
	tcase_add_test(tests, a_blocked_thread_gets_its_time_and_the_monitors_class);
	tcase_add_loop_test(tests, dump_shows_the_monitor_and_its_holder, 0, 2);
}
