/* One recording of every process, with three runtimes at work in it. */
#include "support/recorded.h"

/* Each works for a second of CPU time, in a method and a file that tell its language. */
static const struct {
	const char *interpreter;
	const char *file;
	const char *source;
	const char *stack;
} programs[] = {
	{ "ruby", "one.rb",
	  "class Gem1\n"
	  "  def cut = (i = 0; i += 1 while i < 100_000)\n"
	  "end\n"
	  "Gem1.new.cut while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < 1\n",
	  ";<main> \\([^;]*one.rb:4\\);Gem1#cut \\([^;]*one.rb:2\\)" },
	{ "perl", "two.pl",
	  "sub Camel::walk { my $i = 0; $i++ while $i < 100_000 }\n"
	  "Camel::walk() while (times)[0] < 1;\n",
	  "two.pl:2\\);Camel::walk \\([^;]*two.pl:1\\)" },
	{ "python3", "three.py",
	  "import time\n"
	  "class Snake:\n"
	  "    def coil(self): sum(range(100_000))\n"
	  "while time.process_time() < 1: Snake().coil()\n",
	  ";<module> \\([^;]*three.py:4\\);Snake.coil \\([^;]*three.py:3\\)" },
};

START_TEST(ruby_perl_and_python_have_their_own_names)
{
	g_autoptr(GString) script = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		write_file(scratch_path(programs[i].file), programs[i].source);
		g_string_append_printf(script, "/usr/bin/%s %s & ", programs[i].interpreter,
				       scratch_path(programs[i].file));
	}

	struct recorded all =
		record_everything("-F 499 --lines", g_string_append(script, "wait")->str);

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
		g_autofree char *process = g_strdup_printf("^%s;", programs[i].interpreter);
		const char *own = folded_select(all.folded, process);

		/* The rest is its start, and the time until the profiler has read its files. */
		assert_share(own, programs[i].stack, 0.5);
		ck_assert_int_eq(folded_sum(all.folded, programs[i].file),
				 folded_sum(own, programs[i].file));
	}
}
END_TEST

START_TEST(perl_that_forks_and_then_runs_ruby_keeps_each_part_apart)
{
	struct recorded both = record(
		"-F 499 --frames lang -- /usr/bin/perl -e 'sub Shop::total { $n++ for 1 .. 1e5 } "
		"fork; Shop::total() until times > 0.3; wait; exec @ARGV' /usr/bin/ruby -e "
		"'def total = 100000.times {}; total until Process.times.utime > 0.8'");

	assert_share(both.folded, "^perl;<main> \\(-e\\);Shop::total$", 0.25);
	assert_share(both.folded, "^ruby;<main> \\(-e\\);Object#total", 0.2);
	ck_assert_str_eq(folded_select(both.folded, "^perl;.*Object#|^ruby;.*Shop::"), "");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, ruby_perl_and_python_have_their_own_names);
	tcase_add_test(tests, perl_that_forks_and_then_runs_ruby_keeps_each_part_apart);
}
