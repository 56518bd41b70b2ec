/* Generated code in huge pages. It runs in the guest, whose pool of them is ours to size. */
#include "support/recorded.h"

static const char *const memories[] = { "private anonymous huge", "shared memfd huge" };

START_TEST(a_perf_map_names_code_in_huge_pages)
{
	/* Only the guest has this root. */
	run_ok("grep -q lowerdir=/host /proc/mounts");
	run_ok("echo 4 >/proc/sys/vm/nr_hugepages");
	g_setenv("CODE_IN", memories[_i], true);

	struct recorded jit = record("-- " BUILT_PROGRAM("tiny_jit") " say=made run=1000");

	run_ok("echo 0 >/proc/sys/vm/nr_hugepages");
	assert_share(folded_select(jit.folded, ";first_caller;"), ";main;.*first_caller;made(;|$)",
		     0.8);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_perf_map_names_code_in_huge_pages, 0, G_N_ELEMENTS(memories));
}
