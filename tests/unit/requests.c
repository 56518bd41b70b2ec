/* From the kernel's news to the labels of samples, and what the views make of those. */
#include "analysis/estimate.h"
#include "format/format.h"
#include "format/read.h"
#include "profile/labels.h"
#include "profile/merge.h"
#include "profile/timeline.h"
#include "request/endpoints.h"
#include "request/tracker.h"
#include "support/spelled_profile.h"
#include "support/suite.h"

enum {
	MS = 1000000,
	PID = 10,
};

static const struct {
	const char *path, *masked;
} paths[] = {
	{ "/issues/42/edit", "/issues/:id/edit" },
	{ "/u/abcdefab-abcd-abcd-abcd-abcdefabcdef", "/u/:id" },
	{ "/to/a@b/a%40b", "/to/:id/:id" },
	{ "/api/v2/oauth2x/abcdefg1", "/api/v2/oauth2x/:id" },
	{ "/abcdefghijklmnopqrstuvwxyzabcdef/abcdefghijklmnopqrstuvwxyzabcdefg",
	  "/abcdefghijklmnopqrstuvwxyzabcdef/:id" },
	{ "//", "//" },
};

START_TEST(the_masking_rule_covers_what_the_manual_says)
{
	g_autofree char *masked = mask_path(paths[_i].path);

	ck_assert_str_eq(masked, paths[_i].masked);
}
END_TEST

START_TEST(names_are_bounded_and_scanners_leave_room)
{
	struct endpoints *endpoints = endpoints_new(100);
	u16 most = 0;

	for (int i = 0; i < 1000; i++) {
		g_autofree char *line = g_strdup_printf("GET /probe%d", i);

		endpoints_find(endpoints, line, 404);
	}
	ck_assert_str_eq(endpoints_name(endpoints, endpoints_find(endpoints, "GET /real", 200)),
			 "GET /real");
	for (int i = 0; i < 10000; i++) {
		g_autofree char *line = g_strdup_printf("GET /%d/%d", i % 50, i);
		u16 number = endpoints_find(endpoints, line, 200);

		most = MAX(most, number);
	}
	ck_assert_int_eq(most, 100);
	ck_assert_str_eq(endpoints_name(endpoints, most), "other paths");
	endpoints_free(endpoints);
}
END_TEST

struct stage {
	struct sample_store *store;
	struct ledger *ledger;
	struct tracker *tracker;
};

/*
 * Each step is "MS:TID" and then + for the read of a head, ~ for a later read, or - for the end of
 * the answer, and the request's letter.
 */
static struct stage play(const char *script)
{
	struct stage stage = { sample_store_new() };
	g_auto(GStrv) steps = g_strsplit(script, " ", 0);

	stage.ledger = ledger_new(stage.store, 100);
	stage.tracker = tracker_new(stage.ledger, 1000);
	for (char **step = steps; *step; step++) {
		char *rest;
		u64 at = strtoull(*step, &rest, 10) * MS;
		u32 tid = strtoul(rest + 1, &rest, 10);
		struct raw_request news = { RECORD_REQUEST,
					    *rest == '~' ? REQUEST_READ : REQUEST_ANSWERED,
					    200,
					    rest[1],
					    { PID, tid },
					    at,
					    at,
					    tid };

		if (*rest == '+')
			tracker_begin(stage.tracker, &news, g_strdup(rest + 1));
		else
			tracker_update(stage.tracker, &news);
	}
	return stage;
}

static void stage_clear(struct stage *stage)
{
	tracker_free(stage->tracker);
	ledger_free(stage->ledger);
	sample_store_free(stage->store);
}

/* For each millisecond: a request's letter, * for several, . for none, or ? if it is too early. */
static char *served_by(const struct stage *stage, u32 tid, size_t length)
{
	char *letters = g_strnfill(length, '?');

	for (size_t i = 0; i < length; i++) {
		g_autoptr(GString) labels = g_string_new(NULL);
		u64 context = i * MS + 1, until;

		if (!tracker_settle(stage->tracker, &(struct raw_thread){ PID, tid }, 0, &context,
				    &until))
			continue;
		if (context)
			ledger_label(stage->ledger, context, labels);

		g_autofree char *name = labels_find(labels->str, LABEL_ENDPOINT);

		letters[i] = *(name ?: context ? "*" : ".");
	}
	return letters;
}

