/* The code that the JVM writes in assembly. tests/full/java_collectors.c has every collector. */
#include "support/runtime/java.h"

START_TEST(string_intrinsics_have_their_callers)
{
	assert_java_intrinsics(TEST_JAVA, "", "search compare encode");
}
END_TEST

START_TEST(stubs_have_their_callers)
{
	assert_java_intrinsics(TEST_JAVA, "", "arrays digests ciphers checksums math integers");
}
END_TEST

/* Until they are compiled, these are called by way of the interpreter, which makes no frame. */
START_TEST(the_interpreters_intrinsics_have_their_callers)
{
	assert_java_intrinsics(
		TEST_JAVA,
		"-XX:TieredStopAtLevel=1 '-XX:CompileCommand=exclude,java.lang.Math::*' "
		"'-XX:CompileCommand=exclude,java.util.zip.*::updateBytes'",
		"checksums math");
}
END_TEST

START_TEST(barriers_have_their_callers)
{
	g_autofree char *flags =
		g_strdup_printf("-Xmx256m -XX:+Use%s %s",
				java_version(TEST_JAVA) >= FIRST_WITH_ZGC ? "ZGC" : "G1GC",
				_i ? "-XX:TieredStopAtLevel=1" : "");

	assert_java_intrinsics(TEST_JAVA, flags, "barriers");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, string_intrinsics_have_their_callers);
	tcase_add_test(tests, stubs_have_their_callers);
	tcase_add_test(tests, the_interpreters_intrinsics_have_their_callers);
	tcase_add_loop_test(tests, barriers_have_their_callers, 0, 2);
}
