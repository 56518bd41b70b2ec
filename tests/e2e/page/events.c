/* What the page makes of each kind of profile. */
#include "support/page/page.h"

#include "profile/timeline.h"
#include "support/recorded.h"

#define HAS_NUMBER "[\\d.,]+"

START_TEST(the_header_and_the_legend_say_only_what_is_so)
{
	struct profile *profile = made_shop_profile("cpu");
	const struct frame frames[] = {
		{ FRAME_LANGUAGE, FRAME_JIT, "Shop.run", "java", "Shop.java", "", 4, 3 },
		{ FRAME_NATIVE, FRAME_JIT | FRAME_INTERPRETER, "Shop$$Lambda.apply", "java" },
	};
	g_autoptr(Profile) java = profile_new("cpu", profile->value_types, 1);
	uint32_t ids[] = { profile_add_frame(java, &frames[0]),
			   profile_add_frame(java, &frames[1]) };

	browser_open(page_of(profile, "--focus total"));
	assert_matches(page_lines("#title, #summary"),
		       "\\Awholestack cpu\n80 samples \\(800 ms\\) · 80.0% of the recording · "
		       "recorded for 2.0 s · 2023-11-1\\d \\d\\d:\\d\\d:20 UTC[-+:\\d]*\n\\z");
	ck_assert_str_eq(page_lines("#states, #strip, #value"), "");

	profile_add_sample(java, profile_add_thread(java, &(struct thread){ 1, 1, "shop" }),
			   profile_add_stack(java, ids, 2), &(int64_t){ 1 });
	browser_open(page_of(g_steal_pointer(&java), ""));
	ck_assert_str_eq(page_lines("#legend button"), "java\nprocess\n");
}
END_TEST

START_TEST(the_findings_of_the_summary_are_at_the_top)
{
	static const struct sketch sketches[] = {
		{ 1, "main;build@/srv/shop/app/report.rb:5;[gc]", 600 },
		{ 1, "main;build@/srv/shop/app/report.rb:6", 400 },
		{ 0 },
	};

	browser_open(page_of(sketched_profile(sketches), ""));

	const char *finding = browser_text("#findings li");
	const char *summary = run_ok(WHOLESTACK " report -f summary %s | tr -s ' \\n' ' '",
				     scratch_path("profile.pb.gz"))
				      .out;

	assert_contains(finding, "60%");
	assert_contains(summary, finding);
	ck_assert_double_lt(browser_locate("#findings li", "", 0, 0).y,
			    browser_locate("#search", "", 0, 0).y);
}
END_TEST

START_TEST(a_menu_switches_between_the_values)
{
	browser_open(page_of(made_shop_profile("alloc"), "--value live_objects"));
	assert_contains(browser_text("#summary"), "20 live_objects");
	page_click_frame(0.55, 4);
	page_choose("value", "Value: b");
	assert_contains(browser_text("#summary"), "200 kB");
	assert_contains(browser_text("#status"), "qsort · 70 kB, 35.0% of all");
	assert_matches(page_rows(), "\\A70 kB 100.0% ");
}
END_TEST

START_TEST(processes_and_threads_can_be_picked)
{
	page_open_shop("cpu");
	page_choose("process", "shop");
	assert_contains(browser_text("#summary"), "80 samples");
	browser_click("#tab-threads", "");
	ck_assert_str_eq(page_rows(), "45 56.3% main (7)\n35 43.8% worker (8)\n");
	browser_click("#rows tr", "worker");
	assert_contains(browser_text("#summary"), "35 samples");
	browser_click("#tab-functions", "");
	assert_lacks(page_rows(), "qsort");
}
END_TEST

static struct profile *wall_profile(void)
{
	static const struct sketch sketches[] = {
		{ 11, "serve@a.rb:1", 1500000 },        { 11, "serve@a.rb:2;[gvl wait]", 2500000 },
		{ 12, "serve@a.rb:1", 500000 },         { 12, "serve@a.rb:3;[io]", 3500000 },
		{ 20, "reap@a.rb:9;[sleep]", 4000000 }, { 0 },
	};
	struct profile *profile = sketched_profile(sketches);

	profile->event = "wall";
	profile->period_ns = 0;
	profile->value_types[0] = (struct value_type){ "time", "microseconds" };
	return profile;
}

