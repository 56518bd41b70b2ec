/* The four kinds of target, and processes that come and go during a recording. */
#include "support/runtime/ruby.h"

#define SORTER BUILT_PROGRAM("sorter")

START_TEST(every_process_is_recorded_and_drawn)
{
	struct child outsider =
		child_start(BUILT_PROGRAM("embedder") " %s " RUBY_PROGRAM("busy"), ruby_library());
	struct recorded all = record_everything(
		"-F 999", "ruby " RUBY_PROGRAM(
				  "split") " 0.5 & " SORTER " 0.5 & "
					   "dd if=/dev/urandom of=/dev/null bs=1M count=200; wait");

	child_finish(&outsider, SIGKILL);
	assert_share(folded_select(all.folded, "^ruby;"),
		     ";Object#timed;.*;Object#(report|invoice)", 0.5);
	assert_share(folded_select(all.folded, "^sorter;"), ";main;sort_once", 0.9);
	assert_share(folded_select(all.folded, "^dd;"), ";read;.*;vfs_read_\\[k\\]", 0.8);
	/* It is outside the profiler's PID namespace. */
	ck_assert_str_eq(folded_select(all.folded, "^(embedder|swapper)"), "");

	write_file(scratch_path("all.folded"), all.folded);

	const char *picture = run_ok("stackprof-flamegraph.pl %s", scratch_path("all.folded")).out;
	g_autofree char *total = g_strdup_printf("<title>all (%" G_GINT64_FORMAT " samples",
						 folded_sum(all.folded, ""));
	g_auto(GStrv) pieces = g_strsplit(picture, ",", 0);
	g_autofree char *without_commas = g_strjoinv("", pieces);

	assert_contains(without_commas, total);
	assert_contains(picture, "<title>Object#report (");
	assert_contains(picture, "<title>sort_once (");
	assert_contains(picture, "<title>vfs_read");
}
END_TEST

START_TEST(pids_bring_their_descendants_and_no_one_else)
{
	struct child bystander = child_start("ruby " RUBY_PROGRAM("busy"));
	struct child shell =
		child_start("sh -c '" SORTER " 1.5 & read go; dd if=/dev/urandom of=/dev/null "
			    "bs=1M count=100 2>/dev/null; wait'");

	child_read_line(&shell);

	struct recorder recorder = recorder_start("-F 999 --pids -p %d", shell.pid);

	fputs("go\n", shell.in);
	fflush(shell.in);

	/* It ends by itself, when they have all exited. */
	struct recorded family = recorder_finish(&recorder, 0);

	child_finish(&shell, 0);
	child_finish(&bystander, SIGKILL);
	assert_share(family.folded, "^(sorter|dd|sh)/\\d+;", 1);
	ck_assert_int_gt(folded_sum(family.folded, "^sorter/.*;compare"), 0);
	ck_assert_int_gt(folded_sum(family.folded, "^dd/"), 0);
}
END_TEST

