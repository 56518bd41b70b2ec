/* Go has no .eh_frame, and its leaves have no frame. */
#include "support/untidy.h"

static const char *const builds[] = {
	"/usr/lib/go-1.19/bin/go build -ldflags '-s -w'",
	"/usr/lib/go-1.19/bin/go build -ldflags '-s -w' -buildmode pie",
	"/usr/lib/go-1.19/bin/go build -ldflags '-s -w -linkmode external'",
	"scripts/toolchain.sh go build",
	"scripts/toolchain.sh go build -ldflags '-s -w' -buildmode pie",
};

START_TEST(a_goroutine_is_whole_and_named)
{
	const char *spin = scratch_path("spin");

	run_ok("env -u GOROOT %s -o %s " UNTIDY("spin.go"), builds[_i], spin);

	const char *leaves = folded_select(record("-F 999 -- %s", spin).folded, ";main.leaf$");

	ck_assert_int_gt(folded_sum(leaves, ""), 50);
	assert_share(leaves, "^spin;runtime.goexit;main.main.func1;main.middle;main.leaf$", 0.99);
}
END_TEST

static const char *const switching_builds[] = {
	"/usr/lib/go-1.19/bin/go build -buildmode pie",
	"$PWD/scripts/toolchain.sh go build",
	"$PWD/scripts/toolchain.sh go build -ldflags=-s -buildmode pie",
};

START_TEST(each_build_is_walked_across_its_changes_of_stack)
{
	run_ok("env -u CK_RUN_CASE TEST_GO=\"%s\" " BUILD_DIR "/tests/e2e/native/go",
	       switching_builds[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_goroutine_is_whole_and_named, 0, G_N_ELEMENTS(builds));
	tcase_add_loop_test(tests, each_build_is_walked_across_its_changes_of_stack, 0,
			    G_N_ELEMENTS(switching_builds));
}
