/* The heap command, whatever the runtime: its targets, its pause, and its refusals. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/pause.h"
#include "support/recorded.h"

#define KEPT "^python3;__main__\\.KEPT;list;\\[live __main__\\.Kept\\]$"

static struct child start_service(const char *habit)
{
	struct child service =
		child_start("/usr/bin/python3 tests/programs/heap/service.py %s", habit);

	child_read_line(&service);
	child_step(&service);
	return service;
}

static const char *count_objects(int pid, const char *options)
{
	return run_ok(WHOLESTACK " heap -p %d --value objects %s", pid, options).out;
}

/* Returns once it has the first snapshot. */
static struct child start_growth(int pid)
{
	struct child heap = child_start(WHOLESTACK " heap -p %d -d 1h -o %s 2>&1", pid,
					scratch_path("growth.pb.gz"));

	while (!strstr(child_read_line(&heap), "took the first snapshot"))
		continue;
	return heap;
}

START_TEST(two_snapshots_show_what_grew)
{
	struct child service = start_service("none");
	struct child heap = start_growth(service.pid);

	child_step(&service);
	child_step(&service);
	ck_assert_int_eq(child_finish(&heap, SIGINT), 0);
	ck_assert_int_eq(folded_sum(run_ok(WHOLESTACK " report %s --value objects",
					   scratch_path("growth.pb.gz"))
					    .out,
				    KEPT),
			 2000);
	assert_matches(
		run_ok(WHOLESTACK " report %s -f summary", scratch_path("growth.pb.gz")).out,
		"GREW BY .*\n.*%  __main__\\.KEPT .*service\\.py\n +list > 2000 __main__\\.Kept$");
}
END_TEST

START_TEST(a_target_that_exits_between_them_is_named)
{
	struct child service = start_service("none");
	struct child heap = start_growth(service.pid);

	child_finish(&service, 0);
	kill(heap.pid, SIGINT);
	assert_matches(child_read_line(&heap),
		       "cannot read the heap of process \\d+: it has exited");
	ck_assert_int_eq(child_finish(&heap, 0), 1);
	ck_assert(!g_file_test(scratch_path("growth.pb.gz"), G_FILE_TEST_EXISTS));
}
END_TEST

START_TEST(a_servers_workers_are_included)
{
	struct child master = start_service("forks");

	ck_assert_int_eq(folded_sum(count_objects(master.pid, ""), KEPT), 1000);
	ck_assert_int_eq(folded_sum(count_objects(master.pid, "--pids"),
				    "^python3/\\d+;__main__\\.KEPT;\\[live list\\]"),
			 2);
}
END_TEST

START_TEST(every_format_for_stacks_takes_a_heap)
{
	static const char *const formats[] = { "summary",    "top",
					       "tree",       "html",
					       "speedscope", "stackprof",
					       "callgrind",  "callers --function list",
					       "top --own" };
	struct child service = start_service("none");

	run_ok(WHOLESTACK " heap -p %d -o %s", service.pid, scratch_path("heap.pb.gz"));
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		assert_contains(run_ok(WHOLESTACK " report %s --focus KEPT -f %s",
				       scratch_path("heap.pb.gz"), formats[i])
					.out,
				"__main__.KEPT");
}
END_TEST

START_TEST(a_pause_copes_with_threads_that_come_and_go)
{
	struct child service = start_service("threads");

	for (int i = 1; i <= 5; i++) {
		ck_assert_int_eq(folded_sum(count_objects(service.pid, "--pause"), KEPT),
				 1000L * i);
		child_step(&service);
	}
}
END_TEST

static const char *states_of(int pid)
{
	return run_ok("cat /proc/%d/task/*/stat | cut -d' ' -f3 | sort -u | xargs", pid).out;
}

static void signal_and_die(void *context)
{
	int pid = *(int *)context;

	kill(pid, SIGUSR1);
	if (g_str_equal(states_of(pid), "t\n"))
		kill(getpid(), SIGKILL);
}

