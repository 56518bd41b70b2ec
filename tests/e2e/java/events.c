/* The JVM's allocations, collections and calls, against its own accounts. */
#include "support/events.h"
#include "support/runtime/java.h"

/* The arguments of record. */
static const char *events(const char *event, const char *flags)
{
	g_autofree char *arguments = g_strdup_printf("-e %s -- %s Events %s", event,
						     java_command(TEST_JAVA, flags), event);

	return g_intern_string(arguments);
}

/* True, once it has seen the refusal, for a JVM with no symbol table. */
static bool is_refused_as_stripped(const char *arguments)
{
	if (java_has_symbol_table(TEST_JAVA))
		return false;
	assert_contains(refusal(1, arguments), "it is stripped");
	return true;
}

START_TEST(allocated_bytes_agree_with_the_threads_own_count)
{
	const char *arguments = events("alloc", "-Xmx128m");

	if (is_refused_as_stripped(arguments))
		return;

	struct recorded made = record("%s", arguments);
	const char *objects = folded_view(&made, "--value objects");

	assert_near(folded_sum(made.folded, ";Events.makeCarts.*;\\[new Events\\$Cart\\]$"),
		    printed_number(made.run.out, 0), 0.05);
	assert_near(folded_sum(made.folded, ";Events.makeArrays.*;\\[new int\\[\\]\\]$"),
		    printed_number(made.run.out, 1), 0.05);
	assert_near(folded_sum(objects, "\\[new Events\\$Cart\\]$"), 6000000, 0.05);
}
END_TEST

static const char *const collectors[] = { "-Xmx128m -XX:+UseG1GC", "-Xmx128m -XX:+UseParallelGC",
					  "-Xmx128m -XX:+UseSerialGC" };

START_TEST(collections_agree_with_the_management_beans)
{
	const char *arguments = events("gc", collectors[_i]);

	if (is_refused_as_stripped(arguments))
		return;

	struct recorded gc = record("%s", arguments);
	const char *counts = folded_view(&gc, "--value collections");

	ck_assert_int_eq(folded_sum(counts, ""), printed_number(gc.run.out, 0));
	assert_near(folded_sum(gc.folded, ""), printed_number(gc.run.out, 1), 0.1);
	ck_assert_int_eq(
		folded_sum(counts,
			   ";Events.collectByHand;.*\\[major\\];\\[reason: System.gc\\(\\)\\]$"),
		3);
	ck_assert_int_gt(folded_sum(counts, ";Events.fill.*;\\[gc\\];\\[minor\\];\\[reason: "), 0);
}
END_TEST

START_TEST(calls_are_exact_where_the_jvm_takes_the_flag)
{
	const char *arguments = events("calls", "");

	if (run("%s -XX:+DTraceMethodProbes -version", TEST_JAVA).status) {
		assert_contains(refusal(1, arguments), "built without DTrace");
		return;
	}
	if (is_refused_as_stripped(arguments))
		return;

	struct recorded calls = record("%s", arguments);

	assert_contains(calls.run.err, "running the command with JAVA_TOOL_OPTIONS=");
	assert_fib_calls(&calls, "Events.");
}
END_TEST

/* A collection would copy the arrays, and that growth would be the collector's. */
START_TEST(growth_is_charged_to_the_method_that_plants_it)
{
	struct recorded growth = record("%s", events("rss", "-Xms600m -Xmn400m"));

	assert_near(folded_sum(growth.folded, ";Events.plant"), 200e6, 0.1);
}
END_TEST

START_TEST(live_objects_are_refused_with_the_alternatives)
{
	g_autofree char *arguments = g_strdup_printf("-e alloc --live -- %s -version", TEST_JAVA);

	assert_matches(refusal(1, arguments),
		       "cannot give -e alloc --live: .*wholestack heap.*-e rss");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, allocated_bytes_agree_with_the_threads_own_count);
	tcase_add_loop_test(tests, collections_agree_with_the_management_beans, 0,
			    G_N_ELEMENTS(collectors));
	tcase_add_test(tests, calls_are_exact_where_the_jvm_takes_the_flag);
	tcase_add_test(tests, growth_is_charged_to_the_method_that_plants_it);
	tcase_add_test(tests, live_objects_are_refused_with_the_alternatives);
}