START_TEST(a_wall_page_gives_each_state_in_seconds_for_any_threads)
{
	browser_open(page_of(wall_profile(), ""));
	ck_assert_str_eq(page_lines("#states button"), "running 2.0 s 16.7%\nsleep 4.0 s 33.3%\n"
						       "io 3.5 s 29.2%\ngvl wait 2.5 s 20.8%\n");
	browser_click("#tab-threads", "");
	assert_matches(page_rows(), "\\A4.0 s 33.3% 1.5 s – – 2.5 s worker 11 .*\n"
				    "4.0 s 33.3% 500 ms – 3.5 s – worker 12 ");
	browser_click("#rows tr", "worker 11");
	browser_click("#rows tr", "worker 20");
	ck_assert_str_eq(page_lines("#states button"),
			 "running 1.5 s 18.8%\nsleep 4.0 s 50.0%\ngvl wait 2.5 s 31.3%\n");

	browser_click("#thread-search", "");
	browser_type("worker 1");
	ck_assert_str_eq(page_lines("#filters button"), "Only 2 threads ×\n");
	browser_click("#threads", "");
	assert_contains(page_tip(0.25, 2), "worker 11 (11) · 4.0 s");
	assert_contains(page_tip(0.75, 2), "worker 12 (12) · 4.0 s");
	browser_click("#states button", "running");
	assert_contains(page_tip(0.5, 2), "worker 11 (11) · 1.5 s, 75.0% of all");
}
END_TEST

START_TEST(a_recorded_wall_page_agrees_with_the_folded_stacks)
{
	struct recorded recorded =
		record("-e wall --timeline -- %s -e 'sleep 0.3; 3_000_000.times { }'", TEST_RUBY);
	g_autofree char *share =
		g_strdup_printf(" %.1f%%", 100 * folded_share(recorded.folded, "\\[sleep\\]$"));

	browser_open(page_from("report %s", recorded.saved));
	assert_matches(page_lines("#states button"), "^running " HAS_NUMBER " m?s ");
	assert_contains(page_lines("#states [data-key=sleep]"), share);
	assert_matches(page_rows(), "-e:1 <main>.*\\[sleep\\]");
	ck_assert_str_ne(page_lines("#strip"), "");
}
END_TEST

START_TEST(an_alloc_page_opens_on_the_allocating_lines)
{
	write_file(scratch_path("make.rb"), "class Cart; end\n"
					    "30_000.times do\n"
					    "  Cart.new\n"
					    "  Cart.new; Cart.new\n"
					    "end\n");
	browser_open(
		page_from("report %s",
			  record("-e alloc -- %s %s", TEST_RUBY, scratch_path("make.rb")).saved));
	assert_matches(page_rows(), "\\A.*% make.rb:4 block in <main>.* \\[new Cart\\] 100%\n"
				    ".*% make.rb:3 block in <main>.* \\[new Cart\\] 100%\n");
}
END_TEST

START_TEST(a_diff_starts_with_what_grew_most_and_gives_its_scale)
{
	write_file(scratch_path("before"), "same 4000\nsteady 3000\ncalm 2000\ndown 2000\n"
					   "small 100\nup 300\n");
	write_file(scratch_path("after"), "same 8010\nsteady 5990\ncalm 4000\ndown 1000\n"
					  "small 600\nup 2400\n");
	browser_open(page_from("diff %s %s", scratch_path("before"), scratch_path("after")));
	assert_contains(browser_text("#findings"), "The scale is 2.00");
	assert_matches(page_rows(), "\\A\\+300.0% grew 300 → 2,400 300 → 2,400 up\n"
				    "\\+200.0% grew .* small\n-75.0% shrank .* down\n.*noise");

	/* Red, blue and grey. */
	ck_assert_str_eq(
		browser_eval(
			"[[%s], [%s], [%s]].map(([r, g, b]) => Math.round((r - b) / 200)).join()",
			page_colour(0.87, 1), page_colour(0.95, 1), page_colour(0.2, 1)),
		"1,-1,0");
	page_choose("value", "Widths: b");
	assert_matches(page_tip(0.9, 1), "^down · 2,000 .* 2,000 before, 1,000 after · shrank");
}
END_TEST

/* Two seconds of samples: `parse` in the first, and `render` in the last half second. */
static struct profile *timed_profile(void)
{
	struct profile *profile = sketched_profile(
		(struct sketch[]){ { 1, "main;parse", 100 }, { 1, "main;render", 50 }, { 0 } });
	int64_t length = profile->period_ns;

