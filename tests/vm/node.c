/* The V8 walker on the oldest kernel. */
#include "support/runtime/node.h"

START_TEST(stacks_equal_v8s_own_traces)
{
	struct recorded places = record_node("-F 199 --frames lang --lines",
					     node_flags(TIER_TURBOFAN), "places.js 4");

	assert_node_places(&places);
	assert_whole(&places, 0.99);
	assert_contains(places.folded, "_[i]");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_v8s_own_traces);
}