START_TEST(a_profiler_that_is_killed_in_a_pause_leaves_the_target_running)
{
	struct child service = start_service("none");
	int profiler = check_fork(), status;

	if (!profiler)
		_exit(with_process_paused(service.pid, signal_and_die, &service.pid, NULL));
	waitpid(profiler, &status, 0);
	ck_assert(WIFSIGNALED(status));
	assert_contains(child_read_line(&service), "signalled");
	child_step(&service);
}
END_TEST

START_TEST(a_stopped_target_stays_stopped)
{
	struct child service = start_service("none");

	kill(service.pid, SIGSTOP);
	waitpid(service.pid, NULL, WUNTRACED);
	ck_assert_int_eq(folded_sum(count_objects(service.pid, "--pause"), KEPT), 1000);
	/* It wakes for a moment, to go from the one kind of stop to the other. */
	while (g_str_equal(states_of(service.pid), "R\n"))
		continue;
	ck_assert_str_eq(states_of(service.pid), "T\n");
	kill(service.pid, SIGCONT);
	child_step(&service);
}
END_TEST

START_TEST(under_a_debugger_only_the_pause_is_refused)
{
	struct child service = start_service("none");

	ck_assert_int_eq(ptrace(PTRACE_SEIZE, service.pid, 0, 0), 0);

	struct run paused = run(WHOLESTACK " heap -p %d --pause", service.pid);

	ck_assert_int_eq(paused.status, 1);
	assert_contains(paused.err, "it cannot be paused: a debugger is attached to it");
	ck_assert_int_eq(folded_sum(count_objects(service.pid, ""), KEPT), 1000);
}
END_TEST

START_TEST(memory_that_is_only_reserved_is_not_touched)
{
	struct child service = start_service("reserves 8");
	const char *before = run_ok("grep -E '^(VmPTE|RssAnon)' /proc/%d/status", service.pid).out;

	ck_assert_int_eq(folded_sum(count_objects(service.pid, ""), KEPT), 1000);
	ck_assert_str_eq(run_ok("grep -E '^(VmPTE|RssAnon)' /proc/%d/status", service.pid).out,
			 before);
}
END_TEST

static const struct {
	const char *habit, *options, *message;
	int status;
} refusals[] = {
	{ "reserves 1100", "", "it maps more than the limit of 1 TiB", 1 },
	{ "none", "--keep-dump /dev/null",
	  "--keep-dump needs one JVM among the targets, and there are 0", 2 },
	{ "none", "-d soon", "-d takes", 2 },
};

START_TEST(what_cannot_be_done_is_refused_with_its_cause)
{
	struct run refused = run(WHOLESTACK " heap -p %d %s", start_service(refusals[_i].habit).pid,
				 refusals[_i].options);

	assert_contains(refused.err, refusals[_i].message);
	ck_assert_int_eq(refused.status, refusals[_i].status);
}
END_TEST

START_TEST(a_process_with_no_managed_heap_gets_the_alternatives)
{
	struct child native = child_start("cat");

	child_step(&native);
	assert_contains(run(WHOLESTACK " heap -p %d", native.pid).err,
			"try 'record -e rss' or 'record -e malloc --live'");
	child_finish(&native, 0);
	assert_contains(run(WHOLESTACK " heap -p %d", native.pid).err, "there is no such process");
	ck_assert_int_eq(run(WHOLESTACK " heap").status, 2);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, two_snapshots_show_what_grew);
	tcase_add_test(tests, a_target_that_exits_between_them_is_named);
	tcase_add_test(tests, a_servers_workers_are_included);
	tcase_add_test(tests, every_format_for_stacks_takes_a_heap);
	tcase_add_test(tests, a_pause_copes_with_threads_that_come_and_go);
	tcase_add_test(tests, a_profiler_that_is_killed_in_a_pause_leaves_the_target_running);
	tcase_add_test(tests, a_stopped_target_stays_stopped);
	tcase_add_test(tests, under_a_debugger_only_the_pause_is_refused);
	tcase_add_test(tests, memory_that_is_only_reserved_is_not_touched);
	tcase_add_loop_test(tests, what_cannot_be_done_is_refused_with_its_cause, 0,
			    G_N_ELEMENTS(refusals));
	tcase_add_test(tests, a_process_with_no_managed_heap_gets_the_alternatives);
}