static char *new_cgroup_path(void)
{
	return g_strdup_printf("%s/wholestack-test-%d",
			       run_ok("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out,
			       getpid());
}

START_TEST(a_cgroup_brings_its_subtree)
{
	g_autofree char *group = new_cgroup_path();
	struct child bystander = child_start("ruby " RUBY_PROGRAM("busy"));

	run_ok("mkdir -p %s/inner", group);

	struct recorder recorder = recorder_start("-F 999 --cgroup %s", group);

	run_ok("echo $$ >%s/inner/cgroup.procs && exec " SORTER " 0.3", group);

	struct recorded inside = recorder_finish(&recorder, SIGINT);

	child_finish(&bystander, SIGKILL);
	run_ok("rmdir %s/inner %s", group, group);
	assert_share(inside.folded, "^(sorter|sh);", 1);
	assert_share(inside.folded, "^sorter;.*;main;sort_once", 0.9);
}
END_TEST

/* The stack is too deep to be finished late, and the main thread sleeps. */
START_TEST(a_busy_process_that_was_not_named_is_whole_from_the_start)
{
	g_autofree char *group = new_cgroup_path();

	run_ok("mkdir %s", group);

	struct child ruby = child_start(
		"sh -c 'echo 0 >%s/cgroup.procs && exec ruby -e \"$0\"' '"
		"def down(n) = n.zero? ? (puts; $stdout.flush; nil while true) : [0].each_index { down(n - 1) }\n"
		"Thread.new { down(300) }.join'",
		group);

	child_read_line(&ruby);

	struct recorded inside = record("-F 999 -d 500ms --cgroup %s", group);

	child_finish(&ruby, SIGKILL);
	run_ok("rmdir %s", group);
	ck_assert_int_gt(folded_sum(inside.folded, ";Object#down;"), 0);
	assert_whole(&inside, 1);
}
END_TEST

START_TEST(forks_and_execs_keep_their_own_names)
{
	struct recorded parts = record("-F 999 --pids -- ruby --disable-gems -r./" RUBY_PROGRAM(
		"clock") " -e '"
			 "def parent = spin(0.2); def child = spin(0.2); parent; puts $$; "
			 "Process.wait(fork { child }); $stdout.flush; exec \"" SORTER
			 "\", \"0.6\"'");
	int pid = (int)strtol(parts.run.out, NULL, 10);
	g_autofree char *before = g_strdup_printf("^ruby/%d;", pid);
	g_autofree char *after = g_strdup_printf("^sorter/%d;[^#]*$", pid);

	assert_share(folded_select(parts.folded, "Object#parent"), before, 1);
	assert_share(folded_select(parts.folded, "sort_once"), after, 1);
	ck_assert_int_ge(folded_sum(parts.folded, ";Kernel#fork;.*;Object#child"), 100);
	ck_assert_int_eq(folded_sum(folded_select(parts.folded, before), "Object#child"), 0);
	assert_whole(&parts, 0.98);
}
END_TEST

START_TEST(a_command_keeps_its_status_and_its_output_is_not_data)
{
	struct run piped = run(WHOLESTACK " record -F 999 -- sh -c '" SORTER " 0.1; exit 7'");

	ck_assert_int_eq(piped.status, 7);
	assert_contains(piped.err, "ready\n");
	assert_contains(piped.err, "% whole");
	assert_share(piped.out, "^(sorter|sh);", 1);
	ck_assert_ptr_null(strstr(piped.out, "ready"));
}
END_TEST

START_TEST(under_sudo_a_command_runs_as_the_user)
{
	ck_assert_str_eq(run_ok("SUDO_UID=65534 SUDO_GID=65534 " WHOLESTACK
				" record -o /dev/null -f folded -- id -un")
				 .out,
			 "nobody\n");
}
END_TEST

START_TEST(a_usdt_probe_is_counted_exactly)
{
	struct recorded raises =
		record("-e usdt:ruby:raise --frames lang -- ruby " RUBY_PROGRAM("raises"));

	ck_assert_int_eq(folded_sum(raises.folded, ";Object#seldom$"), 300);
	ck_assert_int_eq(folded_sum(raises.folded, ";Object#often$"), 700);
}
END_TEST

START_TEST(a_rate_past_the_kernels_limit_is_lowered)
{
	assert_contains(record("-F 200000 -- true").run.err, "sampling at 100000 Hz");
	ck_assert_int_eq(run(WHOLESTACK " record -F 2000000 -- true").status, 2);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_rate_past_the_kernels_limit_is_lowered);
	tcase_add_test(tests, every_process_is_recorded_and_drawn);
	tcase_add_test(tests, pids_bring_their_descendants_and_no_one_else);
	tcase_add_test(tests, a_cgroup_brings_its_subtree);
	tcase_add_test(tests, a_busy_process_that_was_not_named_is_whole_from_the_start);
	tcase_add_test(tests, forks_and_execs_keep_their_own_names);
	tcase_add_test(tests, a_command_keeps_its_status_and_its_output_is_not_data);
	tcase_add_test(tests, under_sudo_a_command_runs_as_the_user);
	tcase_add_test(tests, a_usdt_probe_is_counted_exactly);
}
