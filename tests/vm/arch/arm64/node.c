/* What tests/e2e/node checks of V8's code and events, at the pace of an emulated processor. */
#include "support/runtime/node.h"

#include "support/events.h"

START_TEST(stacks_equal_v8s_own_traces)
{
	struct recorded places =
		record_node("-F 199 --frames lang --lines", node_flags(_i),
			    _i == TIER_TURBOFAN ? "places.js 6 deoptimise" : "places.js 6");

	assert_node_places(&places);
	assert_whole(&places, 0.99);
}
END_TEST

START_TEST(no_frame_is_lost_or_made_up_between_frames)
{
	struct recorded stress = record_node_ladder("-F 199", _i, 20);

	assert_whole(&stress, 0.99);
}
END_TEST

/* The first match is interpreted, unless V8 is told, and here it would take all the time. */
START_TEST(other_engines_and_native_code_are_in_call_order)
{
	struct recorded engines = record_node("-F 199", "--no-regexp-tier-up", "engines.js 2");

	/* A late sample waits long enough here for its functions to move. It still counts as
	 * marked. */
	engines.folded = folded_reject(engines.folded, MARKED);
	assert_node_engines(&engines);
}
END_TEST

START_TEST(collections_agree_with_the_performance_observer)
{
	struct recorded gc = record_node("-e gc", "", "collects.js 3");

	assert_node_collections(&gc);
}
END_TEST

START_TEST(a_wait_is_in_wall_time)
{
	struct recorded wall =
		record("-e wall --frames lang -- %s -e '(function nap() { Atomics.wait("
		       "new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000); })()'",
		       TEST_NODE);

	ck_assert_int_ge(folded_sum(wall.folded, ";nap;wait;"), 950000);
}
END_TEST

void add_tests(TCase *tests)
{
	int tiers = node_tiers();

	tcase_add_loop_test(tests, stacks_equal_v8s_own_traces, 0, tiers);
	tcase_add_loop_test(tests, no_frame_is_lost_or_made_up_between_frames, 0, tiers);
	tcase_add_test(tests, other_engines_and_native_code_are_in_call_order);
	tcase_add_test(tests, collections_agree_with_the_performance_observer);
	tcase_add_test(tests, a_wait_is_in_wall_time);
}
