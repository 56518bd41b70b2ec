/* Java frames, held against what the JVM itself says of its stacks and its time. */
#include "support/runtime/java.h"

static struct recorded record_in_jvm(const char *options, const char *flags, const char *program)
{
	return record_java(options, java_command(TEST_JAVA, flags), program);
}

START_TEST(stacks_equal_the_jvms_own_traces)
{
	struct recorded places =
		record_in_jvm("-F 1999 --frames lang --lines", java_modes[_i], "Places 1.5");
	bool compiles = !g_str_equal(java_modes[_i], "-Xint");

	assert_java_places(&places, "^java;");
	assert_contains(places.folded, ";Places.lambda$round$");
	assert_contains(places.folded, ";Places.größe𝒳 (Places.java:");
	ck_assert_int_eq(strstr(places.folded, "_[j]") != NULL, compiles);
	ck_assert_int_eq(strstr(places.folded, "_[i]") != NULL, compiles);
}
END_TEST

START_TEST(native_frames_are_in_call_order)
{
	struct recorded places = record_in_jvm("-F 1999", "-Xint", "Places 0.4");
	const char *all = run_ok(WHOLESTACK " report --frames all %s", places.saved).out;

	assert_contains(places.folded,
			";Places.main;Places.round;Places.throughC;"
			"Java_Places_throughC;call_back;Places.target;Harness.here;");
	/* The JVM's own frames, and the methods that it leaves out of its traces. */
	ck_assert_int_gt(
		folded_sum(all, ";start_thread;.*;call_back;[^;]+;[^;]+;[^;]+;Places.target;"), 0);
	assert_contains(all, ";Places.round;Places$$Lambda.run;Places.target;");
	assert_contains(places.folded, ";Places.round;Places.target;");
}
END_TEST

START_TEST(shares_match_the_programs_clock)
{
	static const char *const parts[] = { ";Split.large", ";Split.medium", ";Split.small" };
	/* In a guest, a page's first touch is the hypervisor's work: the clock runs, and no timer.
	 */
	g_autofree char *flags =
		g_strconcat("-Xms32m -Xmx32m -XX:+AlwaysPreTouch ", java_modes[_i], NULL);
	struct recorded split = record_in_jvm("-F 2999 --frames lang", flags, "Split 1.2");
	const char *measured = folded_select(split.folded, ";Split\\.(large|medium|small)");
	char *next = (char *)split.run.out;
	double spent[3], total = 0;

	for (int i = 0; i < 3; i++)
		total += spent[i] = g_ascii_strtod(next, &next);
	ck_assert_int_ge(folded_sum(measured, ""), 2000);
	for (int i = 0; i < 3; i++)
		ck_assert_double_eq_tol(folded_share(measured, parts[i]), spent[i] / total, 0.04);
}
END_TEST

/* The JVM records where a method is inlined only at calls and safepoints, unless told to. */
START_TEST(a_method_that_c2_inlined_is_under_its_caller)
{
	static const char *const cases[][2] = {
		{ "", "looping" },
		{ "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -Dstraight=true",
		  "straight" },
	};
	g_autofree char *flags = g_strconcat("-Xbatch -XX:-TieredCompilation ", cases[_i][0], NULL);
	g_autofree char *pattern = g_strdup_printf(
		";Inlined.main[^;]*;Inlined.caller_\\[[ji]\\];Inlined.%s_\\[i\\]$", cases[_i][1]);
	struct recorded inlined = record_in_jvm("-F 999 --frames lang", flags, "Inlined 0.5");

	assert_share(folded_select(inlined.folded, ";Inlined.caller"), pattern, 0.7);
}
END_TEST

START_TEST(a_deoptimised_frame_keeps_its_methods_and_lines)
{
	struct recorded places = record_in_jvm(
		"-F 999 --frames lang --lines",
		"-Xbatch -XX:CompileCommand=dontinline,Deoptimised::work", "Deoptimised 0.5");

	assert_java_places(&places, "^java;");
	assert_share(folded_select(places.folded, ";Harness.here "),
		     ";Deoptimised.outer [^;]*_\\[j\\];Deoptimised.middle [^;]*_\\[i\\];", 0.98);
}
END_TEST

START_TEST(no_frame_is_lost_or_made_up_between_frames)
{
	struct recorded stress =
		record_in_jvm("-F 4999 --frames lang", stress_modes[_i], "Stress 1");

	assert_whole(&stress, 0.98);
	ck_assert_int_ge(assert_stress_callers(stress.folded), 3000);
}
END_TEST

START_TEST(names_are_right_after_classes_and_code_are_freed)
{
	static const char *const modes[] = { "-Xint", "-Xbatch -XX:ReservedCodeCacheSize=3m" };
	g_autofree char *flags = g_strconcat("-XX:+UseSerialGC -Xmx16m ", modes[_i], NULL);
	struct recorded churn = record_in_jvm("-F 2999 --frames lang", flags, "Churn 0.7");
	const char *working = folded_select(churn.folded, ";Churn.via.*\\.work");

	ck_assert_int_ge(strtol(churn.run.out, NULL, 10), 20);
	ck_assert_int_ge(folded_sum(working, ""), 300);
	assert_share(working, ";Churn.via(.)[^;]*;Churn\\$Kind\\1.run[^;]*;Churn\\$Kind\\1.work\\1",
		     1);
}
END_TEST

