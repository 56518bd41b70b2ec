/* The page in its window: the address, the keyboard, a narrow screen, and names that are markup. */
#include "support/page/page.h"

/* All that a reader sees, but for the graph's pixels. */
static const char *view(void)
{
	return page_lines("#summary, #matched, #filters, #scope, #rows tr, #details, "
			  "[aria-pressed=true], [aria-sort]");
}

static void go(int steps)
{
	browser_eval("new Promise(done => { addEventListener('popstate', () => done(), "
		     "{ once: true }); history.go(%d) })",
		     steps);
}

START_TEST(reloading_going_back_and_the_address_give_the_same_view)
{
	page_open_shop("alloc");

	const char *first = view();

	page_choose("value", "Value: b");
	page_choose("process", "shop");
	browser_click("#tab-functions", "");
	page_click_frame(0.6, 4);

	const char *zoomed = view();

	browser_click("#legend button", "mark");
	browser_type("i/sort");
	browser_click("th button", "Total");

	const char *last = view(), *address = browser_eval("location.href");
	const char *tip = page_tip(0.5, 1);

	assert_contains(last, "Zoom qsort");
	assert_contains(tip, "qsort · 60 kB");
	browser_reload();
	ck_assert_str_eq(view(), last);
	ck_assert_str_eq(browser_eval("search.value"), "sort");
	/* The query is one step. */
	go(-4);
	ck_assert_str_eq(view(), zoomed);
	go(-4);
	ck_assert_str_eq(view(), first);
	go(8);
	ck_assert_str_eq(view(), last);
	browser_open("about:blank");
	browser_open(address);
	ck_assert_str_eq(view(), last);
	ck_assert_str_eq(page_tip(0.5, 1), tip);
}
END_TEST

START_TEST(an_address_fits_a_new_recording_of_the_program)
{
	const struct sketch before[] = { { 1, "main;parse", 1 }, { 0 } };
	const struct sketch after[] = { { 1, "main;added", 1 }, { 1, "main;parse", 3 }, { 0 } };

	browser_open(page_of(sketched_profile(before), ""));
	page_click_frame(0.5, 3);

	g_autofree char *address = g_strconcat(page_of(sketched_profile(after), ""),
					       browser_eval("location.hash"), NULL);

	browser_open(address);
	assert_contains(browser_text("#status"), "parse · 3 samples");
}
END_TEST

static void assert_no_markup(void)
{
	ck_assert_str_eq(browser_eval("document.querySelectorAll('script, img').length"), "4");
	assert_matches(browser_eval("document.querySelector('meta[http-equiv]').content"),
		       "^default-src 'none'; script-src 'sha256-[^' ]+';");
}

START_TEST(names_stay_text_in_the_page_and_in_its_address)
{
	browser_open(page_of(made_awkward_profile(), ""));
	for (const char *const *name = awkward_names; *name; name++) {
		g_autofree char *valid = g_utf8_make_valid(*name, -1);
		g_autofree char *shown = printable(valid);

		assert_contains(browser_eval("rows.textContent"), shown);
		assert_contains(browser_eval("process.textContent"), shown);
	}
	for (const char *const *name = (const char *[]){ "</script><!--<script>",
							 "<img src=x onerror=alert(1)>", NULL };
	     *name; name++) {
		browser_press("Escape");
		browser_press("Escape");
		page_search(*name);
		browser_press("Enter");
		browser_eval("graph.focus()");
		browser_press("Enter");
		ck_assert_ptr_null(strpbrk(browser_eval("location.hash"), "<> "));
		browser_reload();
		ck_assert_str_eq(browser_eval("search.value"), *name);
		assert_contains(browser_text("#filters"), *name);
		assert_contains(browser_text("#details"), *name);
		assert_contains(page_tip(0.5, 1), *name);
		assert_no_markup();
	}
}
END_TEST

START_TEST(nonsense_in_the_address_is_dropped)
{
	static const char *const values[] = {
		"<img src=x onerror=alert(1)>", "__proto__", "%", "", "-1-1e99", "*.."
	};
	const char *url = page_of(made_shop_profile("cpu"), "");

	browser_open(url);

	const char *first = view();

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		g_autoptr(GString) address = g_string_new(url);

		g_string_append(address,
				"#value=@&process=@&threads=@&state=@&span=@&frames=@"
				"&graph=@&function=@&table=@&sort=@&theme=@&zoom=@&leaves=@");
		g_string_replace(address, "@", values[i], 0);
		browser_open("about:blank");
		browser_open(address->str);
		ck_assert_str_eq(view(), first);
		assert_no_markup();
	}
}
END_TEST

/* The element that has the focus, which must show that it has. */
static const char *focused(void)
{
	ck_assert_str_eq(browser_eval("(one => one != document.body && one.getClientRects().length "
				      "> 0 && getComputedStyle(one).outlineStyle)"
				      "(document.activeElement)"),
			 "solid");
	return browser_eval("document.activeElement.id || document.activeElement.innerText");
}

