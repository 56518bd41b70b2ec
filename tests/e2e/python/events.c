/* Python's collections and calls, against its own accounts. */
#include "support/events.h"
#include "support/runtime/python.h"

#define OWN ";(make_cycles|collect_by_hand);"

START_TEST(collections_agree_with_get_stats)
{
	struct recorded gc = record("-e gc -- %s " PYTHON_PROGRAM("collects.py"), TEST_PYTHON);
	const char *counts = folded_select(folded_view(&gc, "--value collections"), OWN);
	const char *running = folded_view(&gc, "--value running_time");

	ck_assert_int_eq(folded_sum(counts, ""), printed_number(gc.run.out, 0));
	ck_assert_int_eq(folded_sum(counts, ";\\[gc\\];\\[major\\];"),
			 printed_number(gc.run.out, 1));
	ck_assert_int_eq(folded_sum(counts, ";collect_by_hand;.*\\[major\\]"), 5);
	ck_assert_int_eq(folded_sum(counts, "\\[gc\\].*\\[gc\\]"), 0);
	assert_ran_for(&gc, folded_sum(running, OWN), printed_number(gc.run.out, 2));
}
END_TEST

START_TEST(calls_are_exact_where_the_build_has_probes)
{
	g_autofree char *arguments =
		g_strdup_printf("-e calls -- %s -S " PYTHON_PROGRAM("fib.py"), TEST_PYTHON);

	if (run("readelf -n %s | grep -q function__entry", TEST_PYTHON).status) {
		assert_contains(refusal(1, arguments), "--with-dtrace");
		return;
	}

	struct recorded calls = record("%s", arguments);

	assert_fib_calls(&calls, "");
}
END_TEST

START_TEST(growth_is_charged_to_the_function_that_plants_it)
{
	struct recorded growth =
		record("-e rss -- %s -S -c 'import os\n"
		       "def plant(size): return [b\"x\" * size for _ in range(50000)]\n"
		       "kept = plant(4000); os._exit(0)'",
		       TEST_PYTHON);

	assert_near(folded_sum(growth.folded, ";plant(;|$)"), 200e6, 0.1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, collections_agree_with_get_stats);
	tcase_add_test(tests, calls_are_exact_where_the_build_has_probes);
	tcase_add_test(tests, growth_is_charged_to_the_function_that_plants_it);
}
