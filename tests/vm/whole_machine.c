/* Runs in the guest, where every process is ours. */
#include "support/recorded.h"

START_TEST(records_the_whole_guest)
{
	struct child ruby = child_start("ruby tests/programs/ruby/busy.rb");
	struct child dd = child_start("dd if=/dev/urandom of=/dev/null bs=1M");

	child_read_line(&ruby);

	struct recorded all = record("-d 5");

	child_finish(&ruby, SIGKILL);
	child_finish(&dd, SIGKILL);
	assert_whole(&all, 0.95);
	assert_share(folded_select(all.folded, "^ruby;"),
		     ";Kernel#loop;block in <main>.*;Busy#work", 0.9);
	assert_share(folded_select(all.folded, "^dd;"), ";read;.*;vfs_read_\\[k\\]", 0.8);
}
END_TEST

START_TEST(counts_a_usdt_probe)
{
	struct recorded raises = record("-e usdt:ruby:raise -- ruby --disable-gems "
					"tests/programs/ruby/raises.rb");

	ck_assert_int_eq(folded_sum(raises.folded, ";Object#seldom;"), 300);
	ck_assert_int_eq(folded_sum(raises.folded, ";Object#often;"), 700);
}
END_TEST

START_TEST(kernel_threads_are_whole)
{
	/* Taking a CPU off line and back is work for the kernel's own threads. */
	struct recorder recorder = recorder_start("-F 499");

	run_ok("for i in 1 2 3; do chcpu -d 1 && chcpu -e 1; done");

	const char *threads = folded_select(recorder_finish(&recorder, SIGINT).folded,
					    "^(kworker|cpuhp|migration|ksoftirqd|rcu_)");

	ck_assert_int_gt(folded_sum(threads, ";ret_from_fork_\\[k\\];kthread_\\[k\\];"), 0);
	assert_share(threads, "^[^;]+(;[^;]+_\\[k\\])+$", 1);
}
END_TEST

/* For three seconds of CPU time, of which the profiler may take one to notice the CPU. */
static void spin_on_cpu(int cpu, const char *name)
{
	const char *copy = scratch_path(name);

	run_ok("cp " BUILT_PROGRAM("awkward") " %s && taskset -c %d %s cold 3", copy, cpu, copy);
}

START_TEST(cpus_may_go_off_line_and_come_back)
{
	run_ok("chcpu -d 1");

	struct recorder recorder = recorder_start("-F 49");

	spin_on_cpu(0, "alone");
	run_ok("chcpu -e 1");
	spin_on_cpu(1, "added");
	run_ok("chcpu -d 1 && chcpu -e 1");
	spin_on_cpu(1, "returned");

	const char *folded = recorder_finish(&recorder, SIGINT).folded;

	ck_assert_int_ge(folded_sum(folded, "^alone;.*;burn"), 49);
	ck_assert_int_ge(folded_sum(folded, "^added;.*;burn"), 49);
	ck_assert_int_ge(folded_sum(folded, "^returned;.*;burn"), 49);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, records_the_whole_guest);
	tcase_add_test(tests, counts_a_usdt_probe);
	tcase_add_test(tests, kernel_threads_are_whole);
	tcase_add_test(tests, cpus_may_go_off_line_and_come_back);
}
