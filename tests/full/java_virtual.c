/* The frames that a virtual thread leaves in the heap, with each way of writing a reference. */
#include "support/runtime/java.h"

START_TEST(frames_in_the_heap_are_found)
{
	static const char *const heaps[] = {
		"-XX:+UseG1GC",
		"-XX:+UseZGC",
		"-XX:+UseSerialGC -XX:-UseCompressedOops",
		"-XX:+UseParallelGC -XX:+UseCompactObjectHeaders",
	};
	const char *cache = g_getenv("WHOLESTACK_CACHE") ?: "/var/cache/wholestack";
	g_autofree char *java = g_strconcat(cache, "/java-25/lib/jvm/bin/java", NULL);

	run_ok("scripts/conda-install.sh %s/java-25 openjdk=25", cache);
	assert_virtual_places(java, heaps[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, frames_in_the_heap_are_found, 0, 4);
}
