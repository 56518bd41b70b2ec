/* How soon the page of 100,000 stacks is drawn, and how soon it answers. */
#include "support/page/page.h"

#include "profile/timeline.h"
#include "support/bench.h"

enum {
	STACKS = 100000,
	OPENINGS = 9,
	MAX_OPENING_MS = 500,
	MAX_ANSWER_MS = 100,
};

#define AFTER_PAINT(then) "requestAnimationFrame(() => setTimeout(() => " then "))"

static double milliseconds_to_draw(const char *url)
{
	browser_open("about:blank");
	browser_open(url);
	return g_ascii_strtod(
		browser_eval("new Promise(done => " AFTER_PAINT("done(performance.now())") ")"),
		NULL);
}

/* Into a frame near the root, which leaves most of the stacks to add up again. */
static void zoom(void)
{
	page_click_frame(0.1, 2);
}

/* It matches every function. */
static void search_widely(void)
{
	page_search("s");
}

static void search_narrowly(void)
{
	page_search("Layer30#");
}

static void invert(void)
{
	browser_click("#inverted", "");
}

static void pick_span(void)
{
	browser_drag(browser_locate("#activity", "", 0.1, 9),
		     browser_locate("#activity", "", 0.9, 9));
}

struct action {
	const char *name, *event;
	void (*act)(void);
	bool is_limited;
};

/* From the input event to the frame that shows its result. */
static double milliseconds_to_answer(const struct action *action)
{
	const char *before = browser_eval("location.hash");

	browser_settle();
	browser_eval("void (window.answer = new Promise(done => addEventListener('%s', event => " AFTER_PAINT(
			     "done(performance.now() - event.timeStamp)") ", { capture: true, once: true })))",
		     action->event);
	action->act();

	double milliseconds = g_ascii_strtod(browser_eval("answer"), NULL);

	ck_assert_str_ne(browser_eval("location.hash"), before);
	return milliseconds;
}

/* Each action is the first of a page that has just opened, when none of its code is warm. */
static bool measure(const char *url, const struct action *actions, size_t count, double *opening)
{
	g_autofree double *openings = g_new(double, count * OPENINGS);
	bool is_quick = true;

	for (size_t i = 0; i < count; i++) {
		double answers[OPENINGS];

		for (int turn = 0; turn < OPENINGS; turn++) {
			openings[i * OPENINGS + turn] = milliseconds_to_draw(url);
			assert_contains(browser_text("#rows"), "Shop::Layer");
			answers[turn] = milliseconds_to_answer(&actions[i]);
		}

		double median = print_figure(actions[i].name, answers, OPENINGS, "ms");

		is_quick &= !actions[i].is_limited || median < MAX_ANSWER_MS;
	}
	*opening = print_figure("Opening", openings, count * OPENINGS, "ms");
	return is_quick;
}

START_TEST(the_page_of_100000_stacks_opens_and_answers_at_once)
{
	static const struct action actions[] = {
		{ "Zoom", "click", zoom, true },
		{ "Search that matches all", "input", search_widely, true },
		{ "Search that matches a layer", "input", search_narrowly, true },
		{ "Invert", "click", invert },
	};
	double opening;
	bool is_quick = measure(page_of(made_large_profile(STACKS), ""), actions,
				G_N_ELEMENTS(actions), &opening);

	ck_assert_msg(is_quick && opening < MAX_OPENING_MS, "a median is above its limit");
}
END_TEST

START_TEST(the_longest_timeline_adds_little)
{
	struct profile *profile = made_large_profile(STACKS);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int64_t length = profile->period_ns;
	double opening;

	profile->duration_ns = MAX_RECORDED_SLICES * length;
	for (int64_t i = 0; i < MAX_RECORDED_SLICES; i++) {
		const struct sample *sample =
			profile_sample(profile, g_rand_int_range(random, 0, STACKS));

		profile_add_slice(profile, &(struct slice){ profile->start_ns + i * length, length,
							    sample->thread, sample->stack });
	}

	const char *url = page_of(profile, "");

	printf("With 2,000,000 slices the page has %s",
	       run_ok("du -h --si --apparent-size %s | cut -f1", url + strlen("file://")).out);
	measure(url, &(struct action){ "Picking a span", "pointerup", pick_span }, 1, &opening);
	ck_assert_double_lt(opening, 2 * MAX_OPENING_MS);
}
END_TEST

void add_tests(TCase *tests)
{
	browser_share(tests);
	tcase_add_test(tests, the_page_of_100000_stacks_opens_and_answers_at_once);
	tcase_add_test(tests, the_longest_timeline_adds_little);
}
