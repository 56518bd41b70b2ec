/* Probes beside gdb, which would write one of our breakpoints back if it met one. */
#include "support/events.h"

static void tell(struct child *gdb, const char *commands, const char *answer)
{
	fputs(commands, gdb->in);
	fflush(gdb->in);
	while (!strstr(child_read_line(gdb), answer))
		continue;
}

START_TEST(a_target_outlives_a_debugger_that_outlasts_the_recording)
{
	struct child target = child_start(PROBED " wait load use");

	child_read_line(&target);

	struct recorder recorder = recorder_start("-e usdt:shop:sale -p %d", target.pid);
	struct child gdb =
		child_start("gdb -nx -q -iex 'set debuginfod enabled off' -p %d 2>&1", target.pid);

	tell(&gdb, "continue &\necho running\\n\n", "running");
	kill(recorder.child.pid, SIGINT);
	child_finish(&recorder.child, 0);
	tell(&gdb, "interrupt\n", "received signal");
	tell(&gdb, "detach\nquit\n", "detached");
	ck_assert_int_eq(child_finish(&gdb, 0), 0);
	fputs("\n", target.in);
	fflush(target.in);
	ck_assert_int_eq(child_finish(&target, 0), 0);
}
END_TEST

START_TEST(a_place_that_debuggers_use_is_refused)
{
	assert_contains(refusal(1, "-e uprobe:ld-linux-x86-64.so.2:_dl_debug_state -- " PROBED),
			"is where debuggers set their own breakpoints");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_target_outlives_a_debugger_that_outlasts_the_recording);
	tcase_add_test(tests, a_place_that_debuggers_use_is_refused);
}
