/* The page in a second browser. */
#include "support/page/firefox.h"

#include "support/page/page.h"

#define TEXT(selector) firefox_eval("document.querySelector('" selector "').textContent")

START_TEST(firefox_draws_searches_and_goes_back)
{
	firefox_start();
	firefox_open(page_of(made_shop_profile("cpu"), ""));
	assert_contains(TEXT("#summary"), "100 samples (1.0 s)");
	assert_contains(TEXT("#rows tr"), "Cart#tax");
	/* The root's frame is opaque. */
	ck_assert_str_eq(firefox_eval("document.querySelector('#canvas').getContext('2d')"
				      ".getImageData(200, 3, 1, 1).data[3]"),
			 "255");
	firefox_type("/qsort");
	assert_contains(TEXT("#matched"), "35.0% of all");
	firefox_click("#next");
	assert_contains(TEXT("#status"), "qsort · 35 samples");
	firefox_click("#rows td");
	assert_contains(TEXT("#details .callers"), "Cart#total");
	firefox_click("#inverted");
	assert_contains(firefox_eval("location.hash"), "graph=inverted");
	firefox_back();
	ck_assert_str_eq(firefox_eval("document.querySelector('#inverted').ariaPressed"), "false");
	firefox_finish();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, firefox_draws_searches_and_goes_back);
}
