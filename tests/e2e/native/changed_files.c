/* Files of code that are written over, touched or copied up while they are being profiled. */
#include "support/events.h"

static const char *const link_options[] = { "-Wl,--build-id", "-Wl,--build-id=none" };

/* Programs with names of the same length have the same size, and the same time. */
static const char *build_spinner(const char *name, const char *options)
{
	const char *path = scratch_path(name);

	run_ok("echo '__attribute__((noinline)) void %s(void) { for (volatile long i = 0; i < 1000000; i++); }"
	       "long clock(void); int main(void) { while (clock() < 400000) %s(); }' | "
	       "gcc -O2 %s -x c - -o %s && touch -d @1 %s",
	       name, name, options, path, path);
	return path;
}

START_TEST(a_program_that_is_written_over_keeps_its_names_and_lends_none)
{
	const char *alpha = build_spinner("alpha", link_options[_i]);
	const char *omega = build_spinner("omega", link_options[_i]);
	struct recorded both =
		record("-F 499 -- sh -c 'cd %s; cp -p %s first; ln first second; ./first; sleep 1; "
		       "cp -p %s first; ./second'",
		       scratch_path(""), alpha, omega);

	assert_share(folded_select(both.folded, "^first;"), ";main;alpha", 0.8);
	assert_share(folded_select(both.folded, "^second;"), ";main;omega", 0.8);
	ck_assert_str_eq(folded_select(both.folded, "^first;.*omega|^second;.*alpha"), "");
}
END_TEST

START_TEST(a_probed_file_whose_inode_changes_counts_once_and_keeps_its_names)
{
	static const char *const changes[] = { "touch", "chmod 700", "rm" };
	const char *program = scratch_path("probed");

	run_ok("cp " PROBED " %s", program);

	struct child child = child_start("%s wait sales wait load wait sales wait", program);

	child_read_line(&child);

	struct recorder recorder = recorder_start("-e usdt:shop:sale -p %d", child.pid);

	child_step(&child);
	run_ok("%s %s", changes[_i], program);
	/* Loading a library has all the process's files looked at again. */
	child_step(&child);
	run_ok("sleep 0.5");
	child_step(&child);
	child_finish(&child, 0);

	struct recorded sales = recorder_finish(&recorder, 0);

	ck_assert_int_eq(folded_sum(sales.folded, ""), 2000);
	ck_assert_int_eq(folded_sum(sales.folded, ";main;.*;sell$"), 2000);
	ck_assert_msg(!strstr(sales.run.err, "no names"), "%s", sales.run.err);
}
END_TEST

static struct recorded record_after_copy_up(const char *change)
{
	const char *folder = scratch_path("");

	write_file(
		scratch_path("run.sh"),
		"cd $1 && mount -t tmpfs none t && cd t && mkdir lower upper work root || exit\n"
		"cp /usr/bin/perl lower && mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none root\n"
		"exec root/perl -e '$| = 1; print \"ready\\n\"; 1 while 1'\n");
	run_ok("mkdir %s/t", folder);

	struct child perl = child_start("unshare --mount sh %s/run.sh %s", folder, folder);

	child_read_line(&perl);
	run_ok("%s /proc/%d/cwd/root/perl", change, perl.pid);
	return record("-F 499 -d 1 -p %d", perl.pid);
}

START_TEST(a_program_that_is_copied_up_is_still_walked)
{
	struct recorded copied = record_after_copy_up("chmod 750");

	assert_whole(&copied, 0.99);
	assert_share(copied.folded, ";<main> \\(-e\\)", 0.99);
}
END_TEST

START_TEST(a_copy_with_other_content_lends_no_names)
{
	struct recorded replaced = record_after_copy_up(
		"sh -c 'chmod 750 $0 && cat /usr/bin/bash >/proc/$(echo $0 | cut -d/ -f3)/cwd/upper/perl'");

	assert_share(
		replaced.folded,
		"^perl;\\[unwind failed: file not read in time\\](;\\[unknown\\])?(;.*_\\[k\\])?$",
		1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_program_that_is_written_over_keeps_its_names_and_lends_none, 0,
			    G_N_ELEMENTS(link_options));
	tcase_add_loop_test(
		tests, a_probed_file_whose_inode_changes_counts_once_and_keeps_its_names, 0, 3);
	tcase_add_test(tests, a_program_that_is_copied_up_is_still_walked);
	tcase_add_test(tests, a_copy_with_other_content_lends_no_names);
}
