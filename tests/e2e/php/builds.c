/* PHP as it is found in the wild: moved, short-lived, oddly named, and of builds that are not read.
 */
#include <signal.h>

#include "support/runtime/php.h"

#define SERIES "(?<![0-9.])[78]\\.\\d(?=\\.$patch\\0)"
#define SPIN "require \"tests/programs/php/here.php\"; "

START_TEST(the_table_agrees_with_the_headers)
{
	const char *header =
		run_ok("find $(dirname %s)/../include/php/ -path '*/main/php.h' -printf %%h",
		       TEST_PHP)
			.out;
	const char *row = run_ok("user/runtime/php/layout.sh %s/..", header).out;

	assert_contains(row, ".function_file = ");
	assert_contains(read_file("user/runtime/php/offsets.inc"), row);
}
END_TEST

/* A command for a copy, which finds its libraries where the original does. */
static char *command_for(const char *copy)
{
	return g_strdup_printf("env LD_LIBRARY_PATH=%s %s -n",
			       g_getenv("TEST_PHP") ? "$(dirname $TEST_PHP)/../lib" : "", copy);
}

START_TEST(a_build_that_is_unknown_or_wrong_gives_native_frames_and_a_warning)
{
	/* What is replaced in the file, by what, and the reason that is then given. */
	const char *const cases[][3] = {
		{ SERIES, "9.9", "version 9.9." },
		{ SERIES, php_version() < 80000 ? "8.2" : "7.4", "is not laid out as version" },
		/* Only a build for threads has this symbol. No PHP needs the other one by its name.
		 */
		{ "zend_get_module_started", "executor_globals_offset", "(ZTS)" },
	};
	g_autofree char *php = command_for(scratch_path("copy"));

	run_ok("perl -0777 -pe '$patch = %d; s/%s/%s/g' %s >%s && chmod +x %s", php_version() % 100,
	       cases[_i][0], cases[_i][1], TEST_PHP, scratch_path("copy"), scratch_path("copy"));

	struct recorded native = record("-- %s -r '" SPIN "spin(0.4);'", php);

	assert_contains(native.run.err, "is profiled as native code");
	assert_contains(native.run.err, cases[_i][2]);
	assert_share(native.folded, ";zend_execute;execute_ex", 0.7);
	ck_assert_int_eq(recorded_stat(&native, "language_frames"), 0);
}
END_TEST

START_TEST(a_renamed_php_that_was_deleted_from_another_namespace_has_its_names)
{
	g_autofree char *php = command_for("$0/shop");
	struct child target = child_start(
		"unshare --mount sh -c 'mount -t tmpfs none $0 && cp %s $0/shop && exec %s -r \"$1\"' "
		"$(dirname %s) '" SPIN "unlink(PHP_BINARY); echo \"ready\\n\"; spin(60);'",
		TEST_PHP, php, scratch_path("shop"));

	child_read_line(&target);

	struct recorded moved = record("-F 499 -d 300ms --frames lang -p %d", target.pid);

	child_finish(&target, SIGKILL);
	assert_share(moved.folded, "^shop;{main}[^;]*;spin", 0.99);
}
END_TEST

START_TEST(short_processes_and_their_children_have_their_own_names)
{
	write_file(
		scratch_path("short.php"),
		"<?php " SPIN "function work() { spin(0.03); } work();\n"
		"if ($argv[1]) passthru('exec ' . PHP_BINARY . ' -n ' . __FILE__ . ' ' . --$argv[1]);\n"
		"else passthru('exec perl -e \"sub rest { 1 until times > 0.1 } rest\"');");

	struct recorded chain = record("-F 999 --frames lang -- %s %s 10", php_in(PHP_PLAIN),
				       scratch_path("short.php"));

	/* 330, less five standard deviations. */
	ck_assert_int_ge(folded_sum(chain.folded, "^php[^;]*;{main} [^;]*;work;spin"), 240);
	assert_share(folded_select(chain.folded, "spin|{main}"), "^php", 1);
	assert_contains(chain.folded, "\nperl;");
}
END_TEST

START_TEST(the_jit_is_unwound_after_its_process_has_ended)
{
	g_autofree char *script =
		g_strdup_printf("%s" PHP_PROGRAM("split") " 0.3", php_in(php_mode_count() - 1));
	struct recorded late = record_while_stopped("-F 999 --frames all", script);

	assert_share(folded_select(late.folded, "PHP_SHA1Update"), ";zend_execute;execute_ex;", 1);
}
END_TEST

START_TEST(odd_names_stay_text)
{
	write_file(scratch_path("a;b\n\033[m\xe9 7.php"),
		   "<?php " SPIN "function caf\xe9() { spin(0.1); } caf\xe9();");

	struct recorded odd = record("-F 499 --frames lang -- %s $(dirname %s)/a*.php",
				     php_in(PHP_PLAIN), scratch_path("a"));
	const char *spinning = folded_select(odd.folded, "spin");

	ck_assert(g_utf8_validate(odd.folded, -1, NULL) && !strchr(odd.folded, '\033'));
	assert_share(spinning, "^php[^;]*;{main} \\([^;]* 7\\.php\\);caf[^;]+;spin", 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_table_agrees_with_the_headers);
	tcase_add_loop_test(
		tests, a_build_that_is_unknown_or_wrong_gives_native_frames_and_a_warning, 0, 3);
	tcase_add_test(tests, a_renamed_php_that_was_deleted_from_another_namespace_has_its_names);
	tcase_add_test(tests, short_processes_and_their_children_have_their_own_names);
	tcase_add_test(tests, the_jit_is_unwound_after_its_process_has_ended);
	tcase_add_test(tests, odd_names_stay_text);
}
