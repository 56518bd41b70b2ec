/* USDT probes, uprobes, tracepoints and perf events, on a program that fires known numbers. */
#include <math.h>
#include <unistd.h>

#include "support/events.h"

#define SALE "-e usdt:shop:sale"

START_TEST(an_argument_becomes_the_leaf)
{
	struct recorded items = record(SALE " --arg 1:str -- " PROBED " sales");
	struct recorded prices = record(SALE " --arg 2 -- " PROBED " sales");

	assert_whole(&items, 1);
	ck_assert_int_eq(folded_sum(items.folded, ";main;.*sell_tea;sell;\\[tea\\]$"), 700);
	ck_assert_int_eq(folded_sum(items.folded, ";refund_cake;sell;\\[cake: 1\\\\x0a\\]$"), 300);
	ck_assert_int_eq(folded_sum(prices.folded, ";sell;\\[3\\]$"), 700);
	ck_assert_int_eq(folded_sum(prices.folded, ";sell;\\[-5\\]$"), 300);
}
END_TEST

START_TEST(an_interval_scales_back_up_and_a_high_rate_is_warned_of)
{
	struct recorded rush = record(SALE " -i 50 -- " PROBED " rush");

	assert_near(folded_sum(rush.folded, ";sell_a_lot;"), 100000, 5 / sqrt(100000 / 50.0));
	ck_assert_int_lt(recorded_stat(&rush, "samples"), 3000);
	assert_contains(rush.run.err, "warning: usdt:shop:sale is slowing the target");
}
END_TEST

START_TEST(children_and_threads_are_probed_from_their_start)
{
	struct recorded family = record(SALE " -- " PROBED " family");

	ck_assert_int_eq(folded_sum(family.folded, ";sell_in_child;"), 30 * 2 * 10);
	ck_assert_int_eq(folded_sum(family.folded, ";sell_in_thread;"), 30 * 7);
	ck_assert_int_eq(folded_sum(family.folded, ";sell_tea;"), 700);
	ck_assert(!strstr(family.run.err, "warning"));
}
END_TEST

/* With the path, the probe is there before anything has loaded the file. */
START_TEST(probes_last_through_exec)
{
	struct recorded sales = record("-e usdt:" PROBED ":shop:sale -- sh -c '" PROBED
				       " sales; exec " PROBED " sales'");

	ck_assert_int_eq(folded_sum(sales.folded, ";sell$"), 2000);
}
END_TEST

START_TEST(a_library_that_is_loaded_later_is_followed)
{
	struct child child = child_start(PROBED " wait load wait use wait");

	child_read_line(&child);

	struct recorder recorder = recorder_start("-e uprobe:libz:zlibVersion -p %d", child.pid);

	child_step(&child);
	wait_for_message(&recorder, "were attached");
	child_step(&child);
	child_finish(&child, 0);

	struct recorded calls = recorder_finish(&recorder, 0);

	assert_contains(calls.run.err, "yet: waiting");
	ck_assert_int_eq(folded_sum(calls.folded, ";main;use_library;zlibVersion$"), 40);
}
END_TEST

/* A loop that goes on until the semaphore is up, because nothing else tells when that is. */
#define SELL_ONCE_PROBED                                                                           \
	"until [ $(" PROBED " semaphore) = 1 ]; do sleep 0.05; done; " PROBED " sales"

START_TEST(every_process_of_a_namespace_is_probed)
{
	struct recorded all = record_everything(SALE, "sleep 999 | " PROBED
						      " wait >/dev/null & " SELL_ONCE_PROBED);

	ck_assert_int_eq(folded_sum(all.folded, "^probed;.*;sell$"), 1000);
}
END_TEST

START_TEST(a_process_that_joins_a_cgroup_is_probed)
{
	g_autofree char *group = g_strdup_printf(
		"%s/wholestack-test-%d", run_ok("findmnt -nft cgroup2 -o TARGET | tr -d '\\n'").out,
		getpid());

	run_ok("mkdir %s", group);

	struct recorder recorder =
		recorder_start("-e usdt:" PROBED ":shop:sale --cgroup %s", group);

	run_ok("echo $$ >%s/cgroup.procs && exec sh -c '" SELL_ONCE_PROBED "'", group);
	ck_assert_str_eq(run_ok(PROBED " semaphore").out, "0\n");

	struct recorded inside = recorder_finish(&recorder, SIGINT);

	run_ok("rmdir %s", group);
	ck_assert_int_eq(folded_sum(inside.folded, ";sell$"), 1000);
}
END_TEST

