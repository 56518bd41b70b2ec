/* A Ruby whose malloc is jemalloc's: preloaded, as Rails' images have it, and linked. */
#include "support/events.h"
#include "support/runtime/ruby.h"

#define JEMALLOC "libjemalloc.so.2"

enum way {
	PRELOADED,
	LINKED,
	WAYS
};

/* From here on TEST_RUBY has it. */
static void use_jemalloc(enum way way)
{
	const char *ruby = scratch_path("ruby");
	g_autofree char *preloading = g_strconcat("env LD_PRELOAD=" JEMALLOC " ", TEST_RUBY, NULL);

	if (way == LINKED)
		run_ok("cp %s %s && patchelf --add-needed " JEMALLOC " %s", TEST_RUBY, ruby, ruby);
	g_setenv("TEST_RUBY", way == LINKED ? ruby : preloading, TRUE);
	assert_contains(run_ok("MALLOC_CONF=stats_print:true %s -e 0", TEST_RUBY).err,
			"jemalloc statistics");
}

START_TEST(stacks_equal_caller_locations)
{
	use_jemalloc(_i);
	assert_ruby_places(record_ruby_places(""));
}
END_TEST

START_TEST(stacks_are_whole_inside_the_allocator)
{
	use_jemalloc(_i);

	struct recorded busy =
		record("-F 1999 -- %s --disable-gems -e 'def churn = 2_000_000.times { "
		       "String.new(capacity: 5000) }; churn'",
		       TEST_RUBY);
	const char *inside = folded_select(busy.folded, ";(malloc|free|libjemalloc)");

	assert_whole(&busy, 0.99);
	ck_assert_int_ge(folded_sum(inside, ""), 100);
	assert_share(inside, ";Object#churn;Integer#times;block in Object#churn;", 0.8);
}
END_TEST

/* Ruby asks for one byte more than a string has. */
START_TEST(each_block_is_counted_once_and_only_kept_ones_are_live)
{
	use_jemalloc(_i % WAYS);

	bool is_live = _i >= WAYS;
	struct recorded blocks = record(
		"-e malloc %s -i 1 -- %s --disable-gems -e 'def keep = \"x\" * 9999; "
		"def drop = (\"x\" * 9999).clear; $kept = Array.new(300) { drop; drop; keep }; exit!(true)'",
		is_live ? "--live" : "", TEST_RUBY);

	assert_whole(&blocks, 0.99);
	ck_assert_int_eq(folded_sum(blocks.folded, ";Object#keep;String#\\*;.*alloc$"),
			 300 * 10000);
	ck_assert_int_eq(folded_sum(blocks.folded, ";Object#drop;String#\\*;.*alloc$"),
			 is_live ? 0 : 600 * 10000);
	ck_assert_msg(!strstr(blocks.run.err, "left out"), "%s", blocks.run.err);
}
END_TEST

START_TEST(objects_are_counted_and_kept_ones_are_live)
{
	use_jemalloc(_i);

	struct child ruby =
		child_start("%s --disable-gems " RUBY_PROGRAM("memory/keeps") " whole", TEST_RUBY);
	struct recorded live = record_released("-e alloc --live -i 1", &ruby);

	ck_assert_int_eq(folded_sum(live.folded, ";Object#keep;.*\\[new Item\\]$"), 2000);
	ck_assert_int_eq(
		folded_sum(folded_view(&live, "--value objects"), ";Object#drop;.*\\[new Item\\]$"),
		20000);
}
END_TEST

START_TEST(the_heap_has_objects_under_their_holders)
{
	use_jemalloc(_i);

	struct child ruby = child_start("%s tests/programs/heap/ruby/planted.rb", TEST_RUBY);

	child_read_line(&ruby);
	ck_assert_str_eq(child_read_line(&ruby), "ready");

	struct run heap = run_ok(WHOLESTACK " heap -p %d --value objects", ruby.pid);

	ck_assert_str_eq(heap.err, "");
	assert_matches(heap.out, ";Shop::ITEMS;Array;\\[live InConstant\\] 1001$");
	assert_matches(heap.out,
		       ";\\[thread worker\\];Object#work;batch;Array;\\[live InFrame\\] 1023$");
	assert_matches(heap.out, ";SHARED_ARRAYS;Array;\\[live InShared\\] 100000$");
	child_finish(&ruby, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, stacks_equal_caller_locations, 0, WAYS);
	tcase_add_loop_test(tests, stacks_are_whole_inside_the_allocator, 0, WAYS);
	tcase_add_loop_test(tests, each_block_is_counted_once_and_only_kept_ones_are_live, 0,
			    2 * WAYS);
	tcase_add_loop_test(tests, objects_are_counted_and_kept_ones_are_live, 0, WAYS);
	tcase_add_loop_test(tests, the_heap_has_objects_under_their_holders, 0, WAYS);
}
