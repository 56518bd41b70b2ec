/* What a Ruby keeps, by the stack that made it: -e alloc --live and -e rss. */
#include <math.h>

#include "support/events.h"
#include "support/runtime/ruby.h"

#define KEPT ";Object#keep;.*\\[new Item\\]$"
#define DROPPED ";Object#drop;.*\\[new Item\\]$"

static struct recorded record_keeps(const char *options, const char *ending)
{
	struct child ruby = child_start("%s --disable-gems " RUBY_PROGRAM("memory/keeps") " %s",
					TEST_RUBY, ending);

	return record_released(options, &ruby);
}

START_TEST(kept_objects_are_live_and_dropped_ones_are_not)
{
	struct recorded live = record_keeps("-e alloc --live -i 1", "whole");
	int64_t bytes = 2000 * printed_number(live.run.out, 0);
	const char *columns = folded_view(
		&live,
		"-f hprof | awk '$NF == \"Item\" { b += $4; o += $5; a += $7 } END { print b, o, a }'");

	ck_assert_int_eq(folded_sum(live.folded, KEPT), 2000);
	ck_assert_int_eq(folded_sum(live.folded, "\\[new Item\\]$"),
			 printed_number(live.run.out, 2));
	ck_assert_int_eq(folded_sum(folded_view(&live, "--value live_bytes"), KEPT), bytes);
	ck_assert_int_eq(folded_sum(folded_view(&live, "--value objects"), DROPPED), 20000);
	ck_assert_msg(!strstr(live.run.err, "did not return"), "%s", live.run.err);
	assert_contains(folded_view(&live, "-f hprof"), "SITES BEGIN (ordered by live bytes)");
	ck_assert_int_eq(printed_number(columns, 1), printed_number(live.run.out, 2));
	ck_assert_int_eq(printed_number(columns, 0), printed_number(columns, 1) * bytes / 2000);
	ck_assert_int_eq(printed_number(columns, 2), 22000);
}
END_TEST

START_TEST(objects_are_followed_through_a_compaction)
{
	struct recorded live = record_keeps("-e alloc --live -i 1", "compact");

	ck_assert_int_gt(printed_number(live.run.out, 1), 0);
	ck_assert_int_eq(folded_sum(live.folded, KEPT), 2000);
	ck_assert_int_eq(folded_sum(live.folded, "\\[new Item\\]$"),
			 printed_number(live.run.out, 2));
}
END_TEST

/* The copy of the library fills a word that nothing reads with another constant. */
START_TEST(moves_that_cannot_be_probed_are_warned_of)
{
	const char *copy = scratch_path("libruby.so");

	run_ok("perl -0777 -pe 's/\\x1e\\0{7}\\K[\\x24\\x34](?=\\0{7})/\\0/g' %s >%s",
	       ruby_library(), copy);

	struct child ruby = child_start(
		"env LD_PRELOAD=%s %s --disable-gems -e 'puts :ready; $stdout.flush; gets; "
		"$kept = Array.new(5000) { Object.new; Object.new }; GC.%s; puts; $stdout.flush; exit!(true)'",
		copy, TEST_RUBY, _i ? "compact" : "start");

	ck_assert_int_eq(!!strstr(record_released("-e alloc --live -i 4", &ruby).run.err,
				  "moves cannot be followed"),
			 _i);
}
END_TEST

START_TEST(garbage_that_is_not_swept_yet_is_not_live)
{
	struct recorded live = record_keeps("-e alloc --live -i 1", _i ? "lazy" : "none");

	ck_assert_int_eq(folded_sum(live.folded, KEPT), 2000);
	/* A few may be held by stale words on a stack. */
	ck_assert_int_le(folded_sum(live.folded, DROPPED), 10);
	assert_contains(live.run.err, "have not been through a collection yet");
}
END_TEST

/* With most objects not sampled, only the probes on moves can tell who has a dead one's slot. */
START_TEST(a_sample_is_scaled_up)
{
	struct recorded live = record_keeps("-e alloc --live -i 4", "compact");

	assert_near(folded_sum(live.folded, KEPT), 2000, 5 / sqrt(2000 / 4.0));
	ck_assert_int_le(folded_sum(live.folded, DROPPED),
			 4 * (printed_number(live.run.out, 2) - 2000));
}
END_TEST

START_TEST(growth_is_charged_to_the_method_that_plants_it)
{
	struct recorded growth =
		record("-e rss -- %s --disable-gems -e 'def plant = $kept = Array.new(50_000) { "
		       "\"x\" * 4000 }; plant; exit!(true)'",
		       TEST_RUBY);

	assert_near(folded_sum(growth.folded, ";Object#plant;"), 200e6, 0.1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, kept_objects_are_live_and_dropped_ones_are_not);
	tcase_add_test(tests, objects_are_followed_through_a_compaction);
	tcase_add_loop_test(tests, moves_that_cannot_be_probed_are_warned_of, 0, 2);
	tcase_add_loop_test(tests, garbage_that_is_not_swept_yet_is_not_live, 0, 2);
	tcase_add_test(tests, a_sample_is_scaled_up);
	tcase_add_test(tests, growth_is_charged_to_the_method_that_plants_it);
}
