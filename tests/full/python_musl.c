/* A Python that is built against musl, as Alpine's is: the build 3.11-musl of builds.txt. */
#include "support/runtime/python.h"
#include "support/waits.h"

START_TEST(stacks_equal_tracebacks)
{
	assert_contains(run_ok("readelf -l %s", TEST_PYTHON).out, "ld-musl");
	assert_python_places(TEST_PYTHON, 997);
}
END_TEST

START_TEST(lib2to3_is_whole)
{
	struct recorded real = record_lib2to3("-F 499");

	assert_whole(&real, 0.99);
	assert_share(real.folded, ";libc_start_main_stage2;.*;main;.*refactor_file;", 0.5);
}
END_TEST

START_TEST(a_wait_is_whole_in_each_thread)
{
	struct recorded asleep =
		record("-e wall -- %s -c 'import threading, time\ndef nap(): time.sleep(0.5)\n"
		       "thread = threading.Thread(target=nap); thread.start(); thread.join()'",
		       TEST_PYTHON);

	assert_share(folded_select(asleep.folded, ";nap;"), "^python;start;", 0.99);
	assert_share(folded_select(asleep.folded, ";Thread.join;"),
		     "^python;libc_start_main_stage2;", 0.99);
}
END_TEST

START_TEST(dump_shows_each_sleeping_thread)
{
	assert_python_sleepers();
}
END_TEST

START_TEST(dump_lists_the_tasks_that_asyncio_does)
{
	g_autofree char *command = g_strdup_printf("%s " PYTHON_PROGRAM("tasks.py"), TEST_PYTHON);

	assert_matches(assert_dumped_tasks(command, "task"), "^task \"sleeper\": sleeping$");
}
END_TEST

START_TEST(each_collection_is_counted)
{
	struct recorded gc = record(
		"-e gc -- %s -c 'import gc\ndef tidy(): gc.collect()\nfor _ in range(5): tidy()'",
		TEST_PYTHON);
	const char *counts = run_ok(WHOLESTACK " report --value collections %s", gc.saved).out;

	ck_assert_int_eq(folded_sum(counts, ";tidy;.*\\[gc\\];\\[major\\]"), 5);
}
END_TEST

START_TEST(objects_are_under_their_holders)
{
	struct child python = child_start(
		"%s -c 'import sys\nclass Item: pass\nITEMS = [Item() for _ in range(1000)]\n"
		"print(flush=True); sys.stdin.read()'",
		TEST_PYTHON);

	child_read_line(&python);
	assert_matches(run_ok(WHOLESTACK " heap -p %d --value objects", python.pid).out,
		       ";__main__.ITEMS;list;\\[live __main__.Item\\] 1000$");
	child_finish(&python, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_tracebacks);
	tcase_add_test(tests, lib2to3_is_whole);
	tcase_add_test(tests, a_wait_is_whole_in_each_thread);
	tcase_add_test(tests, dump_shows_each_sleeping_thread);
	tcase_add_test(tests, dump_lists_the_tasks_that_asyncio_does);
	tcase_add_test(tests, each_collection_is_counted);
	tcase_add_test(tests, objects_are_under_their_holders);
}
