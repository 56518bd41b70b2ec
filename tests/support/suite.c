#include "support/suite.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <stdio.h>

/* Long, because the tests also run under software emulation. Nothing waits for it. */
enum {
	TIMEOUT_SECONDS = 300,
	MAX_MESSAGE_BYTES = 1 << 16
};

static char *scratch_root;
static char *scratch_folder;

const char *scratch_path(const char *name)
{
	if (!scratch_folder) {
		scratch_folder = g_build_filename(scratch_root, "XXXXXX", NULL);
		ck_assert_ptr_nonnull(g_mkdtemp_full(scratch_folder, 0755));
	}

	g_autofree char *path = g_build_filename(scratch_folder, name, NULL);

	return g_intern_string(path);
}

void add_test_turns(TCase *tests, const TTest *test, int start, int end)
{
	if (g_str_equal(g_getenv("CK_RUN_CASE") ?: test->name, test->name))
		_tcase_add_test(tests, test, 0, 0, start, end);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
			G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
	return remove(path);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
	Suite *suite = suite_create(argv[0]);
	TCase *tests = tcase_create(g_getenv("CK_RUN_CASE") ?: "tests");

	scratch_root = g_dir_make_tmp("wholestack-test-XXXXXX", NULL);
	g_chmod(scratch_root, 0755);
	check_set_max_msg_size(MAX_MESSAGE_BYTES);
	tcase_set_timeout(tests, TIMEOUT_SECONDS);
	add_tests(tests);
	suite_add_tcase(suite, tests);

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);

	bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;

	srunner_free(runner);
	nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	return !passed;
}
