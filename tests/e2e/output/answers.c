/* The summary and --own on real programs, and the options that go with them. */
#include <signal.h>

#include "support/recorded.h"
#include "support/spelled_profile.h"

/* In each, `costly` spends its time in a library. */
static const struct {
	const char *file, *source, *command, *costly, *folded;
} programs[] = {
	{ "app.rb",
	  "require 'pp'\ndef costly = (1..200).to_a.pretty_inspect\n"
	  "costly while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < 1\n",
	  "/usr/bin/ruby", "Object#costly .*app.rb:2", "Object#costly" },
	{ "app.py",
	  "import pprint, time\ndef costly(): pprint.pformat(list(range(200)))\nwhile time.process_time() < 1: costly()\n",
	  "/usr/bin/python3", "costly .*app.py:2", "costly" },
	{ "app.pl",
	  "use Text::Wrap;\nsub costly { wrap('', '', 'word ' x 2000) }\ncostly() while (times)[0] < 1;\n",
	  "/usr/bin/perl", "main::costly .*app.pl:2", "main::costly" },
	{ "App.java",
	  "class App {\n  static int costly() { return java.math.BigInteger.valueOf(3).pow(20000).toString().length(); }\n"
	  "  public static void main(String[] words) { for (int i = 0; i < 1500; i++) costly(); }\n}\n",
	  NULL, "App.costly .*App.java:2", "App.costly" },
};

START_TEST(the_summary_names_the_costliest_own_function_and_its_command_works)
{
	const char *path = scratch_path(programs[_i].file);

	write_file(path, programs[_i].source);
	if (!programs[_i].command)
		run_ok("%sc %s", TEST_JAVA, path);

	struct recorded recorded =
		programs[_i].command
			? record("-F 499 -- %s %s", programs[_i].command, path)
			: record("-F 499 -- %s -cp %s App", TEST_JAVA, scratch_path(""));
	const char *summary = run_ok(WHOLESTACK " report -f summary %s", recorded.saved).out;
	const char *own = run_ok(WHOLESTACK " report --own %s", recorded.saved).out;
	g_autofree char *row = g_strdup_printf("%%\\* %s$", programs[_i].costly);
	g_autofree char *leaf = g_strdup_printf(";%s(;\\[[a-z]+\\])*$", programs[_i].folded);
	const char *next = strstr(summary, "  wholestack report");

	assert_matches(summary, row);
	ck_assert_ptr_nonnull(next);
	assert_contains(run_ok(BUILD_DIR "/%.*s", (int)strcspn(next + 2, "\n"), next + 2).out,
			programs[_i].folded);
	ck_assert_int_eq(folded_sum(own, ""), folded_sum(recorded.folded, ""));
	assert_share(folded_select(own, "costly"), leaf, 1);
	assert_share(
		own,
		"^[^;]*(;(\\[.*\\]|<main> .*|<module> .*app.py\\)|main::BEGIN|App.main|[^;]*costly))*$",
		1);
}
END_TEST

START_TEST(a_terminal_gets_the_summary_and_a_pipe_does_not)
{
	g_autofree char *program = g_canonicalize_filename(WHOLESTACK, NULL);
	const char *screen =
		run_ok("cd %s && script -qec '%s record -F 499 -- /usr/bin/ruby -e \"def f = 9**99999; 300.times { f }\"' /dev/null",
		       scratch_path(""), program)
			.out;

	assert_matches(screen, "%\\* Object#f +-e:1");
	assert_matches(screen, "^  wholestack report (wholestack-\\S+) (?s).*saved as \\1:");
	assert_matches(run_ok(WHOLESTACK " report %s/*.pb.gz", scratch_path("")).out,
		       "^ruby;.*;Object#f.* \\d+$");
}
END_TEST

#define STACKS "web-1/1/1;ruby|Job12#name=|/app/a.rb 2\nweb-2/2/2;ruby|Job34#name=|/app/a.rb 3"

static const struct {
	const char *options;
	int status;
	const char *out, *err;
} cases[] = {
	{ "--rename '-\\d$=' --rename 'Job\\d+(?=#)=Job'", 0, "web;Job#name= 5\n", "" },
	{ "--rename '(\\w+)\\=$=\\1 = x' --focus Job12", 0, "web-1;Job12#name = x 2\n", "" },
	{ "--rename 'Job\\d+=Job' -f hprof", 0, "\tJob#name=(a.rb:Unknown line)\n", "" },
	{ "--rename Job", 2, "", "--rename takes RE=TEXT" },
	{ "--rename '(=x'", 2, "", "--rename: Error while compiling" },
	{ "--rename 'a=\\q'", 2, "", "unknown escape sequence" },
	{ "--own-match '['", 2, "", "--own-match: Error while compiling" },
	{ "--sort name", 2, "", "--sort takes self or total, not 'name'" },
	{ "--sort total", 0, "", "--sort orders only tables" },
	{ "-o /dev/null", 0, "", "" },
	{ "-o /dev/stdout", 0, "web-1;Job12#name= 2\n", "" },
	{ "-f top -o $folder/b.pb.gz", 0, "",
	  "b.pb.gz is named as a pprof file, and -f writes it as top" },
	{ "-f tree -o $folder/b.txt", 0, "", "" },
};

START_TEST(options_do_what_they_say_or_name_the_mistake)
{
	struct run result =
		run("folder=%s; " WHOLESTACK " report %s %s", scratch_path(""),
		    made_file(spelled_profile("cpu", STACKS), "a.pb.gz"), cases[_i].options);

	ck_assert_int_eq(result.status, cases[_i].status);
	assert_contains(result.out, cases[_i].out);
	assert_contains(result.err, cases[_i].err);
	ck_assert_msg(!*result.err == !*cases[_i].err, "%s", result.err);
}
END_TEST

START_TEST(record_says_into_a_pipe_that_it_has_begun_and_dump_lists_the_workers)
{
	struct child master = child_start(
		"/usr/bin/perl -e '$| = 1; sub work { <STDIN> } "
		"for (1, 2) { next if fork; print qq($$\\n); work(); exit } 1 while wait > 0'");
	int workers[] = { (int)strtol(child_read_line(&master), NULL, 10),
			  (int)strtol(child_read_line(&master), NULL, 10) };
	struct child profiler =
		child_start(WHOLESTACK " record -p %d -o /dev/null 2>&1", master.pid);
	const char *dump = run_ok(WHOLESTACK " dump -p %d,%d", master.pid, workers[0]).out;
	g_auto(GStrv) processes = g_regex_split_simple("^process ", dump, G_REGEX_MULTILINE, 0);

	assert_contains(child_read_line(&profiler), "wholestack: recording;");
	ck_assert_int_eq(child_finish(&profiler, SIGINT), 0);
	ck_assert_int_eq(g_strv_length(processes), 4);
	ck_assert_int_eq(strtol(processes[1], NULL, 10), master.pid);
	ck_assert_int_eq(strtol(processes[2], NULL, 10) + strtol(processes[3], NULL, 10),
			 workers[0] + workers[1]);
	assert_contains(processes[3], "<main> (-e:1)");
	ck_assert_int_eq(child_finish(&master, 0), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests,
			    the_summary_names_the_costliest_own_function_and_its_command_works, 0,
			    G_N_ELEMENTS(programs));
	tcase_add_test(tests, a_terminal_gets_the_summary_and_a_pipe_does_not);
	tcase_add_loop_test(tests, options_do_what_they_say_or_name_the_mistake, 0,
			    G_N_ELEMENTS(cases));
	tcase_add_test(tests, record_says_into_a_pipe_that_it_has_begun_and_dump_lists_the_workers);
}
