/* The names of threads, held against what Thread.getName gives. */
#include "support/runtime/java.h"

/*
 * Of a line that Named.java printed: a method's letter, and its thread's name. No sample may have a
 * wrong name. True if any has that one.
 */
static bool is_named(const struct recorded *recorded, const char *line, bool has_zgc)
{
	g_autofree char *method = g_strdup_printf(";Named\\.%c[;_]", *line);
	g_autofree char *own = g_strdup_printf("^java;\\Q%s\\E;", line + 2);
	/* While ZGC has moved a name, the kernel's stands, or the last read while that was the
	 * same. */
	g_autofree char *or_older =
		g_strconcat(own, "|^java;[^;]{1,15};",
			    *line == 'c' ? "|^java;payment-gateway-worker-1;" : "", NULL);
	const char *stacks = folded_select(recorded->folded, method);

	ck_assert_int_ge(folded_sum(stacks, ""), 50);
	assert_share(stacks, has_zgc ? or_older : own, 1);
	return folded_sum(stacks, own) > 0;
}

START_TEST(a_thread_has_the_name_that_it_had_at_the_time)
{
	static const char *const heaps[] = {
		"-Xmx16m -XX:+UseSerialGC",
		"-Xmx16m -XX:+UseG1GC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers",
		"-Xmx128m -XX:+UnlockExperimentalVMOptions -XX:+UseZGC",
	};
	g_autofree char *flags = g_strconcat("-XX:-PrintWarnings -Xshare:off ", heaps[_i], NULL);
	struct recorded named = record_java("-F 1999 --threads --frames lang",
					    java_command(TEST_JAVA, flags), "Named 0.1");
	g_auto(GStrv) lines = g_strsplit(named.run.out, "\n", 0);

	ck_assert_int_eq(g_strv_length(lines), 6 + 1);
	if (!java_has_symbol_table(TEST_JAVA)) {
		assert_share(folded_select(named.folded, ";Named\\.b[;_]"),
			     "^java;payment-gateway;", 1);
		return;
	}

	int found = 0;

	for (char **line = lines; **line; line++)
		found += is_named(&named, *line, strstr(flags, "ZGC") != NULL);
	/* Of the six only "brief" is the kernel's, and ZGC may hide one for all of its short time.
	 */
	ck_assert_int_ge(found, 4);
}
END_TEST

START_TEST(dump_has_whole_names)
{
	/* ZGC starts all of these at once, and the last has a name of 16 bytes. */
	bool has_zgc = java_version(TEST_JAVA) >= FIRST_WITH_ZGC;
	const char *flags =
		has_zgc ? "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC -Xmx128m -XX:ParallelGCThreads=11"
			: "";
	struct child java = child_start("%s Split 0", java_command(TEST_JAVA, flags));
	bool is_whole = java_has_symbol_table(TEST_JAVA);

	child_read_line(&java);

	const char *dump = run_ok(WHOLESTACK " dump -p %d", java.pid).out;

	assert_contains(dump, "Reference Handl");
	ck_assert_int_eq(strstr(dump, "Reference Handler") != NULL, is_whole);
	ck_assert_int_eq(strstr(dump, "C2 CompilerThread0") != NULL, is_whole);
	ck_assert_int_eq(strstr(dump, "RuntimeWorker#10") != NULL, is_whole && has_zgc);
	child_finish(&java, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_thread_has_the_name_that_it_had_at_the_time, 0,
			    java_version(TEST_JAVA) >= FIRST_WITH_ZGC ? 3 : 2);
	tcase_add_test(tests, dump_has_whole_names);
}
