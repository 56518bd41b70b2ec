/* Profiles that the first release recorded, against what its own report printed for them. */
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
	/* The timeline. */
	{ "wall", "trace", "wall.trace.json" },
};

START_TEST(what_only_other_views_show_is_there)
{
	g_autoptr(Profile) profile = load(views[_i].profile);

	assert_as_printed(made_text(profile, views[_i].format, (struct view_options){ 0 }),
			  views[_i].answer);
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
	tcase_add_test(tests, each_label_picks_the_same_samples);
}
