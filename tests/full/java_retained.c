/* What static fields keep alive, against NetBeans' reader of the same dump. */
#include "support/runtime/java.h"

#define LIBRARY "org.netbeans.modules:org-netbeans-lib-profiler:RELEASE220"

START_TEST(retained_sizes_are_those_of_netbeans)
{
	/* That reader takes every reference and each half of a header for 8 bytes. */
	struct child jvm = child_start(
		"%s Tangle",
		java_command(TEST_JAVA, "-XX:-UseCompressedOops -XX:-UseCompressedClassPointers"));
	const char *dump = scratch_path("tangle.hprof");

	ck_assert_str_eq(child_read_line(&jvm), "ready");

	const char *ours =
		run_ok(WHOLESTACK " heap --pause -p %d --keep-dump %s", jvm.pid, dump).out;

	child_finish(&jvm, 0);
	run_ok("mvn --quiet --batch-mode dependency:copy -Dartifact=" LIBRARY
	       " -DoutputDirectory=%s >&2",
	       scratch_path("jars"));

	const char *theirs = run_ok("%s -cp '%s/*:" BUILT_PROGRAM("java") "' Tangle %s", TEST_JAVA,
				    scratch_path("jars"), dump)
				     .out;
	g_auto(GStrv) lines = g_strsplit(theirs, "\n", 0);

	ck_assert_int_eq(g_strv_length(lines), 8 + 1);
	ck_assert_int_gt(folded_sum(ours, "^java;\\[several holders\\];Tangle\\."), 100000);
	for (char **line = lines; **line; line++) {
		g_autofree char *root = g_strdup_printf("^java;Tangle\\.%c;", **line);
		int64_t retained = g_ascii_strtoll(*line + 1, NULL, 10);

		assert_between(folded_sum(ours, root), retained, retained, theirs);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, retained_sizes_are_those_of_netbeans);
}
