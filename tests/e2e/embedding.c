/* One stack through two runtimes: Ruby that calls into an embedded Python, which calls back. */
#include "support/recorded.h"

#define HOST "/usr/bin/ruby tests/programs/embedding/host.rb"

static char *without(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);

	return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

/* run.out is what the program printed after it was ready. */
static struct recorded record_host(const char *options)
{
	struct child host = child_start(HOST);

	ck_assert_str_eq(child_read_line(&host), "ready");

	struct recorder recorder = recorder_start("%s -p %d", options, host.pid);

	fputs("go\n", host.in);
	fflush(host.in);

	const char *in_python = child_read_line(&host), *in_ruby = child_read_line(&host);
	struct recorded recorded = recorder_finish(&recorder, 0);

	ck_assert_int_eq(child_finish(&host, 0), 0);
	recorded.run.out = g_strconcat(in_python, "\n", in_ruby, "\n", NULL);
	return recorded;
}

START_TEST(stacks_equal_the_backtraces_of_both_languages)
{
	struct recorded both =
		record_host(_i ? "-e wall --frames lang --lines" : "-F 499 --frames lang --lines");
	const char *working = folded_select(both.folded, "^ruby;[^[].*[;#]spin ");
	/* The process, spin with all below it, folders, and the classes that Ruby 3.1 leaves out.
	 */
	g_autofree char *callers =
		without(working, "^ruby;|;(Object#)?spin .*|(?<= \\()[^();\n]*/|\\b[A-Z][\\w:]*#");

	assert_lines_within(callers, both.run.out, "recorded, but in no backtrace");
	assert_lines_within(both.run.out, callers, "in the backtraces, but not recorded");
	assert_share(working, ";Object#spin ", 0.4);
	assert_share(working, ";Shop.total [^;]*;spin ", 0.4);
}
END_TEST

START_TEST(each_language_is_below_its_own_interpreter)
{
	struct recorded both = record_host("-F 499 --frames all");

	assert_share(
		both.folded,
		";ruby_run_node;.*;Object#run_python;.*;ffi_call;.*;PyRun_SimpleStringFlags;.*;"
		"_PyEval_EvalFrameDefault;<module>[^;]*;serve;Shop.total;",
		0.95);
	assert_share(
		both.folded,
		";Shop.total.<locals>.<lambda>;.*;ffi_call;.*;rb_vm_exec;[^;]*;Callback#call;.*;Object#spin",
		0.4);
	assert_whole(&both, 0.99);
}
END_TEST

/* Python is then loaded, found and checked while the recording runs. */
START_TEST(a_second_runtime_is_found_when_it_is_loaded)
{
	struct recorded both = record("-F 499 --frames lang -- " HOST " </dev/null");

	assert_share(folded_select(both.folded, ";Object#spin"),
		     "^ruby;<main>.*;Shop.total;.*;Callback#call;", 0.99);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, stacks_equal_the_backtraces_of_both_languages, 0, 2);
	tcase_add_test(tests, each_language_is_below_its_own_interpreter);
	tcase_add_test(tests, a_second_runtime_is_found_when_it_is_loaded);
}
