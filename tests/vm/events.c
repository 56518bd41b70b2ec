/* Each program for events, on Linux 6.1. Loading one takes the guest seconds, so each runs once. */
#include "support/events.h"

START_TEST(a_probe_follows_forks_and_shows_its_argument)
{
	struct recorded family =
		record("-e usdt:shop:sale --arg 1:str -- " PROBED " children sales");

	ck_assert_int_eq(folded_sum(family.folded, ";sell_in_child;sell;\\[tea\\]$"), 2 * 10);
	ck_assert_int_eq(folded_sum(family.folded, ";sell_tea;sell;\\[tea\\]$"), 700);
}
END_TEST

START_TEST(a_function_is_timed_past_a_longjmp)
{
	struct recorded calls = record("-e uprobe:ways_out:jumps_far..return -- " BUILT_PROGRAM(
		"native/ways_out") " jumps_far");

	assert_between(folded_sum(calls.folded, ""), printed_number(calls.run.out, 0) - 2,
		       printed_number(calls.run.out, 1) + 2, calls.folded);
}
END_TEST

/* Here the target is the whole machine, so one event serves every process. */
START_TEST(a_pair_is_timed_in_any_process)
{
	struct recorder recorder = recorder_start("-e usdt:" PROBED ":shop:open..close --arg 1");
	struct run visits = run_ok(PROBED " visits");
	int64_t inner = folded_sum(recorder_finish(&recorder, SIGINT).folded, ";visit;\\[2\\]$");

	ck_assert_int_ge(inner, 100000);
	ck_assert_int_le(inner, printed_number(visits.out, 0) + 1);
}
END_TEST

START_TEST(a_tracepoint_is_counted)
{
	struct recorded opens =
		record("-e tracepoint:syscalls:sys_enter_openat --arg 2:str -- " PROBED " open");

	ck_assert_int_eq(folded_sum(opens.folded, ";open_files;.*\\[/no/such/file\\]$"), 50);
}
END_TEST

START_TEST(page_faults_are_counted)
{
	struct recorded faults = record("-e page-faults -- " PROBED " touch");

	ck_assert_int_eq(folded_sum(faults.folded, ";touch_pages$"), 200);
}
END_TEST

START_TEST(a_leak_is_found)
{
	struct recorded live = record("-e malloc --live -i 1 -- " LEAKY " 100");

	assert_leaks(&live);
}
END_TEST

START_TEST(objects_are_counted)
{
	struct child ruby = child_start(
		"ruby --disable-gems -e 'class Cart; end; puts :ready; $stdout.flush; gets; "
		"50.times { Cart.new }; puts; $stdout.flush; exit!(true)'");

	ck_assert_int_eq(
		folded_sum(record_released("-e alloc -i 1", &ruby).folded, "\\[new Cart\\]$"), 50);
}
END_TEST

START_TEST(collections_are_counted)
{
	struct recorded gc = record("-e gc --value collections -- ruby --disable-gems -e "
				    "'3.times { GC.start }; p GC.count'");

	ck_assert_int_eq(folded_sum(gc.folded, ";\\[gc\\];"), printed_number(gc.run.out, 0));
	ck_assert_int_eq(folded_sum(gc.folded, ";GC.start;.*\\[major\\]"), 3);
}
END_TEST

START_TEST(calls_are_counted)
{
	struct recorded calls = record(
		"-e calls -- perl -e 'sub f { $_[0] < 2 ? $_[0] : f($_[0] - 1) + f($_[0] - 2) } f(10)'");

	ck_assert_int_eq(folded_sum(calls.folded, ";main::f$"), 177);
}
END_TEST

/* With pages of 64 KiB, Ruby 3.1 cannot compact. */
START_TEST(live_objects_are_counted)
{
	struct child ruby = child_start(
		"ruby --disable-gems -e 'class Cart; end; puts :ready; $stdout.flush; gets; "
		"$kept = Array.new(50) { Cart.new }; 500.times { Cart.new }; Object.new; "
		"begin; GC.compact; rescue NotImplementedError; GC.start; end; puts; "
		"$stdout.flush; exit!(true)'");
	struct recorded live = record_released("-e alloc --live -i 1", &ruby);

	ck_assert_int_eq(folded_sum(live.folded, ";Array#initialize;.*\\[new Cart\\]$"), 50);
	/* The collector takes any word on the machine's stack for a reference. */
	ck_assert_int_le(folded_sum(live.folded, ";Integer#times;.*\\[new Cart\\]$"), 2);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_probe_follows_forks_and_shows_its_argument);
	tcase_add_test(tests, a_function_is_timed_past_a_longjmp);
	tcase_add_test(tests, a_pair_is_timed_in_any_process);
	tcase_add_test(tests, a_tracepoint_is_counted);
	tcase_add_test(tests, page_faults_are_counted);
	tcase_add_test(tests, a_leak_is_found);
	tcase_add_test(tests, objects_are_counted);
	tcase_add_test(tests, collections_are_counted);
	tcase_add_test(tests, calls_are_counted);
	tcase_add_test(tests, live_objects_are_counted);
}
