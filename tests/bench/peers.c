/* What profiling at 99 Hz costs, in the profiler's CPU time and in the target's, beside the peers.
 */
#include "support/bench.h"
#include "support/runtime/python.h"
#include "support/runtime/ruby.h"

enum {
	PERIOD_SECONDS = 10
};

/* The starts of command lines. */
#define RBSPY                                                                                      \
	"rbspy record --silent --rate 99 --format collapsed --file /dev/null --raw-file /dev/null "
#define PY_SPY "py-spy record --rate 99 --format raw --output /dev/null "

static void install_peers(void)
{
	g_autofree char *folder = g_build_filename(
		g_getenv("WHOLESTACK_CACHE") ?: "/var/cache/wholestack", "peers", NULL);
	g_autofree char *path = g_strdup_printf("%s:%s/bin", g_getenv("PATH"), folder);

	run_ok("scripts/conda-install.sh %s rbspy py-spy", folder);
	g_setenv("PATH", path, TRUE);
}

static double seconds_used(int profiler)
{
	const char *in_bpf =
		run_ok("cat /proc/%d/fdinfo/* 2>/dev/null | awk '/^run_time_ns/ { sum += $2 } END { print sum / 1e9 }'",
		       profiler)
			.out;

	return cpu_seconds_of(profiler) + g_ascii_strtod(in_bpf, NULL);
}

/* Returns once it takes stacks. The peers give no sign of that, so they are given a second. */
static struct child start_on(int target, const char *prefix, const char *profiler)
{
	if (g_str_has_prefix(profiler, WHOLESTACK))
		return profiler_start("%s %s --ready-fd 3 --pid %d >/dev/null 2>&1", prefix,
				      profiler, target);

	struct child peer = child_start("%s %s --pid %d >/dev/null 2>&1", prefix, profiler, target);

	g_usleep(G_USEC_PER_SEC);
	return peer;
}

/* Ends the profiler. Its start and its first period are left out. */
static void measure_steady_shares(struct child profiler, double shares[ROUNDS])
{
	g_usleep(3 * PERIOD_SECONDS * G_USEC_PER_SEC / 2);
	for (int round = 0; round < ROUNDS; round++) {
		double before = seconds_used(profiler.pid);

		g_usleep(PERIOD_SECONDS * G_USEC_PER_SEC);
		shares[round] = 100 * (seconds_used(profiler.pid) - before) / PERIOD_SECONDS;
	}
	ck_assert_int_eq(child_finish(&profiler, SIGKILL), 128 + SIGKILL);
}

/* The agent names and writes a profile in each period, which a recording would do only at its end.
 */
static void compare_cpu(const char *workload, int pid, const char *peer_name, const char *peer)
{
	double ours[BUILDS][ROUNDS], theirs[ROUNDS];

	time_bpf_programs();
	for (enum build build = 0; build < BUILDS; build++)
		measure_steady_shares(agent_start(build, pid, PERIOD_SECONDS), ours[build]);
	measure_steady_shares(start_on(pid, "", peer), theirs);
	printf("The profiler's CPU time on %s\n", workload);
	print_comparison("  wholestack, BPF included", ours, "% of a core");

	double share = print_figure(peer_name, theirs, ROUNDS, "% of a core");

	printf("  The peer takes %.1f times as much, and %.1f times the baseline's\n",
	       share / ours[THIS_BUILD][ROUNDS / 2], share / ours[BASELINE][ROUNDS / 2]);
	fflush(stdout);
}

START_TEST(cpu_on_redmine)
{
	struct child puma = redmine_start();
	struct child load = redmine_load();

	install_peers();
	compare_cpu("Redmine", puma.pid, "  rbspy --nonblocking", RBSPY "--nonblocking");
	child_finish(&load, SIGKILL);
	child_finish(&puma, SIGKILL);
}
END_TEST

