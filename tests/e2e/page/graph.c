/*
 * The page's graph, and the tables that follow it. The shop's levels are: all; shop and index;
 * <main>; Cart#total; then Cart#tax and qsort, with 35 samples each.
 */
#include "support/page/page.h"

static const char *filters(void)
{
	return page_lines("#filters button");
}

START_TEST(a_zoom_narrows_the_graph_and_the_table)
{
	page_open_shop("cpu");
	assert_contains(page_rows(), "10 10.0% 80 80.0% Cart#total shop.rb\n");
	page_click_frame(0.55, 4);
	ck_assert_str_eq(browser_text("#status"),
			 "qsort · 35 samples (350 ms), 35.0% of all · native, libc.so.6");
	assert_contains(page_tip(0.1, 5), "page_fault_[k] · 5 samples (50 ms), 5.0% of all, "
					  "14.3% of the zoom");
	assert_matches(page_rows(),
		       "\\A30 85.7% 35 100.0% qsort libc.so.6\n5 14.3% 5 14.3% page_f");
	assert_contains(page_rows(), "0 0.0% 35 100.0% Cart#total shop.rb\n");
	assert_lacks(page_rows(), "Cart#tax");
	assert_contains(browser_text("#scope"), "In the zoom: 35 samples");

	page_click_frame(0.5, 3);
	assert_contains(page_rows(), "Cart#tax");
	page_click_frame(0.5, 0);
	assert_contains(page_rows(), "Index.get");
}
END_TEST

START_TEST(the_zoom_outlasts_inverting_and_hiding)
{
	page_open_shop("cpu");
	page_click_frame(0.55, 4);
	browser_click("#inverted", "");
	ck_assert_str_eq(filters(), "Zoom qsort ×\n");
	assert_contains(page_tip(0.5, 1), "qsort · 30 samples");
	assert_contains(page_tip(0.95, 1), "page_fault_[k] · 5 samples");

	/* Even the kind of the frame that is zoomed to. */
	browser_click("#legend button", "native");
	assert_contains(page_tip(0.5, 1), "Cart#total · 30 samples");
	browser_click("#down", "");
	assert_contains(page_tip(0.99, 3), "Cart#total · 35 samples");
	browser_click("#legend button", "native");
	assert_contains(page_tip(0.99, 4), "qsort · 35 samples");

	browser_click("#inverted", "");
	page_click_frame(0.95, 1);
	ck_assert_str_eq(filters(), "Zoom qsort ×\nInverted zoom page_fault_[k] ×\nReset\n");
	browser_click("#filters button", "Reset");
	assert_contains(page_tip(0.5, 0), "all · 100 samples");
}
END_TEST

/* A fifth is in a stripped interpreter below `heavy`, and three tenths in 3,000 small leaves. */
static struct profile *profile_with_many_leaves(void)
{
	struct profile *profile =
		sketched_profile((struct sketch[]){ { 1, "main;heavy@a.rb:1", 5000 }, { 0 } });
	const struct frame nameless = { FRAME_NATIVE, FRAME_INTERPRETER, "libruby.so+0x1a0",
					"libruby.so" };
	uint32_t ids[] = { 0, 1, profile_add_frame(profile, &nameless) };

	profile_add_sample(profile, 0, profile_add_stack(profile, ids, 3), &(int64_t){ 2000 });
	for (int i = 0; i < 3000; i++) {
		g_autofree char *name = g_strdup_printf("leaf%d", i);

		ids[1] = profile_add_frame(profile, &(struct frame){ FRAME_NATIVE, .name = name });
		profile_add_sample(profile, 0, profile_add_stack(profile, ids, 2), &(int64_t){ 1 });
	}
	return profile;
}

START_TEST(the_inverted_graph_is_full_and_agrees_with_the_table)
{
	browser_open(page_of(profile_with_many_leaves(), ""));
	browser_press("i");
	assert_contains(page_tip(0.3, 1), "heavy · 7,000 samples (70 s), 70.0% of all");
	assert_matches(page_rows(), "\\A7,000 70.0% 7,000 70.0% heavy");
	assert_contains(page_tip(0.85, 1), "3,000 narrow frames · 3,000 samples (30 s), 30.0%");
	for (int level = 1; level <= 3; level++)
		ck_assert_str_ne(page_colour(0.995, level), "0,0,0,0");
	ck_assert_str_eq(page_colour(0.995, 4), "0,0,0,0");

	browser_click("#legend button", "stripped");
	assert_contains(page_tip(0.3, 1), "heavy · 5,000 samples");
	assert_matches(page_rows(),
		       "\\A5,000 50.0% 7,000 70.0% heavy a.rb\n2,000 20.0% .* libruby");
}
END_TEST

