/* How soon the page of 100,000 stacks is drawn, and how soon it answers. */
#include "support/page/page.h"

#include "profile/timeline.h"
#include "support/bench.h"

enum {
	STACKS = 100000,
	OPENINGS = 7,
	MOST_TIMINGS = 64,
	MAX_OPENING_MS = 500,
	MAX_ANSWER_MS = 100,
};

/* A promise of the time from `since` until the next frame has been drawn. */
#define UNTIL_PAINTED(since)                                                                       \
	"new Promise(done => requestAnimationFrame(() => setTimeout(() => "                        \
	"done(performance.now() - " since "))))"

/* The time that a reader waits, and the main thread's CPU time, which a busy machine moves less. */
struct timings {
	double waited[MOST_TIMINGS], busy[MOST_TIMINGS];
	size_t count;
};

static void add_timing(struct timings *timings, const char *promise, double busy_before)
{
	ck_assert_uint_lt(timings->count, MOST_TIMINGS);
	timings->waited[timings->count] = g_ascii_strtod(browser_eval("%s", promise), NULL);
	timings->busy[timings->count++] = browser_busy_ms() - busy_before;
}

/* Gives the median wait. */
static double print_timings(const char *name, struct timings *timings)
{
	double median = print_figure(name, timings->waited, timings->count, "ms");

	print_figure("  on the main thread's CPU", timings->busy, timings->count, "ms");
	return median;
}

static void time_opening(const char *url, struct timings *timings)
{
	browser_open("about:blank");
	browser_open(url);
	add_timing(timings, UNTIL_PAINTED("0"), 0);
	assert_contains(browser_text("#rows"), "Shop::Layer");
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
static void time_answer(const struct action *action, struct timings *timings)
{
	static const char listen[] =
		"void (window.answer = new Promise(heard => addEventListener('%s', event => "
		"heard(" UNTIL_PAINTED("event.timeStamp") "), { capture: true, once: true })))";

	browser_settle();
	browser_eval(listen, action->event);

	double busy_before = browser_busy_ms();

	action->act();
	add_timing(timings, "answer", busy_before);
	ck_assert_str_ne(browser_eval("location.hash"), "");
}

/* Each action is the first of a page that has just opened, when little of its code is warm. */
static bool measure(const char *url, const struct action *actions, size_t count, double *opening)
{
	struct timings openings = { 0 };
	bool is_quick = true;

	for (size_t i = 0; i < count; i++) {
		struct timings answers = { 0 };

		for (int turn = 0; turn < OPENINGS; turn++) {
			time_opening(url, &openings);
			time_answer(&actions[i], &answers);
		}
		is_quick &= print_timings(actions[i].name, &answers) < MAX_ANSWER_MS ||
			    !actions[i].is_limited;
	}
	*opening = print_timings("Opening", &openings);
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
