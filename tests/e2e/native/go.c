/* Go's changes of stack. TEST_GO names another way to build than with Debian's Go. */
#include "support/native/go_places.h"
#include "support/recorded.h"

/* Without C, the program is static and has its own way of making threads and leaving handlers. */
static const char *build_program(bool with_c)
{
	const char *program = scratch_path("switches");

	run_ok("cd tests/programs/native/switches; "
	       "env -u GOROOT CGO_ENABLED=%d %s -buildvcs=false -o %s .",
	       with_c, g_getenv("TEST_GO") ?: "/usr/lib/go-1.19/bin/go build -ldflags=-s", program);
	return program;
}

START_TEST(each_instruction_has_the_callers_that_called_it)
{
	const char *program = build_program(true);

	for (int place = 0; place < STEPPED_PLACES; place++)
		assert_go_steps_whole(program, place);
	assert_go_preemption_whole(program);
}
END_TEST

START_TEST(a_new_thread_begins_in_clone_and_its_parent_goes_on)
{
	assert_go_clone_whole(build_program(false));
}
END_TEST

/* The first run, under another name, is for the profiler to read the program's files. */
static const char *record_places(const char *program, const struct place *places)
{
	g_autoptr(GString) script = g_string_new(NULL);

	run_ok("ln -s %s %s", program, scratch_path("first"));
	g_string_printf(script, "%s vdso 0.4", scratch_path("first"));
	add_go_places(script, program, places, 0.25);
	return folded_select(record("-F 1999 -- sh -c '%s'", script->str).folded, "^switches;");
}

static void assert_whole_in(const char *program, const struct place *places)
{
	const char *folded = record_places(program, places);
	const char *marked = folded_select(folded, "\\[(unwind failed|truncated|unknown)");

	ck_assert_msg(folded_sum(marked, "") <= folded_sum(folded, "") / 200, "%.6000s", marked);
	assert_go_places(folded, places);
}

START_TEST(samples_in_c_have_the_goroutine_above_them)
{
	assert_whole_in(build_program(true), places_in_c);
}
END_TEST

START_TEST(samples_in_the_runtime_are_whole)
{
	assert_whole_in(build_program(false), places_in_runtime);
}
END_TEST

START_TEST(a_sample_that_is_finished_late_crosses_stacks)
{
	assert_late_go_whole(build_program(true), _i);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_instruction_has_the_callers_that_called_it);
	tcase_add_test(tests, a_new_thread_begins_in_clone_and_its_parent_goes_on);
	tcase_add_test(tests, samples_in_c_have_the_goroutine_above_them);
	tcase_add_test(tests, samples_in_the_runtime_are_whole);
	tcase_add_loop_test(tests, a_sample_that_is_finished_late_crosses_stacks, 0, LATE_PLACES);
}
