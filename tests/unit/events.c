/* The report on collections, which needs no kernel. */
#include "support/made_profile.h"

static void add_pauses(struct profile *profile, const char *caller, const char *kind, int count,
		       int each_us)
{
	g_autofree char *length = g_strdup_printf("[pause of %d us or more]", each_us);
	const struct frame frames[] = {
		{ FRAME_LANGUAGE, .name = caller },  { FRAME_MARK, .name = "[gc]" },
		{ FRAME_MARK, .name = kind },        { FRAME_MARK, .name = "[reason: newobj]" },
		{ FRAME_MARK, .name = "[marking]" }, { FRAME_MARK, FRAME_UNSHOWN, length },
	};
	uint32_t ids[G_N_ELEMENTS(frames)];

	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
		ids[i] = profile_add_frame(profile, &frames[i]);
	profile_add_sample(profile,
			   profile_add_thread(profile, &(struct thread){ 1, 1, "app", "app" }),
			   profile_add_stack(profile, ids, G_N_ELEMENTS(ids)),
			   (int64_t[]){ (int64_t)count * each_us, count, count });
}

static struct profile *made_pauses(void)
{
	static const struct value_type values[] = { { "time", "microseconds" },
						    { "collections", "count" },
						    { "pauses", "count" } };
	struct profile *profile = profile_new("gc", values, G_N_ELEMENTS(values));

	profile->duration_ns = 4000000000;
	add_pauses(profile, "handle", "[minor]", 80, 1000);
	add_pauses(profile, "handle", "[minor]", 10, 2000);
	add_pauses(profile, "idle\033", "[major]", 9, 20000);
	add_pauses(profile, "idle\033", "[major]", 1, 120000);
	return profile;
}

START_TEST(the_report_gives_percentiles_and_the_share_inside)
{
	g_autoptr(Profile) profile = made_pauses();
	g_autoptr(GRegex) handler = g_regex_new("^handle$", 0, 0, NULL);
	const char *all = made_text(profile, "gc", (struct view_options){ 0 });
	const char *focused = made_text(profile, "gc", (struct view_options){ .focus = handler });

	assert_contains(all, "gc: 100 collections in 100 pauses took 400.0 ms, 10.0% of 4.0 s\n");
	assert_contains(all, "100     100     1.00     2.00    20.00   120.00  everywhere\n");
	assert_contains(all,
			"300.0  75.0%          10      10    20.00    20.00   120.00   120.00  "
			"major: newobj\n");
	assert_contains(all, "  idle\\x1b\n");
	assert_contains(focused, "100.0 ms (25.0%) fell inside ^handle$");
	ck_assert(!strstr(focused, "major"));
}
END_TEST

START_TEST(other_views_do_not_show_a_pauses_length)
{
	g_autoptr(Profile) profile = made_pauses();

	assert_contains(made_text(profile, "folded", (struct view_options){ 0 }),
			"app;handle;[gc];[minor];[reason: newobj];[marking] 100000\n");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_report_gives_percentiles_and_the_share_inside);
	tcase_add_test(tests, other_views_do_not_show_a_pauses_length);
}
