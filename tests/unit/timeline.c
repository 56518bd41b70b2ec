/* The thread report, the trace and their saved form, on a timeline whose every figure is known. */
#include <json.h>

#include "format/pprof/timeline.h"
#include "format/read.h"
#include "profile/merge.h"
#include "profile/timeline.h"
#include "support/made_profile.h"
#include "view/select.h"

#define EPOCH_NS INT64_C(1700000000000000000)
/* The tracks of the states of threads 7 and 8. */
#define STATES_7 "4194311"
#define STATES_8 "4194312"

static void add(struct profile *profile, const struct thread *thread, int start_us, int length_us,
		const char *stack)
{
	g_auto(GStrv) names = g_strsplit(stack, ";", 0);
	uint32_t frames[8], depth = 0;

	for (; names[depth]; depth++)
		frames[depth] = profile_add_frame(
			profile,
			&(struct frame){ *names[depth] == '[' ? FRAME_MARK : FRAME_LANGUAGE,
					 .name = names[depth] });

	struct slice slice = { EPOCH_NS + start_us * INT64_C(1000), length_us * INT64_C(1000),
			       profile_add_thread(profile, thread),
			       profile_add_stack(profile, frames, depth) };

	profile_add_slice(profile, &slice);
	profile_add_sample(profile, slice.thread, slice.stack, (int64_t[]){ length_us });
}

static struct profile *made_timeline(void)
{
	struct profile *profile =
		profile_new("wall", &(struct value_type){ "time", "microseconds" }, 1);
	const struct thread worker = { 7, 8, "puma", "worker" }, unnamed = { 7, 8, "puma", "puma" };
	const struct thread idle = { 7, 7, "puma", "a\"\n</script>" };

	add(profile, &idle, 0, 10000, "main;[sleep]");
	add(profile, &worker, 2000, 1000, "main;serve;[gc];[marking]");
	add(profile, &unnamed, 0, 500, "[not sampled]");
	add(profile, &worker, 500, 1000, "main;serve;parse");
	add(profile, &worker, 1500, 500, "main;serve;render");
	add(profile, &worker, 3000, 4000, "main;serve;[gvl wait]");
	add(profile, &worker, 7000, 50, "main;serve;[runnable]");
	add(profile, &worker, 8000, 2000, "main;log;[io]");
	g_array_append_vals(profile->gvl_counts, &(struct gvl_counts){ 7, 8, { 3, 4, 5, 1, 0 } },
			    1);
	return profile;
}

static const char *member(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

/* A line for each box of the thread. */
static const char *boxes_of(const char *trace, const char *tid)
{
	json_object *root = json_tokener_parse(trace);
	json_object *events = json_object_object_get(root, "traceEvents");
	g_autoptr(GString) text = g_string_new(NULL);

	ck_assert_msg(events, "%s", trace);
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *event = json_object_array_get_idx(events, i);

		if (!g_str_equal(member(event, "tid"), tid))
			continue;
		if (g_str_equal(member(event, "ph"), "M"))
			g_string_append_printf(
				text, "%s %s\n", member(event, "name"),
				member(json_object_object_get(event, "args"), "name"));
		else
			g_string_append_printf(text, "%s %g+%g\n", member(event, "name"),
					       strtod(member(event, "ts"), NULL),
					       strtod(member(event, "dur"), NULL));
	}
	json_object_put(root);
	return g_intern_string(text->str);
}

START_TEST(a_thread_has_a_track_of_stacks_and_one_of_states)
{
	g_autoptr(Profile) profile = made_timeline();
	const char *trace = made_text(profile, "trace", (struct view_options){ 0 });

	ck_assert_str_eq(boxes_of(trace, "8"),
			 "thread_name worker\nprocess_name puma\n"
			 "main 500+9500\nserve 500+6550\nparse 500+1000\nrender 1500+500\n"
			 "[gc] 2000+1000\n[marking] 2000+1000\n[gvl wait] 3000+4000\n"
			 "log 8000+2000\n[io] 8000+2000\n");
	ck_assert_str_eq(
		boxes_of(trace, STATES_8),
		"thread_name worker 8: state\nrunning 0+2000\ngc 2000+1000\ngvl wait 3000+4000\n"
		"runnable 7000+50\nnot itemised 7050+950\nio 8000+2000\n");
	assert_contains(boxes_of(trace, STATES_7),
			"thread_name a\"\\x0a</script> 7: state\nsleep 0+10000\n");
}
END_TEST

/* What comes between two samples of main;serve, and the boxes of serve that result. */
static const struct {
	const char *stack;
	int length_us;
	const char *boxes;
} interruptions[] = {
	{ "main;serve;[io]", 500000, "serve 0+502000\n[io]" },
	{ "main;serve;read;[io]", 50, "serve 0+2050\n" },
	{ "[not sampled];[io]", 5000, "serve 0+7000\n" },
	{ "[not sampled];[runnable]", 500000, "serve 0+502000\n" },
	{ "[not sampled];[io]", 500000, "serve 0+1000\nmain 501000+1000\nserve 501000+1000\n" },
	{ "main;accept;[io]", 50, "serve 0+1000\nserve 1050+1000\n" },
};

