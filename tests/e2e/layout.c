/* wholestack layout, on the types that Debian's ruby-dev describes. */
#include "support/run.h"

START_TEST(dwarf_gives_the_row_that_the_table_has)
{
	const char *library = scratch_path("libruby.so");

	write_file(scratch_path("version.c"), "const char ruby_version[] = \"3.1.0\";\n");
	run_ok("gcc -w -g -O1 -fno-eliminate-unused-debug-types -shared -fPIC -o %s %s "
	       "-x c /usr/include/x86_64-linux-gnu/ruby-3.1.0/rb_mjit_min_header-*.h",
	       library, scratch_path("version.c"));

	const char *row = run_ok(WHOLESTACK " layout %s | tr -d ' \\n'", library).out;

	assert_contains(row, "{30100,{.ec_stack_words=8,");
	assert_contains(run_ok("tr -d ' \\n' <user/runtime/ruby/offsets.inc").out, row);
}
END_TEST

START_TEST(a_build_without_dwarf_is_refused)
{
	const char *copy = scratch_path("libruby.so");

	run_ok("objcopy -R .note.gnu.build-id -R .gnu_debuglink /usr/lib/x86_64-linux-gnu/libruby-3.1.so %s",
	       copy);

	struct run refused = run(WHOLESTACK " layout %s", copy);

	ck_assert_int_eq(refused.status, 1);
	assert_contains(refused.err, "no DWARF");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, dwarf_gives_the_row_that_the_table_has);
	tcase_add_test(tests, a_build_without_dwarf_is_refused);
}
