/* Stacks whose root is taken from the thread's last walk, against fresh walks of the same. */
#include "support/events.h"
#include "support/runtime/ruby.h"

enum {
	ROUNDS = 150,
	LEAST_REUSED = 20,
};

static struct recorded record_calls(const char *program, const char *mode)
{
	struct child child = child_start("%s %d %s", program, ROUNDS, mode);
	struct recorded calls = record_released("-e tracepoint:syscalls:sys_enter_getppid", &child);
	/* The kernel's frames depend on who else is tracing. */
	g_autofree char *stacks = text_without(folded_view(&calls, "--lines"), ";[^;]*_\\[k\\]");

	calls.folded = g_intern_string(stacks);
	return calls;
}

/* After a walk of the main loop alone, there is nothing to reuse but the program's start. */
static void compare_with_fresh_walks(const char *program)
{
	struct recorded reused = record_calls(program, ""), apart = record_calls(program, "apart");
	const char *fresh = folded_select(apart.folded, "descend");
	g_auto(GStrv) stacks = g_strsplit(fresh, "\n", 0);

	assert_whole(&apart, 1);
	ck_assert_int_eq(folded_sum(fresh, ""), ROUNDS);
	ck_assert_int_gt(g_strv_length(stacks), ROUNDS / 2);
	assert_lines_within(reused.folded, fresh, "no fresh walk gave this");
	assert_lines_within(fresh, reused.folded, "only a fresh walk gave this");
	ck_assert_int_ge(recorded_stat(&reused, "reused_frames"),
			 recorded_stat(&apart, "reused_frames") + (int64_t)ROUNDS * LEAST_REUSED);
}

START_TEST(native_callers_change_under_one_depth)
{
	compare_with_fresh_walks(BUILT_PROGRAM("changing_callers"));
}
END_TEST

START_TEST(ruby_callers_change_under_one_depth)
{
	g_autofree char *program =
		g_strconcat(TEST_RUBY, " --disable-gems tests/programs/changing_callers.rb", NULL);

	compare_with_fresh_walks(program);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, native_callers_change_under_one_depth);
	tcase_add_test(tests, ruby_callers_change_under_one_depth);
}
