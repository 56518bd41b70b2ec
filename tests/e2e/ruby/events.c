/* Ruby's allocations, collections, calls and USDT probes, against its own accounts. */
#include "support/events.h"
#include "support/runtime/ruby.h"

#define BARE "%s --disable-gems "

START_TEST(every_object_is_counted_once)
{
	struct recorded made =
		record("-e alloc -i 1 --lines -- " BARE RUBY_PROGRAM("allocates") " 50", TEST_RUBY);
	const char *literals = folded_select(made.folded, ";Object#make_literals \\(.*:13\\);");

	ck_assert_int_eq(folded_sum(made.folded, "make_carts \\(.*:9\\);.*\\[new Shop::Cart\\]$"),
			 800);
	ck_assert_int_eq(folded_sum(made.folded, "\\[new Shop::Item\\]$"), 2400);
	ck_assert_int_eq(folded_sum(literals, "\\[new Array\\]$"), 200);
	ck_assert_int_eq(folded_sum(literals, "\\[new Hash\\]$"), 100);
	ck_assert_int_eq(folded_sum(literals, "\\[new MatchData\\]$"), 100);
	ck_assert_int_eq(folded_sum(literals, "\\[new \\(anonymous\\)\\]$"), 100);
}
END_TEST

/* Taking exactly every 64th would see only one of the two classes. */
START_TEST(a_regular_pattern_is_split_fairly)
{
	struct recorded made =
		record("-e alloc -- " BARE RUBY_PROGRAM("allocates") " 3500", TEST_RUBY);

	ck_assert_double_eq_tol(folded_share(folded_select(made.folded, "new Shop::"), "Cart"),
				0.25, 0.04);
}
END_TEST

/* The longer run has so many refills that they are thinned, to about 500 samples a second. */
START_TEST(a_busy_ruby_loses_its_probe_on_each_object_and_keeps_its_totals)
{
	int objects = _i ? 8000000 : 300000;
	double tolerance = _i ? 0.4 : 0.03;
	struct recorded made = record("-e alloc -- " BARE RUBY_PROGRAM("allocation/fast") " %d",
				      TEST_RUBY, objects);

	assert_whole(&made, 0.99);
	assert_near(folded_sum(made.folded, ""), printed_number(made.run.out, 0), tolerance);
	assert_near(folded_sum(made.folded, "#make_small;.*\\[new Small\\]$"), objects, tolerance);
	assert_near(folded_sum(made.folded, "#make_large;.*\\[new Large\\]$"), objects, tolerance);
	ck_assert_int_gt(folded_sum(made.folded, "\\[new Extended\\]$"), 0);
	assert_matches(made.run.err,
		       "1 in \\d+ was then taken, and a share may be off by \\d+ points");
}
END_TEST

START_TEST(a_loop_that_is_in_step_with_the_pages_is_warned_of)
{
	struct recorded made =
		record("-e alloc -- " BARE "-e '1_000_000.times { [{}] }'", TEST_RUBY);

	assert_matches(made.run.err, "warning: .*the same few samples: -i 64 is finer");
}
END_TEST

static struct recorded record_rdoc(const char *options)
{
	struct child rdoc =
		child_start("%s " RUBY_PROGRAM("rdoc_objects") " rubygems/version.rb", TEST_RUBY);

	return record_released(options, &rdoc);
}

START_TEST(rdoc_is_covered_and_the_default_interval_splits_it_alike)
{
	static const char *const parts[] = { "\\[new String\\]$", "\\[new Array\\]$",
					     "\\[new \\(internal\\)\\]$",
					     "RDoc::Parser::", "Kernel#require" };
	struct recorded all = record_rdoc("-e alloc -i 1 --frames lang --focus Object#document");
	struct recorded some = record_rdoc("-e alloc --frames lang --focus Object#document");

	assert_near(folded_sum(all.folded, ""), printed_number(all.run.out, 0), 0.01);
	assert_whole(&all, 0.99);
	ck_assert_msg(!strstr(some.run.err, "slowing the target"), "%s", some.run.err);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		ck_assert_double_eq_tol(folded_share(some.folded, parts[i]),
					folded_share(all.folded, parts[i]), 0.04);
}
END_TEST