START_TEST(a_damaged_stack_is_marked_and_yields_no_false_names)
{
	struct recorded damaged = record_in_jvm(
		"-F 4999", "-Xbatch -XX:CompileCommand=exclude,Scribbled::interpreted",
		"Scribbled 1");
	const char *spinning = folded_select(damaged.folded, ";spin_on_stack");
	const char *methods = run_ok(WHOLESTACK " report --frames lang %s", damaged.saved).out;

	ck_assert_int_ge(folded_sum(spinning, ""), 2000);
	ck_assert_int_eq(recorded_losses(&damaged), 0);
	assert_share(spinning, "^java;\\[unwind failed", 0.1);
	assert_share(spinning, ";Scribbled.compiled_.*;Scribbled.interpreted;", 0.1);
	assert_share(methods, "^java(;\\[[a-z: ]+\\]|;[\\w$.]+\\.[\\w$<>]+(_\\[[ji]\\])?)*$", 1);
}
END_TEST

START_TEST(javac_has_whole_stacks_in_every_thread)
{
	struct recorded javac = record_javac("-F 499 --threads");
	const char *java = java_threads(&javac);
	const char *compiler = folded_select(javac.folded, "^javac;C2 Compiler");

	assert_whole(&javac, 0.995);
	ck_assert_int_ge(folded_sum(java, ""), 500);
	assert_share(java, "^(?!.*\\[(unwind failed|truncated|unnamed))", 0.98);
	assert_share(java, ";com.sun.tools.javac.Main.main;", 0.8);
	assert_share(compiler, ";start_thread;", 0.98);
	ck_assert_int_eq(folded_sum(compiler, "_\\[[ji]\\]"), 0);
	ck_assert_int_eq(folded_sum(javac.folded, "\\[unwind failed"),
			 recorded_stat(&javac, "unwind_failed"));
}
END_TEST

START_TEST(dump_shows_a_waiting_threads_frames)
{
	struct child java = child_start("%s Split 0", java_command(TEST_JAVA, ""));
	const char *expected = "\n    read\n.*\n    java.io.FileInputStream.read .*"
			       "\n    Harness.ready \\(Harness.java:28\\)"
			       "\n    Split.main \\(Split.java:27\\)\n";
	const char *dump = "";

	child_read_line(&java);
	/* It has said that it is ready, but may not be reading yet. */
	for (int i = 0; i < 10 && !strstr(dump, "\n    read\n"); i++)
		dump = run_ok(WHOLESTACK " dump -p %d", java.pid).out;
	ck_assert_msg(g_regex_match_simple(expected, dump, G_REGEX_DOTALL, 0), "%.3000s", dump);
	assert_matches(
		dump,
		"^    java.lang.ref.Reference.(waitForReferencePendingList|tryHandlePending) \\(");
	ck_assert_msg(!strstr(dump, "[unwind failed"), "%.3000s", strstr(dump, "[unwind failed"));
	child_finish(&java, 0);
}
END_TEST

START_TEST(a_virtual_thread_has_its_own_frames)
{
	if (java_has_symbol_table(TEST_JAVA)) {
		assert_virtual_places(TEST_JAVA, java_modes[_i]);
		return;
	}

	/* The frames that are still in the heap cannot be found, and the stack must say so. */
	struct recorded places =
		record_in_jvm("-F 999 --frames lang", java_modes[_i], "Virtual 200");
	const char *here = folded_select(places.folded, ";Harness.here");

	assert_share(here, ";Virtual.(descend|work)[^;]*;Harness.here", 0.98);
	assert_share(here, "^java;\\[unwind failed|;java.lang.VirtualThread.run.*;Virtual.work", 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, stacks_equal_the_jvms_own_traces, 0, 3);
	tcase_add_test(tests, native_frames_are_in_call_order);
	tcase_add_loop_test(tests, shares_match_the_programs_clock, 0, 3);
	tcase_add_loop_test(tests, a_method_that_c2_inlined_is_under_its_caller, 0, 2);
	tcase_add_test(tests, a_deoptimised_frame_keeps_its_methods_and_lines);
	tcase_add_loop_test(tests, no_frame_is_lost_or_made_up_between_frames, 0, 4);
	tcase_add_loop_test(tests, names_are_right_after_classes_and_code_are_freed, 0, 2);
	tcase_add_test(tests, a_damaged_stack_is_marked_and_yields_no_false_names);
	tcase_add_test(tests, javac_has_whole_stacks_in_every_thread);
	tcase_add_test(tests, dump_shows_a_waiting_threads_frames);
	if (java_version(TEST_JAVA) >= 21)
		tcase_add_loop_test(tests, a_virtual_thread_has_its_own_frames, 0, 3);
}