START_TEST(the_table_sorts_and_shows_more)
{
	browser_open(page_of(profile_with_many_leaves(), ""));
	browser_click("th button", "Total");
	assert_matches(page_rows(), "\\A0 0.0% 10,000 100.0% app\n");
	browser_click("th button", "Function");
	assert_matches(page_rows(), "\\A.* app\n.* heavy a.rb\n.* leaf0\n");
	browser_click("th button", "Function");
	assert_matches(page_rows(), "\\A.* main\n.* leaf999\n");
	ck_assert_str_eq(browser_eval("rows.children.length"), "30");
	browser_click("#more", "2,973");
	ck_assert_str_eq(browser_eval("rows.children.length"), "530");
}
END_TEST

START_TEST(methods_of_one_name_in_two_files_are_two_frames)
{
	static const struct sketch sketches[] = {
		{ 1, "render@a.rb:1;Array#each@@a.rb:1", 40 },
		{ 1, "render@a.rb:2", 20 },
		{ 1, "render@b.rb:1;Array#each@@b.rb:1", 40 },
		{ 0 },
	};

	browser_open(page_of(sketched_profile(sketches), ""));
	assert_matches(page_tip(0.3, 2), "^render · 60 samples.* a.rb$");
	assert_matches(page_tip(0.8, 2), "^render · 40 samples.* b.rb$");
	/* A built-in method is one, whichever file calls it. */
	assert_matches(page_rows(), "\\A80 80.0% 80 80.0% Array#each\n");
	assert_contains(page_rows(), "60 60.0% render a.rb\n");
	assert_contains(page_rows(), "40 40.0% render b.rb\n");
}
END_TEST

START_TEST(lines_are_frames_on_request_and_name_their_file_once)
{
	browser_open(page_of(made_shop_profile("cpu"), "--lines"));
	ck_assert_str_eq(page_tip(0.1, 3),
			 "Cart#total (shop.rb:7) · 45 samples (450 ms), 45.0% of all · ruby");
	assert_contains(page_rows(), "% Cart#total (shop.rb:6)\n");
	assert_contains(page_rows(), "% <main> (shop.rb:15)\n");
	assert_contains(page_rows(), "% swap (sort.c:4)_[i]\n");
	browser_click("#lines", "");
	assert_contains(page_tip(0.1, 3), "Cart#total · 80 samples");
	assert_contains(page_rows(), "% <main> (shop.rb)\n");
}
END_TEST

START_TEST(a_selected_function_shows_its_lines_callers_and_callees)
{
	page_open_shop("cpu");
	browser_click("#rows tr", "Cart#total");
	assert_contains(browser_text("#details"), SHOP_SOURCE);
	assert_contains(browser_text("#details"), "Total 80 samples (800 ms), 80.0% · Self 10 s");
	ck_assert_str_eq(page_lines(".lines button"), "45 56.3% shop.rb:7\n35 43.8% shop.rb:6\n");
	ck_assert_str_eq(page_lines(".callers button"), "80 100.0% <main> shop.rb:15\n");
	ck_assert_str_eq(page_lines(".callees button"),
			 "35 43.8% Cart#tax shop.rb\n35 43.8% qsort libc.so.6\n");

	/* A recursive call counts once for each stack. */
	browser_click(".callees button", "Cart#tax");
	ck_assert_str_eq(page_lines(".callers button"),
			 "35 100.0% Cart#total shop.rb:7\n20 57.1% Cart#tax shop.rb:11\n");
}
END_TEST

START_TEST(a_sandwich_has_callers_above_and_callees_below)
{
	static const struct sketch sketches[] = {
		{ 1, "read;parse;scan", 30 },
		{ 1, "write;parse;scan", 10 },
		{ 1, "write;parse;copy", 10 },
		{ 1, "write;flush", 50 },
		{ 0 },
	};

	browser_open(page_of(sketched_profile(sketches), ""));
	browser_click("#rows tr", "parse");
	browser_click("#sandwich", "");
	assert_contains(page_tip(0.3, 1), "read · 30 samples");
	assert_contains(page_tip(0.8, 1), "write · 20 samples");
	assert_contains(page_tip(0.99, 2), "parse · 50 samples");
	assert_contains(page_tip(0.7, 3), "scan · 40 samples");
	assert_contains(page_tip(0.9, 3), "copy · 10 samples");
	page_click_frame(0.8, 1);
	assert_contains(page_tip(0.99, 1), "write · 70 samples");
	assert_contains(page_tip(0.1, 2), "flush · 50 samples");
}
END_TEST

