/* The html format, used in headless Chromium as a person would use it. */
#include "support/browser.h"
#include "support/made_profile.h"

enum {
	ROW_PIXELS = 20
};

static void open_page(const char *path)
{
	g_autofree char *url = g_filename_to_uri(path, NULL, NULL);

	browser_open(url);
}

static void click_frame(double across, int depth)
{
	browser_click("#canvas", across, depth * ROW_PIXELS + ROW_PIXELS / 2);
}

static const char *colour_of_frame(double across, int depth)
{
	return browser_eval(
		"canvas.getContext('2d').getImageData(canvas.width * %f, %d, 1, 1).data.join()",
		across, depth * ROW_PIXELS + 2);
}

/* A closed menu picks the entry that starts with what is typed. */
static void choose(const char *id, const char *start)
{
	browser_eval("document.getElementById('%s').focus()", id);
	browser_type(start);
}

static void check_zoom(void)
{
	click_frame(0.1, 4);
	assert_contains(browser_text("#status"), "Cart#tax · 35 samples (350 ms), 35.0% of all");
	assert_contains(browser_text("#tip"), "ruby, shop.rb");
	/* The frame now fills the width, and its callee 20 parts of 35. */
	click_frame(0.55, 5);
	assert_contains(browser_text("#status"), "Cart#tax · 20 samples");
	browser_click("#reset", 0.5, 5);
	click_frame(0.55, 4);
	assert_contains(browser_text("#status"), "qsort · 35 samples");
	browser_press("Escape");
}

static void check_search(void)
{
	const char *plain = colour_of_frame(0.55, 4);

	browser_type("/TAX");
	assert_contains(browser_text("#matched"), "0.0% matched");
	browser_press("Escape");
	browser_type("/tax|fault");
	assert_contains(browser_text("#matched"), "40.0% matched, 40 samples");
	ck_assert_str_eq(browser_eval("rows.children.length"), "2");
	ck_assert_str_ne(colour_of_frame(0.55, 4), plain);
	browser_press("Escape");
	browser_type("/get_[j");
	assert_contains(browser_text("#matched"), "20.0% matched");
	browser_press("Escape");
	ck_assert_str_eq(colour_of_frame(0.55, 4), plain);
}

static void check_keys(void)
{
	browser_press("ArrowDown");
	browser_press("ArrowRight");
	assert_contains(browser_text("#status"), "index · 20 samples");
	browser_press("Enter");
	browser_press("ArrowDown");
	assert_contains(browser_text("#status"),
			"[truncated] · 20 samples (200 ms), 20.0% of all, 100.0% of the zoom");
	browser_press("i");
	click_frame(0.5, 1);
	assert_contains(browser_text("#status"), "qsort · 30 samples");
	click_frame(0.5, 2);
	assert_contains(browser_text("#status"), "Cart#total · 30 samples");
	browser_press("i");

	const char *before = colour_of_frame(0.5, 1);

	browser_press("t");
	ck_assert_str_ne(colour_of_frame(0.5, 1), before);
}

static void check_table_and_filters(void)
{
	assert_contains(browser_text("#rows tr"), "Cart#tax");
	browser_click("th:nth-child(2) button", 0.5, 5);
	assert_contains(browser_text("#rows tr"), "80.0%");
	browser_click("#rows tr", 0.5, 5);
	assert_contains(browser_text("#matched"), "80.0% matched");
	browser_press("Escape");
	choose("process", "shop");
	assert_contains(browser_text("#summary"), "cpu · 80 samples");
	choose("thread", "worker");
	assert_contains(browser_text("#summary"), "cpu · 35 samples");
	ck_assert_ptr_null(strstr(browser_text("#rows"), "qsort"));
}

START_TEST(the_page_zooms_searches_sorts_and_filters)
{
	open_page(made_file(made_shop_profile("cpu"), "shop.html"));
	assert_contains(browser_text("#summary"), "cpu · 100 samples · 2.0 s");
	ck_assert_str_ne(colour_of_frame(0.1, 4), colour_of_frame(0.55, 4));
	check_zoom();
	check_search();
	check_keys();
	check_table_and_filters();

	open_page(scratch_path("shop.html"));
	/* The legend's entries are jit, kernel, mark, native, process and ruby. */
	browser_click("#legend :nth-child(4)", 0.5, 5);
	ck_assert_ptr_null(strstr(browser_text("#rows"), "qsort"));
	assert_contains(browser_text("#rows tr"), "Cart#total");
	browser_close();
}
END_TEST

START_TEST(names_stay_text_and_any_size_opens)
{
	g_autoptr(Profile) large = made_large_profile(100000);
	g_autoptr(View) view = view_new(large, &(struct view_options){ 0 });

	open_page(made_file(made_awkward_profile(), "awkward.html"));
	for (const char *const *name = awkward_names; *name; name++) {
		g_autofree char *shown = printable(*name);

		assert_contains(browser_eval("rows.textContent"), shown);
		assert_contains(browser_eval("process.textContent"), shown);
	}
	ck_assert_str_eq(browser_eval("document.querySelectorAll('script, img').length"), "2");

	open_page(made_file(profile_new("cpu", large->value_types, 1), "empty.html"));
	browser_press("ArrowDown");
	assert_contains(browser_text("#summary"), "0 samples");

	open_page(made_file(g_steal_pointer(&large), "large.html"));
	assert_contains(browser_text("#summary"),
			browser_eval("(%ld).toLocaleString('en')", view->total));
	browser_close();
}
END_TEST

START_TEST(a_diff_is_red_blue_and_grey)
{
	write_file(scratch_path("before"), "up 4000\ndown 3000\nsame 1000\nsteady 1000\n");
	write_file(scratch_path("after"), "up 6000\ndown 2000\nsame 1010\nsteady 990\n");
	run_ok(WHOLESTACK " diff %s %s -o %s", scratch_path("before"), scratch_path("after"),
	       scratch_path("diff.html"));
	open_page(scratch_path("diff.html"));
	ck_assert_str_eq(
		browser_eval(
			"[[%s], [%s], [%s]].map(([r, g, b]) => Math.round((r - b) / 200)).join()",
			colour_of_frame(0.3, 1), colour_of_frame(0.7, 1), colour_of_frame(0.85, 1)),
		"1,-1,0");
	assert_contains(browser_eval("rows.firstChild.textContent"), "+50.0%grew");
	assert_contains(browser_eval("rows.lastChild.textContent"), "noise");
	choose("side", "Widths: b");
	click_frame(0.5, 1);
	assert_contains(browser_text("#status"), "3,000 before, 2,000 after");
	browser_close();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_page_zooms_searches_sorts_and_filters);
	tcase_add_test(tests, names_stay_text_and_any_size_opens);
	tcase_add_test(tests, a_diff_is_red_blue_and_grey);
}
