/* The HotSpot walker on the oldest kernel, and on each processor. */
#include "support/runtime/java.h"

START_TEST(stacks_equal_the_jvms_own_traces)
{
	struct recorded places = record_java(
		"-F 199 --frames lang --lines",
		java_command(TEST_JAVA, "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"), "Places 6");

	assert_java_places(&places, "^java;");
	assert_whole(&places, 0.99);
	assert_contains(places.folded, "_[i]");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_the_jvms_own_traces);
}