START_TEST(own_code_takes_the_time_of_its_libraries)
{
	static const struct sketch sketches[] = {
		{ 1,
		  "main;show@/srv/shop/app/show.rb:5;find@/var/lib/gems/3.1.0/gems/db-1.0/db.rb:9",
		  60 },
		{ 1, "main;show@/srv/shop/app/show.rb:6;[gc]", 10 },
		{ 1, "main;reap@/var/lib/gems/3.1.0/gems/db-1.0/db.rb:20", 30 },
		{ 0 },
	};

	browser_open(page_of(sketched_profile(sketches), ""));
	browser_click("#own", "");
	ck_assert_str_eq(page_rows(), "60 60.0% 70 70.0% show show.rb\n"
				      "30 30.0% 30 30.0% [no own code]\n"
				      "10 10.0% 10 10.0% [gc]\n"
				      "0 0.0% 100 100.0% app\n");
	assert_contains(page_tip(0.3, 2), "show · 70 samples");
	browser_press("o");
	assert_matches(page_rows(), "\\A60 60.0% 60 60.0% find");
}
END_TEST

START_TEST(a_deep_graph_opens_where_it_forks)
{
	g_autoptr(GString) trunk = g_string_new("main");

	for (int i = 0; i < 60; i++)
		g_string_append_printf(trunk, ";layer%d", i);

	g_autofree char *read = g_strconcat(trunk->str, ";read", NULL);
	g_autofree char *write = g_strconcat(trunk->str, ";write", NULL);
	const struct sketch sketches[] = { { 1, read, 6 }, { 1, write, 4 }, { 0 } };

	browser_open(page_of(sketched_profile(sketches), ""));
	assert_contains(page_tip(0.9, 63), "write · 4 samples");
	assert_contains(browser_text("#status"), "past the 62 frames");
}
END_TEST

START_TEST(the_tooltip_stays_in_the_window_and_follows_a_zoom)
{
	g_autofree char *name = g_strnfill(300, 'w');
	g_autoptr(GString) stack = g_string_new("main");

	for (int i = 0; i < 40; i++)
		g_string_append_printf(stack, ";%s", name);
	browser_open(page_of(sketched_profile((struct sketch[]){
				     { 1, stack->str, 1 }, { 1, "idle", 3 }, { 0 } }),
			     ""));
	browser_press("f");

	int lowest = (int)g_ascii_strtod(browser_eval("graph.clientHeight / 20"), NULL) - 1;

	assert_contains(page_tip(0.99, lowest), name);
	ck_assert_str_eq(browser_eval("(box => box.left >= 0 && box.top >= 0 && box.right <= "
				      "innerWidth && box.bottom <= innerHeight)"
				      "(tip.getBoundingClientRect())"),
			 "true");

	/* The mouse stays where it is. */
	page_click_frame(0.9, 2);
	page_tip(0.1, 2);
	assert_contains(browser_text("#tip b"), "main");
	browser_press("Escape");
	assert_contains(browser_text("#tip b"), "idle");
}
END_TEST

START_TEST(a_name_a_stack_and_a_line_can_be_copied)
{
	page_open_shop("cpu");
	page_click_frame(0.55, 4);
	browser_click("#copy-name", "");
	ck_assert_str_eq(browser_clipboard(), "qsort");
	browser_click("#copy-stack", "");
	ck_assert_str_eq(browser_clipboard(),
			 "qsort (libc.so.6)\nCart#total (shop.rb)\n<main> (shop.rb)\nshop\n");
	page_tip(0.5, 3);
	browser_press("c");
	ck_assert_str_eq(browser_clipboard(), "Cart#total");
	browser_click("#rows tr", "Cart#total");
	browser_click(".lines button", "");
	ck_assert_str_eq(browser_clipboard(), SHOP_SOURCE ":6");
}
END_TEST

void add_tests(TCase *tests)
{
	browser_share(tests);
	tcase_add_test(tests, a_zoom_narrows_the_graph_and_the_table);
	tcase_add_test(tests, the_zoom_outlasts_inverting_and_hiding);
	tcase_add_test(tests, the_inverted_graph_is_full_and_agrees_with_the_table);
	tcase_add_test(tests, the_table_sorts_and_shows_more);
	tcase_add_test(tests, methods_of_one_name_in_two_files_are_two_frames);
	tcase_add_test(tests, lines_are_frames_on_request_and_name_their_file_once);
	tcase_add_test(tests, a_selected_function_shows_its_lines_callers_and_callees);
	tcase_add_test(tests, a_sandwich_has_callers_above_and_callees_below);
	tcase_add_test(tests, own_code_takes_the_time_of_its_libraries);
	tcase_add_test(tests, a_deep_graph_opens_where_it_forks);
	tcase_add_test(tests, the_tooltip_stays_in_the_window_and_follows_a_zoom);
	tcase_add_test(tests, a_name_a_stack_and_a_line_can_be_copied);
}
