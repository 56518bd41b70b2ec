/* Waits for the GIL. A free-threaded build is told to use one. */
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

void add_tests(TCase *tests)
{
	tcase_add_test(tests, gvl_is_what_the_threads_measure);
	tcase_add_test(tests, dump_shows_who_holds_the_gil);
}