	profile->start_ns = INT64_C(1700000000000000000);
	profile->duration_ns = 200 * length;
	for (int i = 0; i < 200; i++)
		if (i < 100 || i >= 150)
			profile_add_slice(profile, &(struct slice){ profile->start_ns + i * length,
								    length, 0, i >= 150 });
	return profile;
}

static void drag_strip(double from, double to)
{
	browser_drag(browser_locate("#activity", "", from, 9),
		     browser_locate("#activity", "", to, 9));
}

static const char *strip_is_painted_at(double across)
{
	return browser_eval("activity.getContext('2d').getImageData(activity.width * %f, "
			    "activity.height - 5, 1, 1).data[3] > 0",
			    across);
}

START_TEST(dragging_on_the_strip_picks_a_span)
{
	browser_open(page_of(timed_profile(), ""));
	ck_assert_str_eq(strip_is_painted_at(0.6), "false");
	drag_strip(0.402, 0.898);
	ck_assert_str_eq(page_lines("#filters button"), "Span 1.0 s from 800 ms ×\n");
	assert_matches(page_rows(), "\\A30 60.0% 30 60.0% render\n20 40.0% 20 40.0% parse\n");
	browser_reload();
	assert_contains(page_tip(0.3, 3), "render · 30 samples");
	drag_strip(0.7, 0.55);
	assert_contains(browser_text("#empty"), "Nothing is left");

	/* A click undoes the span, and keys make one. */
	drag_strip(0.3, 0.3);
	assert_contains(browser_text("#summary"), "150 samples");
	ck_assert_str_eq(strip_is_painted_at(0.2), "true");
	browser_press("ArrowRight");
	browser_press("ArrowRight");
	browser_press("Shift+ArrowRight");
	ck_assert_str_eq(page_lines("#filters button"), "Span 200 ms from 100 ms ×\n");
	assert_contains(browser_text("#summary"), "20 samples");
}
END_TEST

/* The agent's periods of a minute: the third is missing, and the fourth has four times as much. */
START_TEST(merged_periods_have_a_strip_for_each_value)
{
	for (int minute = 0; minute < 4; minute++) {
		for (int copy = 0; copy < (int[]){ 1, 1, 0, 4 }[minute]; copy++) {
			struct profile *profile = made_shop_profile("alloc");
			g_autofree char *name = g_strdup_printf("%d-%d.pb.gz", minute, copy);

			profile->duration_ns = INT64_C(60000000000);
			profile->start_ns += minute * profile->duration_ns;
			made_file(profile, name);
		}
	}
	browser_open(page_from("report %s/*.pb.gz", scratch_path("")));
	browser_point(browser_locate("#activity", "", 0.6, 9));
	assert_contains(browser_text("#tip"), "Not recorded");
	drag_strip(0.9, 0.8);
	assert_matches(page_lines("#filters button"), "^Span 60 s from \\d\\d:\\d\\d:20 ×$");
	assert_contains(browser_text("#summary"), "400 objects");
	page_choose("value", "Value: b");
	assert_contains(browser_text("#summary"), "800 kB");

	/* The same files as the runs of a diff have no times. */
	ck_assert_str_eq(browser_eval("activity.offsetHeight > 0"), "true");
	browser_open(page_from("diff --before %s/[01]-*.pb.gz --after %s/3-*.pb.gz",
			       scratch_path(""), scratch_path("")));
	ck_assert_str_eq(browser_eval("activity.offsetHeight > 0"), "false");
}
END_TEST

void add_tests(TCase *tests)
{
	browser_share(tests);
	tcase_add_test(tests, the_header_and_the_legend_say_only_what_is_so);
	tcase_add_test(tests, the_findings_of_the_summary_are_at_the_top);
	tcase_add_test(tests, a_menu_switches_between_the_values);
	tcase_add_test(tests, processes_and_threads_can_be_picked);
	tcase_add_test(tests, a_wall_page_gives_each_state_in_seconds_for_any_threads);
	tcase_add_test(tests, a_recorded_wall_page_agrees_with_the_folded_stacks);
	tcase_add_test(tests, an_alloc_page_opens_on_the_allocating_lines);
	tcase_add_test(tests, a_diff_starts_with_what_grew_most_and_gives_its_scale);
	tcase_add_test(tests, dragging_on_the_strip_picks_a_span);
	tcase_add_test(tests, merged_periods_have_a_strip_for_each_value);
}
