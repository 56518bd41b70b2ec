/* Profiles that the first release recorded, against what its own report printed for them. */
#include <json.h>
#include <math.h>

#include "format/read.h"
#include "profile/labels.h"
#include "support/made_profile.h"
#include "support/run.h"

#define FOLDER "tests/data/format-1/"

static struct profile *load(const char *name)
{
	g_autofree char *path = g_strconcat(FOLDER, name, ".pb.gz", NULL);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new();
	g_autoptr(GError) error = NULL;
	struct profile *profile = profile_read(path, warnings, &error);

	ck_assert_msg(profile, "%s", error ? error->message : "");
	ck_assert_int_eq(warnings->len, 0);
	return profile;
}

/* The heading of a table is for people, and its look may change. */
static const char *body_of(const char *text, const char *answer)
{
	return g_str_has_suffix(answer, ".txt") ? strchr(text, '\n') : text;
}

static void assert_as_printed(const char *whole, const char *answer)
{
	const char *text = body_of(whole, answer);
	const char *printed = body_of(run_ok("gzip -dc " FOLDER "%s.gz", answer).out, answer);
	size_t line = 0;

	for (size_t i = 0; text[i] && text[i] == printed[i]; i++)
		line = text[i] == '\n' ? i + 1 : line;
	ck_assert_msg(g_str_equal(text, printed), "%s has:\n%.2000s\nand not:\n%.2000s", answer,
		      printed + line, text + line);
}

static const char *const values[][2] = {
	{ "wall", "time" },         { "wall", "waits" },          { "java", "samples" },
	{ "agent", "samples" },     { "malloc", "bytes" },        { "malloc", "objects" },
	{ "malloc", "live_bytes" }, { "malloc", "live_objects" },
};

START_TEST(every_frame_line_thread_and_value_is_there)
{
	g_autoptr(Profile) profile = load(values[_i][0]);
	g_autofree char *answer = g_strdup_printf("%s.%s.folded", values[_i][0], values[_i][1]);
	const struct view_options everything = { .frames = VIEW_ALL,
						 .lines = true,
						 .threads = true,
						 .pids = true,
						 .value = (char *)values[_i][1] };

	assert_as_printed(made_text(profile, "folded", everything), answer);
}
END_TEST

static const struct {
	const char *profile;
	const char *format;
	const char *answer;
} views[] = {
	/* Which frames are the interpreter's own, and which need their file. */
	{ "agent", "folded", "agent.folded" },
	/* Full paths, first lines and the period. */
	{ "agent", "stackprof", "agent.stackprof.json" },
	/* The counts of GVL events. */
	{ "wall", "threads", "wall.threads.txt" },

};

START_TEST(what_only_other_views_show_is_there)
{
	g_autoptr(Profile) profile = load(views[_i].profile);

	assert_as_printed(made_text(profile, views[_i].format, (struct view_options){ 0 }),
			  views[_i].answer);
}
END_TEST

struct box {
	/* Interned. */
	const char *name;
	bool is_state;
	/* Without the bit that sets a track of states apart. */
	int64_t tid, start_ns, end_ns;
};

static int64_t nanoseconds(json_object *event, const char *key)
{
	return llround(1000 * json_object_get_double(json_object_object_get(event, key)));
}

static GArray *boxes_in(const char *trace)
{
	json_object *root = json_tokener_parse(trace);
	json_object *events = json_object_object_get(root, "traceEvents"), *category;
	GArray *boxes = g_array_new(FALSE, FALSE, sizeof(struct box));

	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *event = json_object_array_get_idx(events, i);

		if (!json_object_object_get_ex(event, "cat", &category))
			continue;

		struct box box = {
			g_intern_string(
				json_object_get_string(json_object_object_get(event, "name"))),
			g_str_equal(json_object_get_string(category), "state"),
			json_object_get_int64(json_object_object_get(event, "tid")) % (1 << 22),
			nanoseconds(event, "ts"),
			nanoseconds(event, "ts") + nanoseconds(event, "dur"),
		};

		g_array_append_val(boxes, box);
	}
	json_object_put(root);
	return boxes;
}

static bool holds(const struct box *box, const struct box *old)
{
	if (box->name != old->name || box->tid != old->tid || box->is_state != old->is_state)
		return false;
	return old->is_state ? box->start_ns == old->start_ns && box->end_ns == old->end_ns
			     : box->start_ns <= old->start_ns && box->end_ns >= old->end_ns;
}

/* That release cut a frame's box at each change of state. */
START_TEST(the_timeline_has_each_state_and_covers_each_frame)
{
	g_autoptr(Profile) profile = load("wall");
	g_autoptr(GArray) boxes = boxes_in(made_text(profile, "trace", (struct view_options){ 0 }));
	g_autoptr(GArray) printed = boxes_in(run_ok("gzip -dc " FOLDER "wall.trace.json.gz").out);

	ck_assert_uint_gt(printed->len, boxes->len);
	for (guint i = 0; i < printed->len; i++) {
		const struct box *old = &g_array_index(printed, struct box, i);
		guint at = 0;

		while (at < boxes->len && !holds(&g_array_index(boxes, struct box, at), old))
			at++;
		ck_assert_msg(at < boxes->len, "%s at %ld ns is missing", old->name, old->start_ns);
	}
}
END_TEST

static int64_t sum_with_label(const struct profile *profile, char *pair)
{
	int64_t sum = 0;

	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);

		if (thread_has_labels(profile_thread(profile, sample->thread),
				      (char *[]){ pair, NULL }))
			sum += sample->values[0];
	}
	return sum;
}

START_TEST(each_label_picks_the_same_samples)
{
	g_autoptr(Profile) profile = load("agent");
	g_auto(GStrv) words = g_strsplit_set(read_file(FOLDER "agent.labels.txt"), " \n", 0);

	ck_assert_uint_gt(g_strv_length(words), 2);
	for (char **word = words; word[1]; word += 2)
		ck_assert_msg(sum_with_label(profile, word[0]) == strtol(word[1], NULL, 10),
			      "%s has %ld, not %s", word[0], sum_with_label(profile, word[0]),
			      word[1]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_frame_line_thread_and_value_is_there, 0,
			    G_N_ELEMENTS(values));
	tcase_add_loop_test(tests, what_only_other_views_show_is_there, 0, G_N_ELEMENTS(views));
	tcase_add_test(tests, the_timeline_has_each_state_and_covers_each_frame);
	tcase_add_test(tests, each_label_picks_the_same_samples);
}
