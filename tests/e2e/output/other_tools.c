/* Each writer's file, read by the tool that it is for. */
#include "support/made_profile.h"
#include "support/run.h"

/* The output of a reader that succeeds without a warning. */
static const char *read_with(const char *reader, const char *path)
{
	struct run result = run_ok("%s %s", reader, path);

	ck_assert_msg(!*result.err, "%s: %.2000s", reader, result.err);
	ck_assert(g_utf8_validate(result.out, -1, NULL));
	ck_assert_ptr_null(strchr(result.out, '\033'));
	return result.out;
}

/* The sum of the last column. */
static long sum_lines(const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	long sum = 0;

	for (char **line = lines; *line; line++)
		sum += **line ? strtol(strrchr(*line, ' '), NULL, 10) : 0;
	return sum;
}

static const char *nytprof_pages(const char *path)
{
	struct run result =
		run_ok("nytprofhtml --file %s --out %s 2>&1", path, scratch_path("pages"));

	/* Its progress, and sources that are not here, are all that it may speak of. */
	ck_assert_msg(
		!g_regex_match_simple(
			"^(?!Reading|Processing|Writing|Extracting|Generating|Unable to open|$)",
			result.out, G_REGEX_MULTILINE, 0),
		"%.3000s", result.out);
	return run_ok("cat %s/*.html", scratch_path("pages")).out;
}

START_TEST(flamegraph_pl_shows_the_totals)
{
	const char *svg = read_with("stackprof-flamegraph.pl",
				    made_file(made_shop_profile("cpu"), "shop.folded"));

	assert_contains(svg, "all (100 samples, 100%)");
	assert_contains(svg, "Cart#total (80 samples, 80.00%)");
}
END_TEST

START_TEST(stackprof_shows_the_totals)
{
	const char *path = made_file(made_shop_profile("cpu"), "shop.stackprof.json");
	const char *text = read_with("stackprof --text", path);
	const char *method = read_with("stackprof --method total", path);

	assert_matches(text, "Mode: cpu\\(10000\\)\n  Samples: 100 ");
	assert_matches(text, "80 +\\(80.0%\\) +10 +\\(10.0%\\) +Cart#total$");
	assert_matches(text, "35 +\\(35.0%\\) +35 +\\(35.0%\\) +Cart#tax$");
	assert_matches(method, "callees \\(70 total\\):\n +35 ");
	assert_matches(method, "45 +\\(45.0%\\) / +10 +\\(10.0%\\) +\\| +7 +\\| +prices.sum");
	assert_matches(read_with("stackprof --callgrind", path), "^totals: 100$");
	ck_assert_int_eq(sum_lines(read_with("stackprof --stackcollapse", path)), 100);
}
END_TEST

START_TEST(nytprof_shows_the_totals)
{
	const char *path = made_file(made_shop_profile("cpu"), "nytprof.out");
	const char *stacks = read_with("nytprofcalls", path);
	const char *pages = nytprof_pages(path);

	ck_assert_int_eq(sum_lines(stacks), 100);
	assert_contains(stacks, "main::Cart#total;native::qsort 30\n");
	assert_contains(pages, "spent 800ms (100+700) within main::Cart#total");
	assert_matches(pages, ">350ms</span>.*count.zero");
	assert_contains(pages, "calls were not counted");
}
END_TEST

START_TEST(nytprof_and_callgrind_show_true_call_counts)
{
	const char *pages = nytprof_pages(made_file(made_shop_profile("calls"), "nytprof.out"));

	assert_contains(pages, "within main::Cart#tax which was called 35 times");
	assert_contains(pages,
			"spent 70.0ms (60.0+10.0) within native::qsort which was called 30 times");
	assert_contains(read_with("callgrind_annotate",
				  made_file(made_shop_profile("calls"), "callgrind.out")),
			"qsort (30x)");
}
END_TEST

START_TEST(callgrind_annotate_shows_the_totals)
{
	const char *path = made_file(made_shop_profile("cpu"), "callgrind.out");
	const char *own = read_with("callgrind_annotate", path);
	const char *inclusive = read_with("callgrind_annotate --inclusive=yes", path);

	assert_contains(own, "100 (100.0%)  PROGRAM TOTALS");
	assert_contains(own, "10 (10.00%)  " SHOP_SOURCE ":Cart#total");
	assert_matches(own, "35 \\(35.00%\\) +count.zero");
	assert_contains(inclusive, "80 (80.00%)  " SHOP_SOURCE ":Cart#total");
	assert_contains(inclusive, "35 (35.00%)  " SHOP_SOURCE ":Cart#tax");
}
END_TEST

START_TEST(awkward_names_stay_text_for_every_reader)
{
	int count = (int)g_strv_length((char **)awkward_names);
	g_autofree char *total =
		g_strdup_printf("\\b%d\\b.*(samples, 100%%|miss rate|PROGRAM TOTALS)", count);
	const char *folded = made_file(made_awkward_profile(), "a.folded");
	const char *stackprof = made_file(made_awkward_profile(), "a.stackprof.json");
	const char *nytprof = made_file(made_awkward_profile(), "nytprof.out");
	const char *pages = nytprof_pages(nytprof);

	assert_matches(read_with("stackprof-flamegraph.pl", folded), total);
	ck_assert_int_eq(sum_lines(read_with(WHOLESTACK " report", folded)), count);
	assert_matches(read_with("stackprof --text", stackprof), total);
	assert_contains(read_with("stackprof --method .", stackprof), "</script><!--<script>");
	assert_matches(read_with("callgrind_annotate --threshold=100",
				 made_file(made_awkward_profile(), "callgrind.out")),
		       total);
	ck_assert_int_eq(sum_lines(read_with("nytprofcalls", nytprof)), count);
	assert_contains(pages, "img src=x");
	ck_assert_ptr_null(strstr(pages, "<img src=x"));
}
END_TEST

START_TEST(a_profile_of_nothing_is_a_valid_file)
{
	const char *stackprof = scratch_path("a.stackprof.json"),
		   *nytprof = scratch_path("nytprof.out");
	const char *callgrind = scratch_path("callgrind.out");

	run_ok(WHOLESTACK " report /dev/null -o %s -o %s -o %s", stackprof, nytprof, callgrind);
	assert_contains(read_with("stackprof --text", stackprof), "Samples: 0 ");
	assert_contains(run_ok("callgrind_annotate %s", callgrind).out, "PROGRAM TOTALS");
	assert_contains(nytprof_pages(nytprof), "wholestack folded");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, flamegraph_pl_shows_the_totals);
	tcase_add_test(tests, stackprof_shows_the_totals);
	tcase_add_test(tests, nytprof_shows_the_totals);
	tcase_add_test(tests, nytprof_and_callgrind_show_true_call_counts);
	tcase_add_test(tests, callgrind_annotate_shows_the_totals);
	tcase_add_test(tests, awkward_names_stay_text_for_every_reader);
	tcase_add_test(tests, a_profile_of_nothing_is_a_valid_file);
}
