/* The page's search. */
#include "support/page/page.h"

#define SHOW "show@/srv/shop/app/controllers/issues.rb:5"
#define LIST "list@/srv/shop/app/views/issues/list.erb:3"
/* A compiled template has no first line. */
#define ROW "row@@/srv/shop/app/views/issues/row.erb:8"

static void open_issues(void)
{
	static const struct sketch sketches[] = {
		{ 1, SHOW ";" LIST ";[gc]", 700 },
		{ 1, SHOW ";" LIST ";escape", 2000 },
		{ 1, SHOW ";" ROW ";escape", 1000 },
		{ 1, SHOW ";query;[gvl wait]", 1300 },
		{ 1, SHOW ";query", 4997 },
		{ 1, SHOW ";log;quote;escape", 1 },
		{ 1, SHOW ";log", 2 },
		{ 0 },
	};

	browser_open(page_of(sketched_profile(sketches), ""));
}

START_TEST(a_query_is_plain_text)
{
	open_issues();
	assert_contains(page_search("[gc]"), "7.0% of all, 700 samples (7.0 s)");
	ck_assert_str_eq(page_rows(), "700 7.0% list.erb:3 list [gc] 100%\n");
	assert_contains(page_search("[gvl wait]"), "13.0% of all");
	assert_contains(page_search("[gc] | [gvl wait]"), "20.0% of all");
	ck_assert_str_eq(page_search("[sleep]"), "No match");
	ck_assert_str_eq(page_search("q.*y"), "No match");
	/* Case counts once there is a capital. */
	ck_assert_str_eq(page_search("Query"), "No match");
}
END_TEST

START_TEST(slashes_make_a_regular_expression)
{
	open_issues();
	assert_contains(page_search("/^q.*y$/"), "63.0% of all");
	ck_assert_str_eq(page_search("/(/"), "No match");
}
END_TEST

START_TEST(a_path_finds_the_frames_of_its_files)
{
	open_issues();
	browser_click("#tab-functions", "");
	assert_contains(page_search("app/views"), "2 frames · 37.0% of all");
	ck_assert_str_eq(page_rows(), "0 0.0% 2,700 27.0% list list.erb\n"
				      "0 0.0% 1,000 10.0% row row.erb\n");
	assert_contains(page_search("row.erb"), "10.0% of all");
	/* A word alone is not sought in the folders that every path has. */
	ck_assert_str_eq(page_search("srv"), "No match");
}
END_TEST

START_TEST(what_does_not_match_fades)
{
	open_issues();

	const char *query = page_colour(0.3, 3), *list = page_colour(0.8, 3);

	browser_type("/query");
	ck_assert_str_eq(page_colour(0.3, 3), query);
	ck_assert_str_ne(page_colour(0.8, 3), list);
	browser_press("Escape");
	ck_assert_str_eq(page_colour(0.8, 3), list);
}
END_TEST

START_TEST(next_and_previous_visit_every_match_with_a_count)
{
	open_issues();
	assert_contains(page_search("escape"), "3 frames · 30.0% of all");
	browser_press("Enter");
	assert_contains(browser_text("#matched"), "1 of 3 · 30.0% of all");
	assert_contains(browser_text("#status"), "escape · 2,000 samples");
	browser_click("#next", "");
	assert_contains(browser_text("#matched"), "2 of 3");
	assert_contains(browser_text("#status"), "escape · 1,000 samples");
	ck_assert_str_eq(page_lines("#filters button"), "");

	/* The last is too narrow to see, so the graph zooms, and the count stays. */
	browser_press("n");
	assert_contains(browser_text("#matched"), "3 of 3 · 30.0% of all");
	assert_contains(browser_text("#status"), "escape · 1 sample (10 ms)");
	ck_assert_str_eq(page_lines("#filters button"), "Zoom log ×\n");
	assert_contains(page_tip(0.2, 5), "escape · 1 sample");

	browser_press("n");
	assert_contains(browser_text("#matched"), "1 of 3");
	ck_assert_str_eq(page_lines("#filters button"), "");
	browser_click("#previous", "");
	browser_press("N");
	assert_contains(browser_text("#matched"), "2 of 3");
}
END_TEST

START_TEST(a_search_in_a_zoom_is_about_the_zoom)
{
	open_issues();
	page_click_frame(0.8, 3);
	assert_contains(page_search("escape"), "1 frame · 74.1% of the zoom, 2,000 samples");
}
END_TEST

void add_tests(TCase *tests)
{
	browser_share(tests);
	tcase_add_test(tests, a_query_is_plain_text);
	tcase_add_test(tests, slashes_make_a_regular_expression);
	tcase_add_test(tests, a_path_finds_the_frames_of_its_files);
	tcase_add_test(tests, what_does_not_match_fades);
	tcase_add_test(tests, next_and_previous_visit_every_match_with_a_count);
	tcase_add_test(tests, a_search_in_a_zoom_is_about_the_zoom);
}