static void tab_to(const char *text)
{
	browser_press("Tab");
	for (int left = 60; !strstr(focused(), text); left--) {
		ck_assert_msg(left, "Tab does not reach %s", text);
		browser_press("Tab");
	}
}

START_TEST(the_keyboard_alone_will_do_and_its_focus_stays)
{
	page_open_shop("cpu");
	tab_to("kernel");
	browser_press("Enter");
	browser_press("t");
	ck_assert_str_eq(focused(), "kernel");
	assert_lacks(page_rows(), "page_fault");

	tab_to("graph");
	browser_press("ArrowDown");
	browser_press("ArrowRight");
	assert_contains(browser_text("#status"), "index · 20 samples");
	browser_press("Enter");
	browser_press("ArrowDown");
	assert_contains(browser_text("#status"), "[truncated] · 20 samples");
	/* A filter's button goes when it is used, and leaves the focus to the graph. */
	while (!strstr(focused(), "Zoom"))
		browser_press("Shift+Tab");
	browser_press("Enter");
	ck_assert_str_eq(focused(), "graph");

	tab_to("Total");
	browser_press("Enter");
	ck_assert_str_eq(focused(), "Total");
	tab_to("80.0%");
	browser_press("ArrowDown");
	browser_press("ArrowDown");

	const char *row = focused();

	browser_press("Enter");
	ck_assert_str_eq(focused(), row);
	assert_contains(row, browser_text("#details h2"));
	browser_press("i");
	ck_assert_str_eq(focused(), row);
	browser_press("f");
	ck_assert_str_eq(focused(), "graph");

	browser_press("?");
	assert_contains(browser_text("dialog[open]"), "Backspace");
	browser_press("Escape");
	ck_assert_str_eq(focused(), "graph");
}
END_TEST

START_TEST(a_narrow_window_holds_every_part)
{
	page_open_shop("alloc");
	browser_resize(420, 800);
	page_click_frame(0.55, 4);
	assert_contains(browser_text("#status"), "qsort · 35 objects");
	page_search("cart");
	for (int tab = 0; tab < 3; tab++) {
		browser_click("#tabs button",
			      (const char *[]){ "Functions", "Hot", "Threads" }[tab]);
		ck_assert_str_eq(
			browser_eval("[...document.querySelectorAll('body *')].filter(one => "
				     "one.getBoundingClientRect().right > "
				     "document.documentElement.clientWidth + 0.5).length"),
			"0");
		ck_assert_str_eq(
			browser_eval("rows.querySelector('.name').clientWidth > 150 && "
				     "canvas.clientWidth > 360 && graph.clientHeight > 300"),
			"true");
	}
}
END_TEST

START_TEST(the_theme_follows_the_system_until_it_is_chosen)
{
	page_open_shop("cpu");

	const char *light = page_colour(0.5, 3);

	browser_prefer("dark");
	browser_wait("document.documentElement.matches('.dark')");
	ck_assert_str_ne(page_colour(0.5, 3), light);
	browser_click("#theme", "");
	browser_reload();
	ck_assert_str_eq(page_colour(0.5, 3), light);
}
END_TEST

START_TEST(an_empty_and_a_large_profile_open)
{
	g_autoptr(Profile) large = made_large_profile(20000);
	const char *total = browser_eval("(%ld).toLocaleString('en')", large->totals[0]);

	browser_open(page_of(profile_new("cpu", large->value_types, 1), ""));
	browser_press("ArrowDown");
	browser_press("Enter");
	browser_type("isnc/x");
	assert_contains(browser_text("#empty"), "Nothing was sampled");
	browser_open(page_of(g_steal_pointer(&large), ""));
	assert_contains(browser_text("#summary"), total);
	/* With so many stacks, the details come after the graph. */
	page_click_frame(0.1, 2);
	browser_wait("details.textContent.includes('Shop::Layer1#')");
	assert_contains(browser_text("#details h2"), "Shop::Layer0#");
}
END_TEST

void add_tests(TCase *tests)
{
	browser_share(tests);
	tcase_add_test(tests, reloading_going_back_and_the_address_give_the_same_view);
	tcase_add_test(tests, an_address_fits_a_new_recording_of_the_program);
	tcase_add_test(tests, names_stay_text_in_the_page_and_in_its_address);
	tcase_add_test(tests, nonsense_in_the_address_is_dropped);
	tcase_add_test(tests, the_keyboard_alone_will_do_and_its_focus_stays);
	tcase_add_test(tests, a_narrow_window_holds_every_part);
	tcase_add_test(tests, the_theme_follows_the_system_until_it_is_chosen);
	tcase_add_test(tests, an_empty_and_a_large_profile_open);
}
