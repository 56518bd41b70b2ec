/* Real recordings of each kind of event in the formats of other profilers, against known counts. */
#include "support/recorded.h"

static const char *report(const struct recorded *recorded, const char *options)
{
	return run_ok(WHOLESTACK " report %s %s", recorded->saved, options).out;
}

static const char *read_by(const char *reader, const struct recorded *recorded, const char *name)
{
	return run_ok(WHOLESTACK " report %s -o %s && %s %s", recorded->saved, scratch_path(name),
		      reader, scratch_path(name))
		.out;
}

START_TEST(ruby_allocations_are_sites_and_stackprof_objects)
{
	struct recorded recorded =
		record("-e alloc -i 1 -- %s --disable-gems tests/programs/ruby/allocates.rb 100",
		       TEST_RUBY);
	const char *sites = report(&recorded, "-f hprof");
	const char *text = read_by("stackprof --text", &recorded, "a.stackprof.json");

	assert_contains(sites, "SITES BEGIN (ordered by allocated objects)");
	assert_matches(sites, "^ +1 [\\d. %]+% +4800 300001 Shop::Item$");
	assert_contains(text, "Mode: object(1)");
	assert_matches(text, "^ +6\\d\\d\\d .* 6\\d\\d\\d .* Class#new$");
}
END_TEST

START_TEST(the_time_of_a_perl_statement_is_on_its_line_in_nytprof)
{
	write_file(scratch_path("hot.pl"),
		   "sub hot {\n    my $sum; $sum += $_ for 1 .. 2e7;\n}\nhot();\n");

	struct recorded recorded = record("-F 999 -- %s %s", TEST_PERL, scratch_path("hot.pl"));

	assert_share(read_by("nytprofcalls", &recorded, "nytprof.out"), ";main::hot$", 0.8);
}
END_TEST

START_TEST(live_blocks_fill_the_live_columns)
{
	struct recorded recorded = record("-e malloc --live -i 1 -- " BUILT_PROGRAM("leaky"));
	const char *sites = report(&recorded, "-f hprof --cutoff 0");

	assert_contains(sites, "SITES BEGIN (ordered by live bytes)");
	/* hand_over's one block, which another thread frees. */
	assert_matches(sites, "% +0 +0 +4242 +1 3\\d+ <unknown>$");
}
END_TEST

/* fib(18) makes 8,361 calls. */
START_TEST(calls_are_counted_in_nytprof_and_in_cpu_time)
{
	struct recorded recorded = record("-e calls -- %s tests/programs/perl/fib.pl", TEST_PERL);
	g_autofree char *reader = g_strdup_printf(
		"nytprofhtml --no-flame --minimal --out %s >&2 --file", scratch_path("pages"));

	read_by(reader, &recorded, "nytprof.out");
	assert_contains(run_ok("cat %s/*.html", scratch_path("pages")).out,
			"within main::fib which was called 8361 times");
	ck_assert_str_eq(report(&recorded,
				"-f hprof --frames lang --depth 1 --cutoff 0 | "
				"awk '/^CPU TIME .ms. BEGIN/ { on = 1 } on && $6 == \"main::fib\" "
				"{ calls += $4 } END { print calls }'"),
			 "8361\n");
}
END_TEST

START_TEST(waits_for_locks_are_monitor_time)
{
	struct recorded recorded = record("-e lock -- " BUILT_PROGRAM("waiter") " lock");
	const char *table = report(&recorded, "-f hprof");
	g_autofree char *total = g_strdup_printf("MONITOR TIME BEGIN (total = %ld ms)",
						 (folded_sum(recorded.folded, "") + 500) / 1000);

	assert_contains(table, total);
	assert_matches(table, "^ +1 [\\d. %]+% +[1-9]\\d* 300001 [^[]");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, ruby_allocations_are_sites_and_stackprof_objects);
	tcase_add_test(tests, the_time_of_a_perl_statement_is_on_its_line_in_nytprof);
	tcase_add_test(tests, live_blocks_fill_the_live_columns);
	tcase_add_test(tests, calls_are_counted_in_nytprof_and_in_cpu_time);
	tcase_add_test(tests, waits_for_locks_are_monitor_time);
}
