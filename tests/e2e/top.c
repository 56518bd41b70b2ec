/* wholestack top, used in tmux as a person would use it. */
#include <signal.h>

#include "support/recorded.h"
#include "support/terminal.h"

START_TEST(keys_sort_filter_pause_open_and_save)
{
	struct child ruby = child_start("%s tests/programs/ruby/busy.rb", TEST_RUBY);
	struct child native = child_start(BUILT_PROGRAM("four_parts") " 60 100");
	g_autofree char *arguments = g_strdup_printf("-p %d,%d", ruby.pid, native.pid);
	g_autofree char *opened = g_strdup_printf("^PAUSED  ruby/%d  cpu", ruby.pid);

	child_read_line(&ruby);
	open_terminal(arguments);
	assert_matches(press("", "(?s)(?=.*native +four_parts$).*ruby +block in Busy#work$"),
		       "^[> ] *\\d+ +\\d+\\.\\d +\\d+\\.\\d% +ruby +ruby$");

	const char *paused = press("p", "^PAUSED");

	g_usleep(3 * G_USEC_PER_SEC / 2);
	ck_assert_str_eq(press("", "^PAUSED"), paused);
	assert_matches(press("s", "\\*TOTAL"), "FUNCTION\\n +0\\.0% +\\d+\\.\\d% .*start");
	assert_matches(press("s", "\\*FUNCTION"), "four_parts\\n.* ruby\\n");
	ck_assert_ptr_null(strstr(press("/ b u s y x BSpace Enter", "filter: busy\\n(?s).*q quit"),
				  "four_parts"));
	press("Escape", "four_parts");
	ck_assert_ptr_null(strstr(press("Down Enter", opened), "four_parts"));
	ck_assert_ptr_null(strstr(press("f f", "frames: lang"), "libc"));
	ck_assert_ptr_null(strstr(press("o", "frames: own"), "Kernel#loop"));
	press("l", "Busy#work \\(.*busy.rb:4\\)");
	press("w", "^Saved as wholestack-.*\\.pb\\.gz");
	assert_share(run_ok(WHOLESTACK " report %s*.pb.gz", scratch_path("wholestack-")).out,
		     "^ruby;", 1);
	press("Escape", "four_parts");
	press("p", "^cpu: ");
	press("q", "samples in .* whole(?s).*^status 0");
}
END_TEST

START_TEST(names_stay_text_and_any_size_fits)
{
	write_file(scratch_path("odd.rb"), "File.write('/proc/self/comm', \"\\e[J\\nééééé\\xc3\")\n"
					   "puts 'noise'\n"
					   "loop {}\n");
	open_terminal("-- ruby odd.rb");
	ck_assert_ptr_null(strstr(press("", "ruby +\\\\x1b\\[J\\\\x0aééééé�$"), "noise"));
	tmux("resize-window -x 12 -y 3");
	press("", "\\Acpu: .*\\n.*\\nEnter open.*\\n\\z");
	tmux("resize-window -x 100 -y 40");
	press("", "FUNCTION");
	press("q", "^status 0");
}
END_TEST

START_TEST(it_ends_with_its_target)
{
	struct child native = child_start(BUILT_PROGRAM("four_parts") " 60 100");
	g_autofree char *arguments = g_strdup_printf("-p %d", native.pid);

	open_terminal(arguments);
	press("", "four_parts +parse$");
	child_finish(&native, SIGKILL);
	press("", "^status 0");
}
END_TEST

START_TEST(it_needs_a_terminal)
{
	struct run result = run(WHOLESTACK " top -- true");

	ck_assert_int_eq(result.status, 2);
	assert_contains(result.err, "top needs a terminal");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, keys_sort_filter_pause_open_and_save);
	tcase_add_test(tests, names_stay_text_and_any_size_fits);
	tcase_add_test(tests, it_ends_with_its_target);
	tcase_add_test(tests, it_needs_a_terminal);
}