START_TEST(collections_agree_with_gc_stat)
{
	struct recorded gc = record("-e gc -- " BARE RUBY_PROGRAM("requests"), TEST_RUBY);
	const char *counts = folded_view(&gc, "--value collections");
	/* Ruby times its collector by the CPU clock. */
	const char *running = folded_view(&gc, "--value running_time");
	g_autofree char *heading =
		g_strdup_printf("gc: %d collections in ", (int)printed_number(gc.run.out, 0));

	ck_assert_int_eq(folded_sum(counts, ""), printed_number(gc.run.out, 0));
	ck_assert_int_eq(folded_sum(counts, ";\\[gc\\];\\[major\\];"),
			 printed_number(gc.run.out, 1));
	ck_assert_int_eq(folded_sum(counts, "between_requests;.*\\[major\\];\\[reason: method"), 3);
	assert_ran_for(&gc, folded_sum(running, ""), printed_number(gc.run.out, 2));
	assert_ran_for(&gc, folded_sum(running, "#handle_request;"), printed_number(gc.run.out, 3));
	ck_assert_int_ge(folded_sum(gc.folded, "") + 1000, folded_sum(running, ""));
	assert_share(running, "\\[marking\\]$", 0.1);
	assert_share(running, "\\[sweeping\\]$", 0.1);
	assert_share(running, "^((?!\\[gc\\]).)*\\[gc\\];\\[m..or\\];\\[reason[^;]*;[^;]*$", 1);
	assert_contains(folded_view(&gc, "-f gc --focus handle_request"), heading);
}
END_TEST

START_TEST(calls_are_exact_in_a_command)
{
	struct recorded calls = record("-e calls -- " BARE RUBY_PROGRAM("fib"), TEST_RUBY);

	assert_contains(calls.run.err, "running the command with RUBYOPT=");
	assert_fib_calls(&calls, "Object#");
}
END_TEST

START_TEST(calls_are_exact_under_the_targets_own_tracepoints)
{
	struct child ruby = child_start(BARE RUBY_PROGRAM("fib") " trace", TEST_RUBY);
	struct recorded calls = record_released("-e calls", &ruby);

	assert_fib_calls(&calls, "Object#");
}
END_TEST

START_TEST(a_ruby_with_no_tracepoint_is_told_what_it_needs)
{
	struct child ruby =
		child_start(BARE "-e 'puts :ready; $stdout.flush; gets; puts'", TEST_RUBY);

	assert_contains(record_released("-e calls", &ruby).run.err,
			"TracePoint.trace(:call, :return)");
}
END_TEST

START_TEST(a_slow_file_is_charged_with_its_require)
{
	const char *outer = scratch_path("outer.rb");
	g_autofree char *arguments = g_strdup_printf(
		"-e usdt:ruby:require__entry..require__return --arg 1:str -- " BARE
		"-I$(dirname %s) -e 'begin; require \"missing\"; rescue LoadError; end' "
		"-e '[1].each { require \"outer\" }'",
		TEST_RUBY, outer);

	write_file(outer, "begin; require 'absent'; rescue LoadError; end; require 'slow'");
	write_file(scratch_path("slow.rb"),
		   "t = Time.now; sleep 0.2; p ((Time.now - t) * 1e6).to_i");
	if (run("readelf -n %s | grep -q require__entry", ruby_library()).status) {
		assert_contains(refusal(1, arguments), "built without USDT probes");
		return;
	}

	struct recorded loads = record("%s", arguments);
	int64_t slow = folded_sum(loads.folded, "outer.rb\\);Kernel#require;.*\\[slow\\]$");
	const char *whole = folded_view(&loads, "--value whole_time");

	ck_assert_int_ge(slow, printed_number(loads.run.out, 0));
	ck_assert_int_le(slow + folded_sum(loads.folded, "\\[outer\\]$"),
			 folded_sum(whole, "\\[outer\\]$"));
	ck_assert_int_eq(folded_sum(whole, "\\[slow\\]$"), 0);
	/* The require that failed first never ended, and does not pass for the outermost. */
	ck_assert_int_eq(folded_sum(whole, ""), folded_sum(loads.folded, ""));
	assert_share(folded_select(loads.folded, "\\[(outer|slow)\\]$"), "slow", 0.5);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, every_object_is_counted_once);
	tcase_add_test(tests, a_regular_pattern_is_split_fairly);
	tcase_add_loop_test(tests, a_busy_ruby_loses_its_probe_on_each_object_and_keeps_its_totals,
			    0, 2);
	tcase_add_test(tests, a_loop_that_is_in_step_with_the_pages_is_warned_of);
	tcase_add_test(tests, rdoc_is_covered_and_the_default_interval_splits_it_alike);
	tcase_add_test(tests, collections_agree_with_gc_stat);
	tcase_add_test(tests, calls_are_exact_in_a_command);
	tcase_add_test(tests, calls_are_exact_under_the_targets_own_tracepoints);
	tcase_add_test(tests, a_ruby_with_no_tracepoint_is_told_what_it_needs);
	tcase_add_test(tests, a_slow_file_is_charged_with_its_require);
}
