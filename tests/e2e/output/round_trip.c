/* A real recording, saved and reported again, against what the recording itself wrote. */
#include "support/recorded.h"

#define PROGRAM "tests/programs/ruby/busy.rb"

static const char *const views[] = {
	"",
	"--frames all --lines --pids",
	"--frames lang --threads --depth 3",
	"--frames native --focus 'vm|rb_' --ignore gc_",
};

static const char *const files[] = { "a.html",      "a.speedscope.json", "a.stackprof.json",
				     "nytprof.out", "a.hprof.txt",       "callgrind.out",
				     "a.txt",       "a.folded" };

static char *outputs_in(const char *folder)
{
	GString *options = g_string_new(NULL);

	run_ok("mkdir %s", folder);
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
		g_string_append_printf(options, " -o %s/%s", folder, files[i]);
	return g_string_free(options, FALSE);
}

START_TEST(a_saved_recording_gives_the_same_bytes_in_every_format)
{
	g_autofree char *direct = outputs_in(scratch_path("direct"));
	g_autofree char *reported = outputs_in(scratch_path("reported"));
	struct recorded recorded =
		record("-F 999 %s %s -- sh -c 'ulimit -t 1; %s " PROGRAM "; true'", views[_i],
		       direct, TEST_RUBY);

	ck_assert_int_gt(folded_sum(recorded.folded, ""), 100);
	run_ok(WHOLESTACK " report %s %s %s", recorded.saved, views[_i], reported);
	run_ok("diff -r %s %s >&2", scratch_path("direct"), scratch_path("reported"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_saved_recording_gives_the_same_bytes_in_every_format, 0,
			    G_N_ELEMENTS(views));
}