/* The kernel takes a process's perf events from it when it runs a set-user-ID program. */
START_TEST(a_process_that_changes_its_user_is_probed_again)
{
	const char *copy = scratch_path("probed");

	run_ok("install -m 4755 -o nobody " PROBED " %s", copy);

	struct child shell = child_start("sh -c 'echo ready; read a; exec %s await sales'", copy);
	g_autofree char *options = g_strdup_printf("-e usdt:%s:shop:sale", copy);

	ck_assert_int_eq(folded_sum(record_released(options, &shell).folded, ";sell$"), 1000);
}
END_TEST

START_TEST(pairs_nest_and_outlast_a_missing_end)
{
	struct recorded visits = record("-e usdt:shop:open..close --arg 1 -- " PROBED " visits");
	const char *whole = folded_view(&visits, "--value whole_time");
	int64_t inner = folded_sum(visits.folded, "\\[2\\]$");
	int64_t outer = folded_sum(whole, "\\[1\\]$");

	ck_assert_int_ge(inner, 100000);
	ck_assert_int_le(inner, printed_number(visits.run.out, 0) + 1);
	ck_assert_int_ge(outer, inner + 100000);
	ck_assert_int_le(outer, printed_number(visits.run.out, 1) + 1);
	ck_assert_int_eq(folded_sum(visits.folded, "\\[1\\]$"), outer - inner);
	ck_assert_int_eq(folded_sum(folded_view(&visits, "--value hits"), ""), 2);
}
END_TEST

START_TEST(whole_time_counts_each_moment_once)
{
	struct recorded pairs =
		record("-e usdt:work:begin..end --arg 1 -- " BUILT_PROGRAM("pairs"));
	const char *whole = folded_view(&pairs, "--value whole_time");

	for (unsigned i = 0; i < 3; i++) {
		g_autofree char *leaf = g_strdup_printf("\\[%u\\]$", i + 1);

		assert_between(folded_sum(whole, leaf), printed_number(pairs.run.out, 2 * i) - 1,
			       printed_number(pairs.run.out, 2 * i + 1) + 1, whole);
	}
	ck_assert_int_eq(folded_sum(whole, ""), folded_sum(pairs.folded, ""));
}
END_TEST

/* tests/bench/events.c times the stop. */
START_TEST(every_site_of_a_probe_is_attached)
{
	ck_assert_int_eq(
		folded_sum(record("-e usdt:shop:many -- " PROBED " many").folded, ";many$"), 256);
}
END_TEST

START_TEST(a_killed_profiler_leaves_no_probe_in_the_target)
{
	struct child child = child_start(PROBED " wait semaphore wait semaphore");

	child_read_line(&child);

	struct recorder recorder = recorder_start(SALE " -p %d", child.pid);

	fputs("\n", child.in);
	fflush(child.in);
	ck_assert_int_eq(printed_number(child_read_line(&child), 0), 1);
	child_read_line(&child);
	child_finish(&recorder.child, SIGKILL);
	fputs("\n", child.in);
	fflush(child.in);
	ck_assert_int_eq(printed_number(child_read_line(&child), 0), 0);
}
END_TEST

START_TEST(a_function_is_probed_by_name)
{
	struct recorded sells = record("-e uprobe:probed:sell --arg 2:hex -- " PROBED " sales");

	ck_assert_int_eq(folded_sum(sells.folded, ";sell_tea;sell;\\[0x3\\]$"), 700);
	ck_assert_int_eq(folded_sum(sells.folded, ""), 1000);
}
END_TEST

START_TEST(a_tracepoint_has_kernel_frames_and_fields)
{
	struct recorded opens =
		record("-e tracepoint:syscalls:sys_enter_openat --arg 2:str -- " PROBED " open");
	struct recorded execs = record("-e tracepoint:sched:sched_process_exec --arg 1 -- " PROBED);

	ck_assert_int_eq(folded_sum(opens.folded, ";open_files;.*_\\[k\\];\\[/no/such/file\\]$"),
			 50);
	ck_assert_int_eq(folded_sum(execs.folded, ";\\[" PROBED "\\]$"), 1);
}
END_TEST

START_TEST(page_faults_are_counted)
{
	struct recorded faults = record("-e page-faults -- " PROBED " touch");

	ck_assert_int_eq(folded_sum(faults.folded, ";main;touch_pages$"), 200);
}
END_TEST

START_TEST(a_probe_that_never_fired_is_said_so)
{
	assert_contains(record("-e usdt:shop:never -- " PROBED).run.err, "the probe never fired");
	assert_contains(record("-e usdt:ruby:method__entry -- ruby --disable-gems -e 1").run.err,
			"only while a TracePoint");
}
END_TEST