START_TEST(cpu_on_lib2to3)
{
	struct child python = child_start(
		"/usr/bin/python3 -W ignore >/dev/null 2>&1 -c 'from lib2to3.main import main\n"
		"while True: main(\"lib2to3.fixes\", [\"-p\", \"/usr/lib/python3.11/email\", \"/usr/lib/python3.11/asyncio\"])'");

	install_peers();
	compare_cpu("lib2to3", python.pid, "  py-spy --nonblocking", PY_SPY "--nonblocking");
	child_finish(&python, SIGKILL);
}
END_TEST

#define RUBY_GAPS "ruby " RUBY_PROGRAM("ladder") " 100 gaps"
#define PYTHON_GAPS "/usr/bin/python3 " PYTHON_PROGRAM("gaps.py")
#define OURS WHOLESTACK " record -o /dev/null -f folded"

static const struct {
	const char *name;
	const char *target;
	const char *profiler;
} settings[] = {
	{ "Ruby, alone", RUBY_GAPS },
	{ "Ruby, wholestack", RUBY_GAPS, OURS },
	{ "Ruby, rbspy", RUBY_GAPS, RBSPY },
	{ "Ruby, rbspy --nonblocking", RUBY_GAPS, RBSPY "--nonblocking" },
	{ "Ruby, stackprof", RUBY_GAPS " stackprof" },
	{ "Ruby, perf with DWARF", RUBY_GAPS,
	  "perf record -N -e cpu-clock -F 99 --call-graph dwarf -o /dev/null" },
	{ "Python, alone", PYTHON_GAPS },
	{ "Python, wholestack", PYTHON_GAPS, OURS },
	{ "Python, py-spy", PYTHON_GAPS, PY_SPY },
	{ "Python, py-spy --native", PYTHON_GAPS, PY_SPY "--native" },
	{ "Python, py-spy --nonblocking", PYTHON_GAPS, PY_SPY "--nonblocking" },
};

START_TEST(time_lost_by_a_spinning_program)
{
	g_autofree char *name = g_strdup_printf("Time lost: %s", settings[_i].name);
	double lost[ROUNDS];

	install_peers();
	for (int round = 0; round < ROUNDS; round++) {
		/* On a CPU apart from the profiler's, so that this is not the profiler's own time.
		 */
		struct child target = child_start("taskset -c 0 %s", settings[_i].target);

		child_read_line(&target);

		struct child profiler = settings[_i].profiler ? start_on(target.pid, "taskset -c 1",
									 settings[_i].profiler)
							      : child_start("cat");

		fputs("go\n", target.in);
		fflush(target.in);
		lost[round] = g_ascii_strtod(child_read_line(&target), NULL);
		child_finish(&target, 0);
		ck_assert_int_eq(child_finish(&profiler, 0), 0);
	}
	print_figure(name, lost, ROUNDS, "%");
}
END_TEST

/* NYTProf slows every statement a little, which leaves no gaps. */
START_TEST(perltidy_under_nytprof)
{
	static const char *const ways[][2] = {
		{ "perltidy, alone", "/usr/bin/perl" },
		{ "perltidy, wholestack", OURS " -- /usr/bin/perl" },
		{ "perltidy, NYTProf", "NYTPROF=file=/dev/null /usr/bin/perl -d:NYTProf" },
	};
	double seconds[G_N_ELEMENTS(ways)][ROUNDS];

	for (int round = 0; round < ROUNDS; round++)
		for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
			seconds[i][round] = g_ascii_strtod(
				run_ok("%s -MPerl::Tidy -e 'perltidy(argv => \"-npro\", source => $ARGV[0], destination => \\my $tidy); "
				       "print((times)[0] + (times)[1])' /usr/share/perl/5.36/Math/BigFloat.pm",
				       ways[i][1])
					.out,
				NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
		print_figure(ways[i][0], seconds[i], ROUNDS, "s of CPU");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, cpu_on_redmine);
	tcase_add_test(tests, cpu_on_lib2to3);
	tcase_add_loop_test(tests, time_lost_by_a_spinning_program, 0, G_N_ELEMENTS(settings));
	tcase_add_test(tests, perltidy_under_nytprof);
}
