/* Many processes, binaries and stacks, and neighbours that spoil their own memory. */
#include "support/untidy.h"

START_TEST(short_scripts_are_whole_and_add_up)
{
	enum {
		HERTZ = 997
	};
	static const char *const works[][2] = { { "perl", "main::work" },
						{ "ruby", "Object#work" },
						{ "python3", "work" } };
	struct outcome scripts = record_short_scripts(HERTZ, 34);

	ck_assert_msg(scripts.whole >= 0.95, "%.3f: %.6000s", scripts.whole,
		      folded_select(scripts.recorded.folded, "\\[un"));
	assert_adds_up(&scripts, 0.05);
	for (size_t i = 0; i < G_N_ELEMENTS(works); i++) {
		struct outcome work = work_of_scripts(&scripts, HERTZ, works[i][0], works[i][1]);

		assert_adds_up(&work, 0.05);
	}
}
END_TEST

START_TEST(files_that_nobody_maps_are_let_go)
{
	enum {
		BINARIES = 600,
		/* Those that are spared, and those of the last two seconds, at 15 ms each. */
		MOST_OPEN = 128 + 200 + 100
	};
	int most_open;
	struct outcome churn = record_watched_churn(997, BINARIES, 0.015, &most_open);
	const char *copies = folded_select(churn.recorded.folded, "^copy\\d+;");

	assert_adds_up(&churn, 0.05);
	ck_assert_int_le(most_open, MOST_OPEN);
	/* They had their names before they went. */
	ck_assert_str_eq(folded_select(copies, ";copy\\d+\\+0x[^;]*;.*;(fetch|parse|render|reply)"),
			 "");
	assert_share(folded_select(copies, "^copy\\d\\d?;"), ";main;(fetch|parse|render|reply)",
		     0.8);
	assert_share(copies, ";main;(fetch|parse|render|reply)", 0.8);
}
END_TEST

START_TEST(distinct_stacks_add_up)
{
	struct outcome branching = record_branching(9973, 1, 3);
	g_auto(GStrv) stacks = g_strsplit(branching.recorded.folded, "\n", 0);

	assert_adds_up(&branching, 0.02);
	ck_assert_double_ge(branching.whole, 0.99);
	ck_assert_double_ge(g_strv_length(stacks), 0.9 * branching.expected);
}
END_TEST

/* Each is four calls deep when it says so, and then works for the seconds of CPU it is given. */
static const struct {
	const char *command;
	const char *stack;
} interpreters[] = {
	{ "perl -e '$| = 1; sub work { $s += $_ for 1 .. 9999 } sub down { $_[0] ? down($_[0] - 1) : "
	  "do { print \"ready\\n\"; work while (times)[0] < $ARGV[0] } } down(3)'",
	  ";main::down;main::down;main::down;main::down" },
	{ "ruby --disable-gems -e '$stdout.sync = true; def work = 9999.times { }; def down(n) = n > 0 "
	  "? down(n - 1) : (puts \"ready\"; work while Process.times.utime < ARGV[0].to_f); down 3'",
	  ";Object#down;Object#down;Object#down;Object#down" },
	{ "/usr/bin/python3 -uSc 'import sys, time\ndef down(n):\n if n: return down(n - 1)\n "
	  "print(\"ready\")\n while time.process_time() < float(sys.argv[1]): sum(range(9999))\ndown(3)'",
	  ";down;down;down;down" },
};

START_TEST(a_scribbler_spoils_only_its_own_stacks)
{
	const char *library = scratch_path("scribbler.so"), *command = interpreters[_i].command;

	run_ok("gcc -O2 -shared -fPIC -Wl,-z,now -o %s " UNTIDY("scribbler.c"), library);

	struct child scribbler = child_start("env LD_PRELOAD=%s %s 1000", library, command);

	child_read_line(&scribbler);
	kill(scribbler.pid, SIGUSR1);
	child_read_line(&scribbler);
	write_file(scratch_path("honest.sh"),
		   g_intern_string(g_strconcat("read go; exec ", command, " 1", NULL)));

	/* The scribbler is the first to be asked about the layout of their common binary. */
	struct child honest = child_start("sh %s", scratch_path("honest.sh"));
	struct recorder recorder =
		recorder_start("-F 997 --pids -p %d,%d", scribbler.pid, honest.pid);

	fputs("go\n", honest.in);
	fflush(honest.in);
	ck_assert_int_eq(child_finish(&honest, 0), 0);

	struct recorded both = recorder_finish(&recorder, SIGINT);
	g_autofree char *own = g_strdup_printf("^[^;]*/%d;", honest.pid);
	g_autofree char *other =
		g_strdup_printf("^[^;]*/%d;.*\\[(unwind failed|unnamed|truncated)", scribbler.pid);
	const char *stacks = folded_select(both.folded, own);

	ck_assert_int_eq(child_finish(&scribbler, SIGKILL), 128 + SIGKILL);
	ck_assert_int_gt(folded_sum(both.folded, other), 0);
	ck_assert_int_eq(recorded_losses(&both), 0);
	ck_assert_int_ge(folded_sum(stacks, ""), 850);
	assert_share(stacks, interpreters[_i].stack, 0.95);
	assert_share(folded_select(stacks, interpreters[_i].stack), "^[^[]*$|_\\[k\\]|\\[gc\\]",
		     0.99);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, short_scripts_are_whole_and_add_up);
	tcase_add_test(tests, files_that_nobody_maps_are_let_go);
	tcase_add_test(tests, distinct_stacks_add_up);
	tcase_add_loop_test(tests, a_scribbler_spoils_only_its_own_stacks, 0,
			    G_N_ELEMENTS(interpreters));
}
