/* How much of real programs' stacks is whole. Each starts behind a shell, so no file is expected.
 */
#include "support/bench.h"

#define PROGRAM "tests/bench/corpus/program.sh"

static const char *const names[] = { "go-build",         "go-server",      "rustc",    "openssl",
				     "javac-Serial",     "javac-Parallel", "javac-G1", "javac-Z",
				     "javac-Shenandoah", "sqlite3",        "git",      "xz",
				     "postgres",         "nginx" };

START_TEST(is_whole)
{
	const char *folder = scratch_path("work");

	run_ok(PROGRAM " prepare %s %s", names[_i], folder);

	struct recorded first = record("-F 499 -d 1 -- " PROGRAM " run %s %s", names[_i], folder);
	struct recorded all = record("-F 499 -- " PROGRAM " run %s %s", names[_i], folder);

	printf("%-18s %6.2f%% of %5" G_GINT64_FORMAT
	       " samples whole in the first second, %6.2f%% of %5" G_GINT64_FORMAT " in all\n",
	       names[_i], 100 * recorded_whole(&first), recorded_stat(&first, "samples"),
	       100 * recorded_whole(&all), recorded_stat(&all, "samples"));
	fflush(stdout);
	assert_whole(&first, 0.995);
	assert_whole(&all, 0.995);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, is_whole, 0, G_N_ELEMENTS(names));
}
