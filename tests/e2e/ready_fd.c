/* --ready-fd, by which a script learns that stacks are being taken. */
#include "support/recorded.h"

#define PROBED BUILT_PROGRAM("probed")

/* Each command, with the option that says where its profile goes. */
static const char *const commands[] = { "record -o", "agent --dir" };

/* The target makes a known number of calls, at once after the line. */
START_TEST(nothing_after_the_line_is_missed)
{
	const char *output = scratch_path("out.pb.gz"), *said;
	struct child target = child_start(PROBED " wait sales");

	child_read_line(&target);

	g_autofree char *command = g_strdup_printf(
		WHOLESTACK " %s %s --ready-fd 3 -e uprobe:" PROBED ":sell -p %d 2>/dev/null",
		commands[_i], output, target.pid);
	/* The target is still waiting, so the descriptor is closed long before the end. */
	struct child profiler = child_start_piped(command, &said);

	ck_assert_int_eq(child_finish(&target, 0), 0);
	ck_assert_str_eq(said, "recording\n");
	ck_assert_int_eq(child_finish(&profiler, 0), 0);
	ck_assert_int_eq(folded_sum(run_ok(WHOLESTACK " report %s", output).out, ";sell$"), 1000);
}
END_TEST

START_TEST(top_writes_the_line_too)
{
	const char *ready = scratch_path("ready");

	run_ok("TERM=xterm script -qec '" WHOLESTACK " top --ready-fd 3 3>%s -- true' /dev/null",
	       ready);
	ck_assert_str_eq(read_file(ready), "recording\n");
}
END_TEST

START_TEST(a_command_inherits_other_descriptors_but_not_this_one)
{
	const char *ready = scratch_path("ready"), *other = scratch_path("other");
	struct recorded listed =
		record("--ready-fd 7 7>%s 8>%s -- ls -l /proc/self/fd/", ready, other);

	ck_assert_str_eq(read_file(ready), "recording\n");
	assert_contains(listed.run.out, other);
	ck_assert_msg(!strstr(listed.run.out, ready), "%s", listed.run.out);
}
END_TEST

START_TEST(a_recording_that_cannot_start_writes_nothing)
{
	const char *said;
	struct child profiler = child_start_piped(
		WHOLESTACK " record --ready-fd 3 -- /no/such/program 2>/dev/null", &said);

	ck_assert_str_eq(said, "");
	ck_assert_int_ne(child_finish(&profiler, 0), 0);
}
END_TEST

static const char *const bad_descriptors[] = {
	"0",
	"1",
	"2",
	"-1",
	"three",
	"3x 3>/dev/null",
	"4294967299 3>/dev/null",
	"3 3>&-",
	"3 3</dev/null",
};

START_TEST(a_bad_descriptor_is_a_usage_error)
{
	struct run result =
		run(WHOLESTACK " record --ready-fd=%s -- echo ran", bad_descriptors[_i]);

	ck_assert_int_eq(result.status, 2);
	assert_contains(result.err, "--ready-fd takes a descriptor above 2");
	ck_assert_str_eq(result.out, "");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, nothing_after_the_line_is_missed, 0, G_N_ELEMENTS(commands));
	tcase_add_test(tests, top_writes_the_line_too);
	tcase_add_test(tests, a_command_inherits_other_descriptors_but_not_this_one);
	tcase_add_test(tests, a_recording_that_cannot_start_writes_nothing);
	tcase_add_loop_test(tests, a_bad_descriptor_is_a_usage_error, 0,
			    G_N_ELEMENTS(bad_descriptors));
}
