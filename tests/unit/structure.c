/* scripts/check_structure.py, on copies of the checkout with one boundary crossed. */
#include "support/run.h"

static const struct {
	const char *change;
	const char *complaint;
} faults[] = {
	{ "echo '#include \"cli/command.h\"' >>user/agent/folder.c",
	  "folder.c: includes user/cli/" },
	{ "echo '#include \"walk/perl/perl.h\"' >>bpf/walk/ruby/gc.c",
	  "gc.c: includes bpf/walk/perl/" },
	{ "echo '#include \"wholestack.skel.h\"' >>user/event/cpu.c", "only user/kernel" },
	{ "echo 'int a = RUNTIME_RUBY;' >>bpf/event/gc.c", "may name a runtime" },
	{ "echo 'int a = REGISTER_BP;' >>bpf/walk/native.c", "goes under arch/" },
	{ "echo 'GMutex a;' >>user/stack/catalog.c", "use user/base/thread.h" },
	{ "mkdir user/new && touch user/new/a.c", "not in LAYERS" },
	{ "cd user/base && touch $(seq 25)", "user/base: " },
};

START_TEST(a_crossed_boundary_is_named)
{
	run_ok("cp -r bpf include user vmlinux.h scripts %s", scratch_path(""));

	struct run checked = run("cd %s && (%s) && scripts/check_structure.py", scratch_path(""),
				 faults[_i].change);

	ck_assert_int_eq(checked.status, 1);
	assert_contains(checked.err, faults[_i].complaint);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_crossed_boundary_is_named, 0, G_N_ELEMENTS(faults));
}
