/* A profile that was saved on one processor, read on the other. */
#include "support/recorded.h"

#define ARM64_WHOLESTACK BUILD_DIR "/arm64/wholestack"
#define WORK "ruby --disable-gems -e 'def work = 3_000_000.times { |i| i * i }; work'"

START_TEST(each_reads_what_the_other_saved)
{
	const char *folder = scratch_path("");
	struct recorded here = record("-F 499 -- " WORK);

	run_ok("cp %s %s/here.pb.gz", here.saved, folder);
	ck_assert(g_file_set_contents(scratch_path("script"),
				      "set -e\n" ARM64_WHOLESTACK
				      " report $1/here.pb.gz -o $1/here.folded\n" ARM64_WHOLESTACK
				      " record -o $1/there.pb.gz -o $1/there.folded -- " WORK,
				      -1, NULL));
	run_ok("VM_ARCH=arm64 VM_KEEP=%s scripts/vm.sh sh %s/script %s", folder, folder, folder);

	const char *there = run_ok("cat %s/there.folded", folder).out;

	ck_assert_int_gt(folded_sum(here.folded, ";Object#work;Integer#times"), 0);
	ck_assert_str_eq(run_ok("cat %s/here.folded", folder).out, here.folded);
	ck_assert_int_gt(folded_sum(there, ";Object#work;Integer#times"), 0);
	ck_assert_str_eq(run_ok(WHOLESTACK " report %s/there.pb.gz", folder).out, there);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_reads_what_the_other_saved);
}
