/* Waits for the GIL, which a free-threaded build is told to use; for locks; and of tasks. */
#include <signal.h>

#include "support/runtime/python.h"
#include "support/waits.h"

#define WITH_GIL "env PYTHON_GIL=1 %s " PYTHON_PROGRAM("gil.py")

START_TEST(gvl_is_what_the_threads_measure)
{
	g_autofree char *arguments = g_strdup_printf("-- " WITH_GIL, TEST_PYTHON);
	struct recorded gvl = record_gvl_waits(arguments);

	assert_waited(&gvl, ";busy;", "busy");
	assert_waited(&gvl, ";sleepy;", "sleepy");
	assert_share(gvl.folded, ";\\[gvl wait\\]$", 1);
}
END_TEST

START_TEST(dump_shows_who_holds_the_gil)
{
	g_autofree char *command = g_strdup_printf(WITH_GIL " stuck", TEST_PYTHON);
	struct child python = start_ready(command);
	const char *dump;

	/* A look can fall between one holder and the next. */
	do
		dump = run_ok(WHOLESTACK " dump --frames lang -p %d", python.pid).out;
	while (!strstr(dump, "waits for the GIL, held by"));
	child_finish(&python, SIGKILL);
	assert_matches(
		dump,
		": waits for the GIL, held by thread \\d+ .*\n(.*\n)?    (busy|sleepy) \\(.*gil.py:");
	assert_matches(dump, ": 5 threads$");
}
END_TEST

START_TEST(locks_are_waits_and_idling_is_not)
{
	static const char *const functions[] = { "in_lock", "in_timed_lock", "in_rlock",
						 "in_guard" };
	struct recorded lock =
		record_python("-e lock --frames lang", TEST_PYTHON, PYTHON_PROGRAM("locks.py"));

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		g_autofree char *own = g_strdup_printf(";%s;.*\\[lock wait\\]$", functions[i]);

		assert_waited_for_lock(&lock, own, functions[i]);
	}
	/* One idler among them would be a fifth. */
	assert_share(lock.folded, ";in_\\w+;", 0.9);
}
END_TEST

START_TEST(dump_shows_who_holds_an_rlock)
{
	g_autofree char *command =
		g_strdup_printf("%s " PYTHON_PROGRAM("locks.py") " stuck", TEST_PYTHON);
	struct child python = start_ready(command);
	const char *dump = run_ok(WHOLESTACK " dump --frames lang -p %d", python.pid).out;
	g_autofree char *held =
		g_strdup_printf(": waits for a lock, held by thread %d ", python.pid);

	child_finish(&python, SIGKILL);
	assert_matches(dumped_with_frame(dump, "in_rlock"), held);
	assert_matches(dumped_with_frame(dump, "in_lock"), ": waits for a lock$");
	assert_matches(dumped_with_frame(dump, "_worker"), ": sleeping$");
}
END_TEST

START_TEST(dump_lists_the_tasks_that_asyncio_does)
{
	g_autofree char *command = g_strdup_printf("%s " PYTHON_PROGRAM("tasks.py"), TEST_PYTHON);
	const char *dump = assert_dumped_tasks(command, "task");

	assert_matches(dump, "^process \\d+ \".*\": 1 thread$");
	assert_matches(dump, "^task \"sleeper\": sleeping$");
	assert_matches(dump, "^task \"plain\": sleeping$");
	assert_matches(dump, "^task \"parent\": awaits task \"sleeper\"$");
	assert_matches(dump, "^task \"reader\": awaits asyncio.streams.StreamReader$");
	assert_matches(dump, "^task \"holder\": awaits asyncio.locks.Event$");
	assert_matches(dump, "^task \"locker\": awaits asyncio.locks.Lock$");
	assert_matches(dump, "^task \"getter\": awaits asyncio.queues.Queue$");
	assert_matches(dump, "^task \"hoper\": awaits _asyncio.Future$");
	assert_matches(dump, "^task \"late\": waits for its turn\n    nested ");
	assert_matches(dump, "^(task \"Task-\\d+\",? ){3}and 197 more: sleeping$");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, locks_are_waits_and_idling_is_not);
	tcase_add_test(tests, dump_shows_who_holds_an_rlock);
	tcase_add_test(tests, dump_lists_the_tasks_that_asyncio_does);
	tcase_add_test(tests, gvl_is_what_the_threads_measure);
	tcase_add_test(tests, dump_shows_who_holds_the_gil);
}
