/* Recorded walks of every build of every runtime, played through today's code. See replay/plan.h.
 */
#include <glib/gstdio.h>
#include <glob.h>

#include "replay/judge.h"
#include "replay/plan.h"
#include "replay/playback.h"
#include "replay/replay_file.h"
#include "support/suite.h"

enum {
	MAX_AVERAGE_BYTES = 80000,
	/* At one stop. A walk reads a few before a return address, to see that they are a call. */
	MAX_CODE_BYTES = 512,
};

static GVariant *load(const char *build)
{
	g_autoptr(GError) error = NULL;
	GVariant *replay = replay_load(build, &error);

	ck_assert_msg(replay, "%s", error ? error->message : "");
	return replay;
}

START_TEST(stacks_equal_the_runtimes_own_backtraces)
{
	g_auto(GStrv) builds = plan_builds();
	g_autoptr(GError) error = NULL;
	bool passed = replay_judge_file(builds[_i], &error);

	ck_assert_msg(passed, "%s", error ? error->message : "");
}
END_TEST

START_TEST(replays_hold_no_paths_of_a_machine_and_no_page_of_code)
{
	static const char *const traces[] = { "/var/cache", "wholestack", "/root/",
					      "USER=",      "HOSTNAME=",  "SUDO_" };
	g_auto(GStrv) builds = plan_builds();
	g_autoptr(GVariant) replay = load(builds[_i]);
	g_autoptr(Playback) playback = playback_new(replay);

	for (size_t i = 0; i < G_N_ELEMENTS(traces); i++)
		ck_assert_msg(!memmem(g_variant_get_data(replay), g_variant_get_size(replay),
				      traces[i], strlen(traces[i])),
			      "the replay of %s holds %s", builds[_i], traces[i]);
	for (const struct played_stop *stop; (stop = playback_next(playback));)
		assert_between(stop->code_bytes, 0, MAX_CODE_BYTES, builds[_i]);
}
END_TEST

START_TEST(the_replays_are_those_of_the_builds_and_are_small)
{
	g_auto(GStrv) builds = plan_builds();
	glob_t files;
	goffset bytes = 0;

	for (char **build = builds; *build; build++) {
		g_autofree char *path = replay_path(*build);
		GStatBuf status;

		ck_assert_msg(g_stat(path, &status) == 0,
			      "%s has no replay: sudo make replays BUILDS=%s", *build, *build);
		bytes += status.st_size;
	}
	ck_assert_int_eq(glob(REPLAY_FOLDER "/*/*", 0, NULL, &files), 0);
	ck_assert_msg(files.gl_pathc == g_strv_length(builds), "a file in %s is of no build",
		      REPLAY_FOLDER);
	globfree(&files);
	ck_assert_int_lt(bytes / g_strv_length(builds), MAX_AVERAGE_BYTES);
}
END_TEST

/* The replay, cut down to its first stop, with none of that stop's memory. */
static GVariant *without_memory(GVariant *replay)
{
	g_autoptr(GVariant) files = NULL;
	g_autoptr(GVariant) facts = NULL;
	g_autoptr(GVariant) stops = NULL;
	g_autoptr(GVariant) registers = NULL;
	g_autoptr(GVariant) mappings = NULL;
	const char *run, *backtrace;
	gboolean is_main;

	g_variant_get(replay, "(***)", &files, &facts, &stops);
	g_variant_get_child(stops, 0, "(&s&s*b**)", &run, &backtrace, &registers, &is_main,
			    &mappings, NULL);

	GVariant *stop = g_variant_new("(ss*b*" PIECES_TYPE ")", run, backtrace, registers, is_main,
				       mappings, NULL);

	return g_variant_ref_sink(
		g_variant_new("(***)", files, facts, g_variant_new_array(NULL, &stop, 1)));
}

START_TEST(a_replay_that_cannot_serve_says_how_to_record_it)
{
	g_auto(GStrv) builds = plan_builds();
	g_autoptr(GVariant) replay = load(builds[0]);
	g_autoptr(GVariant) emptied = without_memory(replay);
	g_autofree char *advice = g_strconcat("sudo make replays BUILDS=", builds[0], NULL);
	g_autoptr(GError) error = NULL;

	ck_assert(!replay_judge(builds[0], emptied, &error));
	assert_contains(error->message, "which was not recorded");
	assert_contains(error->message, advice);
	g_clear_error(&error);
	ck_assert(!replay_judge_file("ruby-0.1", &error));
	assert_contains(error->message, "sudo make replays BUILDS=ruby-0.1");
}
END_TEST

void add_tests(TCase *tests)
{
	g_auto(GStrv) builds = plan_builds();
	int count = (int)g_strv_length(builds);

	tcase_add_loop_test(tests, stacks_equal_the_runtimes_own_backtraces, 0, count);
	tcase_add_loop_test(tests, replays_hold_no_paths_of_a_machine_and_no_page_of_code, 0,
			    count);
	tcase_add_test(tests, the_replays_are_those_of_the_builds_and_are_small);
	tcase_add_test(tests, a_replay_that_cannot_serve_says_how_to_record_it);
}
