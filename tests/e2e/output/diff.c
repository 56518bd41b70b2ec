/* wholestack diff: its outputs and its exit status. */
#include "support/made_profile.h"
#include "support/recorded.h"

static struct run diff(const char *before, const char *after, const char *options)
{
	write_file(scratch_path("before"), before);
	write_file(scratch_path("after"), after);
	return run(WHOLESTACK " diff %s %s %s", scratch_path("before"), scratch_path("after"),
		   options);
}

#define USUAL "m;a 5000\nm;b 5000\n"
#define SLOWER "m;a 6000\nm;b 5000\n"

static const struct {
	const char *before, *after, *options;
	int status;
	const char *out, *err;
} cases[] = {
	{ USUAL, SLOWER, "-f top", 0, "+20.0%  grew     a\n", "" },
	{ USUAL, SLOWER, "-f top", 0, "+0.0%  noise    b\n", "" },
	{ USUAL, SLOWER, "--fail-above 15", 1, "m;a 5000 6000\n",
	  "1 function grew by more than 15%: a (+20.0%)" },
	{ USUAL, SLOWER, "--fail-above 25%", 0, "", "" },
	{ USUAL, "m;a 2500\nm;b 5000\n", "--fail-above 0", 0, "", "" },
	{ "m;a 50\nm;b 50\n", "m;a 60\nm;b 50\n", "-f top --fail-above 0", 0, "No function changed",
	  "" },
	{ USUAL, "m;a 6000\nm;b 6000\n", "-f top --fail-above 0", 0, "1.20 times as much after",
	  "" },
	{ USUAL, "m;a 6000\nm;b 6000\n", "--absolute --fail-above 10", 1, "", "3 functions grew" },
	{ USUAL, USUAL "m;c 50\n", "--fail-above 10", 1, "m;c 0 50\n", "c (new)" },
	{ USUAL, USUAL "m;c 50\n", "--fail-above 10 --cutoff 1%", 0, "", "" },
	{ "m;a 7000\nm;b 2000\nm;c 1000\n", "m;a 14000\nm;b 4000\nm;c 1000\n", "--fail-above 10", 0,
	  "", "warning: The scale may hide growth" },
	{ "m;a 9950\nm;b 50\n", "m;a 19900\nm;b 50\n", "-f top --fail-above 10", 0,
	  "The scale may hide growth: if both sides did the same work, a grew by 100%", "" },
	{ "_app_views_a_html_erb__1234567890_40 5000\n",
	  "_app_views_a_html_erb___987654321_60 5000\n", "--fail-above 10", 0,
	  "_app_views_a_html_erb 5000 5000\n", "" },
	{ "m;job_1 5000\n", "m;job_2 5000\n", "--rename '_[0-9]+$=' --fail-above 10", 0,
	  "m;job 5000 5000\n", "" },
	{ USUAL, USUAL, "--before x", 2, "", "put every profile after --before or --after" },
	{ USUAL, USUAL, "--after-span 1m..", 2, "", "both --before-span and --after-span" },
	{ USUAL, USUAL, "--before-span 2m --after-span 1m..", 2, "",
	  "--before-span takes FROM..TO" },
	{ USUAL, USUAL, "--before-span 2m..1m --after-span noon..", 2, "", "not 'noon'" },
	{ USUAL, USUAL, "--before-span 1m..2m --after-span 1m..", 2, "", "1m is not before 2m" },
	{ USUAL, USUAL, "--before-span 2m..1m --after-span 1m..", 1, "",
	  "does not say when it was recorded" },
	{ USUAL, "", "", 1, "", "the second has no samples" },
	{ USUAL, USUAL, "-f tree", 2, "", "cannot show a diff" },
	{ USUAL, USUAL, "--fail-above lots", 2, "", "takes a percentage" },
};

START_TEST(the_status_and_the_text_follow_the_change)
{
	struct run result = diff(cases[_i].before, cases[_i].after, cases[_i].options);

	ck_assert_int_eq(result.status, cases[_i].status);
	assert_contains(result.out, cases[_i].out);
	assert_contains(result.err, cases[_i].err);
}
END_TEST

START_TEST(each_side_takes_the_files_that_follow_it)
{
	static const int values[] = { 5000, 5100, 4900, 10000, 10300 };

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		run_ok("printf 'm;a %d\\nm;b 5000\\n' >%s/%zu", values[i], scratch_path(""), i);

	struct run result =
		run(WHOLESTACK
		    " diff --absolute --before %s/[012] -f top --after %s/[34] --fail-above 10",
		    scratch_path(""), scratch_path(""));

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.out,
			"10000 samples before, 15150 after, on average over 3 and 2 runs\n");
	assert_matches(result.out, "FUNCTION\n +5000 +10150 +\\+103.0% .* grew +a$");
}
END_TEST

START_TEST(flamegraph_pl_draws_the_two_counts)
{
	assert_contains(diff(USUAL, SLOWER, "| stackprof-flamegraph.pl").out,
			"a (6,000 samples, 54.55%; +9.09%)");
}
END_TEST

START_TEST(names_stay_text_in_a_diff)
{
	const char *path = made_file(made_awkward_profile(), "awkward.pb.gz");
	const char *text = run_ok(WHOLESTACK " diff %s %s -f top", path, path).out;

	ck_assert(g_utf8_validate(text, -1, NULL));
	assert_contains(text, "noise    \\x1b[31mred");
}
END_TEST

/* With 20,000 samples a run, the slowdown is 8 standard deviations, and 4 are flagged. */
static const char *record_four_parts(int parse_percent)
{
	return record("-F 4999 -- " BUILT_PROGRAM("four_parts") " 4 %d", parse_percent).saved;
}

START_TEST(a_real_slowdown_is_flagged_and_a_second_run_is_not)
{
	const char *first = record_four_parts(100), *second = record_four_parts(100);
	const char *options = "-f top --cutoff 5% --fail-above 10";
	struct run slower =
		run(WHOLESTACK " diff %s %s %s", first, record_four_parts(120), options);

	assert_contains(run_ok(WHOLESTACK " diff %s %s %s", first, second, options).out,
			"No function changed");
	ck_assert_int_eq(slower.status, 1);
	assert_matches(slower.err, "1 function grew by more than 10%: parse \\(\\+[12]\\d\\.");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_real_slowdown_is_flagged_and_a_second_run_is_not);
	tcase_add_loop_test(tests, the_status_and_the_text_follow_the_change, 0,
			    G_N_ELEMENTS(cases));
	tcase_add_test(tests, each_side_takes_the_files_that_follow_it);
	tcase_add_test(tests, flamegraph_pl_draws_the_two_counts);
	tcase_add_test(tests, names_stay_text_in_a_diff);
}
