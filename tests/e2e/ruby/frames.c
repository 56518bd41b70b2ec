/* Ruby frames, held against Ruby's own backtraces and against names that are known. */
#include "support/runtime/ruby.h"

START_TEST(stacks_equal_caller_locations)
{
	for (const char *const *mode = ruby_modes(); *mode; mode++)
		assert_ruby_places(record_ruby_places(*mode));
}
END_TEST

START_TEST(frames_name_their_classes)
{
	static const char *const expected[] = {
		(";Shop::Cart#total;Enumerable#sort_by;Array#each;block in Shop::Cart#total;"
		 "Shop::Taxed#taxed;block (2 levels) in Shop::Cart#total;Shop::Tax.rate;Integer#times;"),
		";Shop::Audited#checkout;Shop::Cart#checkout;Object#here;",
		";Shop::Cart#original;Object#here;",
		";block in <class:Cart>;Object#here;",
		";Shop::Cart#method_missing;Object#here;",
		";Shop::Cart#größe;Object#here;",
		";Shop::Cart.open;Object#here;",
		";Shop::Tax.exempt;Object#here;",
		";Object#nameless;unnamed;Object#here;",
		";Object#nameless;own;Object#here;",
		";Object#moved;String#sub;block in Object#moved;Object#here;",
		";Kernel#load;<top (required)> (programs/ruby/loaded.rb);Object#here;",
		";Object#spin;Object#cpu_time;Process.clock_gettime ",
	};
	const char *folded =
		run_ok(WHOLESTACK " report --frames lang %s", record_ruby_places("").saved).out;

	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
		assert_contains(folded, expected[i]);
}
END_TEST

START_TEST(a_ruby_behind_wrappers_is_ready_for_its_first_sample)
{
	struct recorded early =
		record("-F 1999 -- env -u NONE A=1 taskset -c 0 timeout 60 %s --disable-gems -e "
		       "'def spin = 3_000_000.times { }; spin'",
		       TEST_RUBY);

	assert_share(early.folded, ";Object#spin;", 0.5);
	ck_assert_int_eq(folded_sum(early.folded, "language frames not read"), 0);
}
END_TEST

START_TEST(ticks_that_fall_due_during_a_walk_are_counted_as_dropped)
{
	struct recorded deep = record(
		"-F 9973 -- %s --disable-gems -e 'def now = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)\n"
		"def deep(n) = n.zero? ? (999.times { } while now < 1) : [1].each { deep(n - 1) }\ndeep(1350)'",
		TEST_RUBY);

	assert_between(recorded_stat(&deep, "samples") + recorded_stat(&deep, "dropped"),
		       0.9 * 9973, 1.2 * 9973 + deep.stolen / 100, deep.run.err);
	ck_assert_int_gt(recorded_stat(&deep, "dropped_missed_ticks"), 0);
	assert_contains(deep.run.err, "outlasts the timer's period");
}
END_TEST

START_TEST(copied_classes_and_modules_have_their_own_names)
{
	struct recorded copies =
		record("-F 999 --frames lang -- %s tests/programs/classes/copies.rb", TEST_RUBY);
	g_autofree char *ours =
		text_without(folded_select(copies.folded, ";Object#visit;.*;Object#spin"),
			     "^.*;Object#visit;|;Object#spin.*");

	assert_contains(copies.run.out, "Dup#of_dup\n");
	assert_lines_within(ours, copies.run.out, "recorded, but not reflection's");
	assert_lines_within(copies.run.out, ours, "reflection's, but not recorded");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, ticks_that_fall_due_during_a_walk_are_counted_as_dropped);
	tcase_add_test(tests, a_ruby_behind_wrappers_is_ready_for_its_first_sample);
	tcase_add_test(tests, stacks_equal_caller_locations);
	tcase_add_test(tests, frames_name_their_classes);
	tcase_add_test(tests, copied_classes_and_modules_have_their_own_names);
}