static const struct {
	int status;
	const char *arguments, *message;
} refusals[] = {
	{ 1, "-e usdt:shop:sail -- " PROBED, "no probe shop:sail: the nearest are shop:sale" },
	{ 1, "-e usdt:shop:open..clos -- " PROBED,
	  "no probe shop:clos: the nearest are shop:close" },
	{ 1, "-e usdt:unheard:of -- " PROBED, "no probe unheard:of: 'wholestack probes' lists" },
	{ 1, SALE " --arg 3 -- " PROBED, "shop:sale has 2 arguments, so there is no argument 3" },
	{ 1, "-e uprobe:probed:sel -- " PROBED, "has no function sel: the nearest are sell" },
	{ 1, "-e uprobe:libc:strlen -- " PROBED, "only chooses an implementation" },
	{ 1, "-e gc -- " PROBED, "the target ran no Ruby, Python, PHP, JVM or Node.js" },
	{ 1, "-e tracepoint:sched:sched_swich -- true", "the nearest are sched:sched_switch" },
	{ 1, "-e tracepoint:sched:sched_process_exec --arg 9 -- true", "it has 1 __data_loc char" },
	{ 2, "-e usdt:sale -- true", "names no probe" },
	{ 2, "-e usdt:shop:open..open -- true", "name two" },
	{ 2, "-e uprobe:malloc -- true", "names no function" },
	{ 2, "-e uprobe:libc:malloc --arg 7 -- true", "--arg takes 1 to 6" },
	{ 2, SALE " --arg 1:text -- true", "--arg takes N, N:hex or N:str" },
	{ 2, "--arg 1 -- true", "--arg is for usdt:" },
	{ 2, "-e gc --live -- true", "--live is for -e malloc" },
};

START_TEST(what_cannot_be_probed_is_refused_with_the_reason)
{
	const char *messages = refusal(refusals[_i].status, refusals[_i].arguments);

	assert_contains(messages, refusals[_i].message);
}
END_TEST

START_TEST(probes_lists_what_readelf_does)
{
	struct child ruby = child_start("ruby --disable-gems -e 'puts; $stdout.flush; gets'");

	child_read_line(&ruby);

	const char *listed =
		run_ok(WHOLESTACK " probes -p %d | awk '/usdt:ruby:/ { print $2, $1, NF - 2 }'",
		       ruby.pid)
			.out;
	const char *read =
		run_ok("readelf -n $(grep -om1 '/.*libruby.*' /proc/%d/maps) | awk '/Name:/ { n = $2 } "
		       "/Arguments:/ { print \"usdt:ruby:\" n, NF - 1 }' | LC_ALL=C sort | uniq -c | "
		       "sed 's/^ *//'",
		       ruby.pid)
			.out;

	ck_assert_str_eq(listed, read);
	assert_contains(run_ok(WHOLESTACK " probes " PROBED).out, "1  1:u64 2:s32\n");
	assert_contains(run_ok(WHOLESTACK " probes " LEAKY).err, "has no USDT probes");
	ck_assert_int_eq(run(WHOLESTACK " probes Makefile").status, 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, an_argument_becomes_the_leaf);
	tcase_add_test(tests, an_interval_scales_back_up_and_a_high_rate_is_warned_of);
	tcase_add_test(tests, children_and_threads_are_probed_from_their_start);
	tcase_add_test(tests, probes_last_through_exec);
	tcase_add_test(tests, a_library_that_is_loaded_later_is_followed);
	tcase_add_test(tests, every_process_of_a_namespace_is_probed);
	tcase_add_test(tests, a_process_that_joins_a_cgroup_is_probed);
	tcase_add_test(tests, a_process_that_changes_its_user_is_probed_again);
	tcase_add_test(tests, pairs_nest_and_outlast_a_missing_end);
	tcase_add_test(tests, whole_time_counts_each_moment_once);
	tcase_add_test(tests, every_site_of_a_probe_is_attached);
	tcase_add_test(tests, a_killed_profiler_leaves_no_probe_in_the_target);
	tcase_add_test(tests, a_function_is_probed_by_name);
	tcase_add_test(tests, a_tracepoint_has_kernel_frames_and_fields);
	tcase_add_test(tests, page_faults_are_counted);
	tcase_add_test(tests, a_probe_that_never_fired_is_said_so);
	tcase_add_loop_test(tests, what_cannot_be_probed_is_refused_with_the_reason, 0,
			    G_N_ELEMENTS(refusals));
	tcase_add_test(tests, probes_lists_what_readelf_does);
}