static const struct {
	const char *script, *first, *second;
} servers[] = {
	/* Each thread reads and answers. */
	{ "1:1+a 2:2+b 4:1-a 5:1+c 6:2-b 8:1-c", ".aaa.ccc.", "..bbbb..." },
	/* The first only reads. The second has two requests waiting. */
	{ "1:1+a 2:1+b 4:2-a 7:2-b 9:1+c 11:2-c", "............", ".aaabbb..cc." },
	/* It reads a head, and leaves the body to the first. */
	{ "1:2+a 3:1~a 6:2-a", ".......", "...aaa." },
	/* An event loop. What follows one answer may still be that request's work. */
	{ "1:1+a 3:1+b 5:1-a 7:1-b 8:1+c 10:1-c", ".aa****.cc.", "..........." },
	/* Both read and answer, and requests roam between them. */
	{ "0:1+x 1:1-x 2:1+a 3:2-a 4:1+b 5:2+c 7:1-b 8:2-c 9:2+d 11:2-d", "x...***.....",
	  "..*..***.dd." },
	/* Nobody knows yet who will answer. */
	{ "1:1+a 2:1-a 3:1+b", ".a.??", "...??" },
};

START_TEST(a_thread_is_charged_only_for_what_it_surely_served)
{
	struct stage stage = play(servers[_i].script);
	g_autofree char *first = served_by(&stage, 1, strlen(servers[_i].first));
	g_autofree char *second = served_by(&stage, 2, strlen(servers[_i].second));

	ck_assert_str_eq(first, servers[_i].first);
	ck_assert_str_eq(second, servers[_i].second);
	stage_clear(&stage);
}
END_TEST

START_TEST(lost_news_gives_up_what_was_under_way)
{
	struct stage stage = play("1:1+a");
	g_autofree char *letters = NULL;

	tracker_begin(
		stage.tracker,
		&(struct raw_request){ .id = 'b', .thread = { PID, 1 }, .at = 3 * MS, .losses = 1 },
		g_strdup("b"));
	tracker_finish(stage.tracker, 5 * MS);
	letters = served_by(&stage, 1, 5);
	ck_assert_str_eq(letters, "...bb");
	ck_assert_int_eq(tracker_take_lost(stage.tracker), 1);
	stage_clear(&stage);
}
END_TEST

static uint32_t thread_serving(struct profile *profile, const char *labels)
{
	return profile_add_thread(profile, &(struct thread){ PID, PID, "app", "app", labels });
}

/* /a takes 1 to 100 ms, so many times over, and /b takes 500 ms once. Each has a function. */
static struct profile *shop(int rounds, int64_t samples_of_a)
{
	struct profile *profile = spelled_profile("cpu", "app/10/10;ruby|other 7");
	uint32_t a = thread_serving(profile, "endpoint=GET /a\n");
	uint32_t b = thread_serving(profile, "endpoint=GET /b\nrequest_id=1\n");

	for (int i = 0; i < 100 * rounds; i++)
		profile_add_request(profile, &(struct served_request){
						     profile->start_ns + i, (i % 100 + 1LL) * MS,
						     .thread = a, 1, i % 100 ? 200 : 500 });
	profile_add_request(profile, &(struct served_request){ profile->start_ns, 500 * MS,
							       .thread = b, 1, 200 });
	for (int i = 0; i < 2; i++) {
		uint32_t frame =
			profile_add_frame(profile, &(struct frame){ FRAME_LANGUAGE, 0,
								    i ? "slow" : "quick", "ruby" });

		profile_add_sample(profile, i ? b : a, profile_add_stack(profile, &frame, 1),
				   (int64_t[]){ i ? 40 : samples_of_a });
	}
	return profile;
}

static const char *written(const struct format *format, const struct profile *profile,
			   const struct diff *diff, struct view_options options)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	ck_assert(diff ? format->write_diff(diff, out, NULL)
		       : format_write(format, profile, &options, out, NULL));
	fclose(out);
	return squeezed(text);
}

static struct profile *saved_and_read(const struct profile *profile)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new();
	FILE *out = fopen(scratch_path("saved"), "w");

	format_write(&pprof_format, profile, &(struct view_options){ 0 }, out, NULL);
	fclose(out);
	return profile_read(scratch_path("saved"), warnings, NULL);
}

START_TEST(the_table_has_counts_percentiles_and_costs_after_saving_and_merging)
{
	g_autoptr(Profile) made = shop(1, 200), profile = saved_and_read(made);

	ck_assert(profile_merge(profile, made, NULL));
	assert_contains(written(&requests_format, profile, NULL, (struct view_options){ 0 }),
			"200 2 50.00 99.00 100.00 0% 100% 20 ms GET /a\n2 0 500.00 500.00 500.00");
}
END_TEST

