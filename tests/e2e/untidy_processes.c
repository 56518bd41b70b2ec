/* Processes in namespaces, and processes whose files, pids and threads change under them. */
#include "support/untidy.h"

#define LIFETIMES BUILT_PROGRAM("lifetimes")
#define SORTER BUILT_PROGRAM("sorter")
/* What is between them runs before the script says that it is ready. */
#define PERL_BEGIN " -MList::Util=sum -e '$| = 1; "
#define PERL_WORK "sub work { sum 1 .. 99 for 1 .. 99 } work while (times)[0] < 0.3' "
#define PERL_END "print \"ready\\n\"; <STDIN>; " PERL_WORK

static void assert_perl_is_named(const struct recorded *recorded)
{
	assert_whole(recorded, 0.97);
	assert_share(recorded->folded, ";perl_run;.*main::work", 0.85);
	ck_assert_int_gt(folded_sum(recorded->folded, ";main::work;.*List::Util::sum"), 0);
}

START_TEST(a_binary_in_a_private_mount_has_names)
{
	const char *folder = scratch_path("");

	write_file(scratch_path("start"), "mount -t tmpfs none $1 && cp /usr/bin/perl $1 && "
					  "exec $1/perl" PERL_BEGIN PERL_END);

	struct child perl = child_start("unshare --mount sh %s/start %s", folder, folder);

	child_read_line(&perl);
	ck_assert(!g_file_test(scratch_path("perl"), G_FILE_TEST_EXISTS));

	struct recorded hidden = record_when_ready("-F 997 --frames all", &perl);

	assert_perl_is_named(&hidden);
}
END_TEST

START_TEST(a_process_that_changed_its_root_has_names)
{
	struct child perl = child_start("perl" PERL_BEGIN "chroot $ARGV[0] or die; " PERL_END "%s",
					scratch_path(""));

	child_read_line(&perl);

	struct recorded jailed = record_when_ready("-F 997 --frames all", &perl);

	assert_perl_is_named(&jailed);
}
END_TEST

START_TEST(a_target_in_a_pid_namespace_has_the_profilers_pids)
{
	struct child outer =
		child_start("unshare --pid --fork --mount-proc --kill-child perl" PERL_BEGIN
			    "$$ == 1 or die; " PERL_END);

	child_read_line(&outer);

	g_autofree char *children =
		g_strdup_printf("/proc/%d/task/%d/children", outer.pid, outer.pid);
	g_autofree char *seen =
		g_strdup_printf("^perl/%ld;", strtol(read_file(children), NULL, 10));
	struct recorded inside = record_when_ready("-F 997 --pids --frames all", &outer);

	assert_perl_is_named(&inside);
	assert_share(folded_select(inside.folded, "^perl"), seen, 1);
}
END_TEST

START_TEST(a_reused_pid_has_each_owners_names)
{
	g_setenv("IN_PERL", "exec perl" PERL_BEGIN PERL_WORK, TRUE);
	g_setenv("IN_RUBY",
		 "exec ruby --disable-gems -e 'def toil = 9999.times { }; "
		 "toil while Process.times.utime < 0.3'",
		 TRUE);

	/* The profiler is in a PID namespace too, and gives that one's pids. */
	struct recorded turns = record_everything(
		"-F 997 --pids", LIFETIMES " reuse-pid \"$IN_PERL\" "
					   "\"$IN_RUBY\" 'exec " SORTER " 0.3' \"$IN_PERL\"");
	static const char *const owners[][2] = {
		{ "^perl/", ";main::work" },
		{ "^ruby/", ";Object#toil" },
		{ "^sorter/", ";sort_once" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(owners); i++) {
		const char *own = folded_select(turns.folded, owners[i][0]);

		assert_share(own, "^[^;]*/4312;", 1);
		assert_share(own, owners[i][1], 0.5);
		ck_assert_int_eq(folded_sum(own, owners[i][1]),
				 folded_sum(turns.folded, owners[i][1]));
	}
}
END_TEST

START_TEST(a_daemon_is_followed_after_its_parents_end)
{
	struct child parent =
		child_start(LIFETIMES " daemonize /usr/bin/perl" PERL_BEGIN PERL_WORK);

	child_read_line(&parent);

	struct recorded daemon = record_when_ready("-F 997", &parent);

	ck_assert_int_ge(folded_sum(daemon.folded, "^perl;.*;main::work"), 150);
}
END_TEST

START_TEST(threads_are_profiled_after_the_main_one_ends)
{
	struct child headless = child_start(LIFETIMES " end-main-thread");

	child_read_line(&headless);

	struct recorded rest = record_when_ready("-F 997", &headless);

	ck_assert_int_ge(folded_sum(rest.folded, "^lifetimes;.*;survivor;burn"), 200);
	assert_whole(&rest, 0.98);
}
END_TEST

START_TEST(a_replaced_binary_and_library_keep_their_names)
{
	const char *program = scratch_path("program"), *libc = scratch_path("libc.so.6");

	run_ok("cp " SORTER " %s && cp /lib/x86_64-linux-gnu/libc.so.6 %s", program, libc);

	struct child sorter =
		child_start("env LD_LIBRARY_PATH=%s %s 100", scratch_path(""), program);

	child_read_line(&sorter);
	run_ok("rm %s %s && cp /usr/bin/perl %s", program, libc, program);

	struct recorded old = record("-F 997 -d 500ms -p %d", sorter.pid);

	child_finish(&sorter, SIGKILL);
	assert_whole(&old, 0.99);
	assert_share(old.folded, ";__libc_start_main;.*;main;sort_once", 0.9);
}
END_TEST

START_TEST(a_library_in_anothers_place_has_its_own_names)
{
	const char *first = scratch_path("first.so"), *second = scratch_path("second.so");

	run_ok("gcc -O2 -shared -fPIC -DNAME=alpha -DFRAME_BYTES=256 -o %s " UNTIDY("plugin.c"),
	       first);
	run_ok("gcc -O2 -shared -fPIC -DNAME=omega -DFRAME_BYTES=512 -o %s " UNTIDY("plugin.c"),
	       second);

	struct child host = child_start(LIFETIMES " swap-libraries %s %s", first, second);

	child_read_line(&host);

	struct recorded turns = record_when_ready("-F 997", &host);

	assert_share(folded_select(turns.folded, "alpha"), ";use_first;work;alpha", 1);
	assert_share(folded_select(turns.folded, "omega"), ";use_second;work;omega", 1);
	assert_share(turns.folded, "alpha", 0.25);
	assert_share(turns.folded, "omega", 0.25);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_binary_in_a_private_mount_has_names);
	tcase_add_test(tests, a_process_that_changed_its_root_has_names);
	tcase_add_test(tests, a_target_in_a_pid_namespace_has_the_profilers_pids);
	tcase_add_test(tests, a_reused_pid_has_each_owners_names);
	tcase_add_test(tests, a_daemon_is_followed_after_its_parents_end);
	tcase_add_test(tests, threads_are_profiled_after_the_main_one_ends);
	tcase_add_test(tests, a_replaced_binary_and_library_keep_their_names);
	tcase_add_test(tests, a_library_in_anothers_place_has_its_own_names);
}