START_TEST(a_frame_is_one_box_until_a_stack_lacks_it_or_none_is_seen_for_long)
{
	g_autoptr(Profile) profile =
		profile_new("wall", &(struct value_type){ "time", "microseconds" }, 1);
	const struct thread worker = { 7, 8, "puma", "worker" };

	add(profile, &worker, 0, 1000, "main;serve");
	add(profile, &worker, 1000, interruptions[_i].length_us, interruptions[_i].stack);
	add(profile, &worker, 1000 + interruptions[_i].length_us, 1000, "main;serve");
	assert_contains(boxes_of(made_text(profile, "trace", (struct view_options){ 0 }), "8"),
			interruptions[_i].boxes);
}
END_TEST

START_TEST(a_trace_follows_the_view)
{
	g_autoptr(Profile) profile = made_timeline();
	g_autoptr(GRegex) focus = g_regex_new("render", 0, 0, NULL);
	const char *trace =
		made_text(profile, "trace", (struct view_options){ .focus = focus, .depth = 1 });

	ck_assert_str_eq(boxes_of(trace, "8"),
			 "thread_name worker\nprocess_name puma\nrender 1500+500\n");
	assert_contains(boxes_of(trace, STATES_8), "state\nrunning 1500+500\n");
}
END_TEST

START_TEST(the_report_has_a_row_for_each_thread_whatever_its_names)
{
	g_autoptr(Profile) profile = made_timeline();
	g_autoptr(GRegex) focus = g_regex_new("serve", 0, 0, NULL);

	assert_matches(
		made_text(profile, "threads", (struct view_options){ 0 }),
		"^ +total ms +running +runnable +gvl wait +lock wait +io +sleep "
		"started +ready +resumed +suspended +exited +thread\n"
		" +9\\.[01] +3\\.0 +0\\.[01] +4\\.0 +0\\.0 +2\\.0 +0\\.0 +1 +4 +5 +3 +0  worker/8 of puma/7\n"
		" +10\\.0 .* 10\\.0 .*a\"\\\\x0a</script>/7 of puma/7\n"
		" +19\\.[01] .*all 2\n");
	assert_matches(made_text(profile, "threads", (struct view_options){ .focus = focus }),
		       "sleep +thread\n +6\\.[56] +2\\.5 +0\\.[01] +4\\.0 ");
}
END_TEST

static void assert_same_outputs(const struct profile *a, const struct profile *b)
{
	ck_assert_str_eq(made_text(a, "trace", (struct view_options){ 0 }),
			 made_text(b, "trace", (struct view_options){ 0 }));
	ck_assert_str_eq(made_text(a, "threads", (struct view_options){ 0 }),
			 made_text(b, "threads", (struct view_options){ 0 }));
}

START_TEST(saving_merging_and_selecting_keep_it_all)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new();
	g_autoptr(Profile) original = made_timeline();
	g_autoptr(Profile) saved =
		profile_read(made_file(made_timeline(), "a.pb.gz"), warnings, NULL);
	g_autoptr(Profile) merged = profile_new("wall", original->value_types, 1);
	g_autoptr(Profile) selected = profile_select(original, &(struct selection){ 0 });

	/* So that no id stays the same. */
	add(merged, &(struct thread){ 1, 1 }, 0, 0, "other;[io]");
	g_array_set_size(merged->slices, 0);
	ck_assert(profile_merge(merged, original, NULL));
	assert_same_outputs(original, saved);
	assert_same_outputs(original, merged);
	assert_same_outputs(original, selected);
}
END_TEST

START_TEST(a_damaged_timeline_is_refused)
{
	static int64_t damaged[][3] = {
		{ 8, 0, 1 }, { -1, 0, 1 }, { 0, -1, 1 }, { 0, 0, -1 }, { 0, INT64_MAX, 1 },
	};
	g_autoptr(Profile) profile = made_timeline();
	Pprof__Profile message = PPROF__PROFILE__INIT;

	for (size_t i = 0; i <= G_N_ELEMENTS(damaged); i++) {
		g_autoptr(GError) error = NULL;

		message.slices = damaged[i % G_N_ELEMENTS(damaged)];
		message.n_slices = i < G_N_ELEMENTS(damaged) ? 3 : 2;
		ck_assert(!pprof_read_timeline(&message, profile->samples->len, profile, &error));
		assert_contains(error->message, "timeline");
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_thread_has_a_track_of_stacks_and_one_of_states);
	tcase_add_loop_test(tests,
			    a_frame_is_one_box_until_a_stack_lacks_it_or_none_is_seen_for_long, 0,
			    G_N_ELEMENTS(interruptions));
	tcase_add_test(tests, a_trace_follows_the_view);
	tcase_add_test(tests, the_report_has_a_row_for_each_thread_whatever_its_names);
	tcase_add_test(tests, saving_merging_and_selecting_keep_it_all);
	tcase_add_test(tests, a_damaged_timeline_is_refused);
}