START_TEST(past_the_limit_requests_share_entries_and_still_add_up)
{
	g_autoptr(Profile) made = shop(3000, 1), profile = saved_and_read(made);

	ck_assert_int_lt(request_entries(profile), MAX_LISTED_REQUESTS + 200);
	assert_matches(written(&requests_format, profile, NULL, (struct view_options){ 0 }),
		       "^300000 3000 50.00 99.00 100.00 ");
}
END_TEST

START_TEST(views_add_and_pick_requests)
{
	g_autoptr(Profile) profile = shop(1, 200);
	g_autoptr(GRegex) a = g_regex_new("/a$", 0, 0, NULL);

	ck_assert_str_eq(written(&folded_format, profile, NULL, (struct view_options){ 0 }),
			 "app;other 7\napp;quick 200\napp;slow 40\n");
	ck_assert_str_eq(
		written(&folded_format, profile, NULL,
			(struct view_options){ .requests = true, .depth = 1 }),
		"app;[GET /a];quick 200\napp;[GET /b];slow 40\napp;[no request];other 7\n");
	ck_assert_str_eq(
		written(&folded_format, profile, NULL, (struct view_options){ .request = a }),
		"app;quick 200\n");
	ck_assert_str_eq(
		written(&folded_format, profile, NULL, (struct view_options){ .slowest = 1 }),
		"app;slow 40\n");
}
END_TEST

START_TEST(a_diff_compares_the_cost_of_a_request)
{
	g_autoptr(Profile) before = shop(10, 2000), after = shop(30, _i ? 12000 : 6000);
	const struct profile *runs[] = { before, after };
	g_autoptr(GRegex) a = g_regex_new("/a$", 0, 0, NULL);
	g_autoptr(Diff) diff =
		diff_new((struct diff_side[]){ { runs, 1 }, { runs + 1, 1 } },
			 &(struct view_options){ .request = a }, DIFF_RELATIVE, NULL);
	const char *table = written(&top_format, NULL, diff, (struct view_options){ 0 });

	assert_contains(table, "for each of 1000 and 3000 requests");
	assert_contains(table,
			_i ? "1000 3000 50 ms 50 ms 20 ms 40 ms GET /a" : "No function changed");
	assert_contains(table, _i ? "+100.0% grew quick" : "noise quick");
}
END_TEST

START_TEST(successive_stacks_with_a_function_are_one_estimated_request)
{
	static const uint32_t stacks[] = { 0, 1, 3, 2, 0, 0, 1, 0, 2 };
	g_autoptr(Profile) profile = spelled_profile(
		"wall", "app/10/10;ruby|wait;[sleep] 40000\napp/10/10;ruby|Job#perform 20000\n"
			"app/10/10;ruby|Job#perform;[io] 20000\napp/10/10;[not sampled] 10000");
	g_autoptr(GRegex) function = g_regex_new("#perform$", 0, 0, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++)
		profile_add_slice(profile,
				  &(struct slice){ profile->start_ns + (int64_t)i * 10 * MS,
						   10 * MS, 0, stacks[i] });

	g_autoptr(Profile) estimated = estimate_requests(profile, function);

	ck_assert_int_eq(estimated->totals[0], profile->totals[0]);
	assert_matches(
		written(&requests_format, estimated, NULL, (struct view_options){ 0 }),
		"^2 0 10.00 30.00 30.00 0% 60% .* 40% .* Job#perform \\(estimate\\) \\(and 1 unfinished\\)$");
	ck_assert_str_eq(
		written(&folded_format, estimated, NULL, (struct view_options){ .slowest = 1 }),
		"app;Job#perform 10000\napp;Job#perform;[io] 10000\napp;[not sampled] 10000\n");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_masking_rule_covers_what_the_manual_says, 0,
			    G_N_ELEMENTS(paths));
	tcase_add_test(tests, names_are_bounded_and_scanners_leave_room);
	tcase_add_loop_test(tests, a_thread_is_charged_only_for_what_it_surely_served, 0,
			    G_N_ELEMENTS(servers));
	tcase_add_test(tests, lost_news_gives_up_what_was_under_way);
	tcase_add_test(tests, the_table_has_counts_percentiles_and_costs_after_saving_and_merging);
	tcase_add_test(tests, past_the_limit_requests_share_entries_and_still_add_up);
	tcase_add_test(tests, views_add_and_pick_requests);
	tcase_add_loop_test(tests, a_diff_compares_the_cost_of_a_request, 0, 2);
	tcase_add_test(tests, successive_stacks_with_a_function_are_one_estimated_request);
}
