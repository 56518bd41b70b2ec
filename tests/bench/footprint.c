/* The profiler's own start, memory and idle time, and how they grow with the work. */
#include "format/read.h"
#include "support/bench.h"
#include "support/runtime/java.h"
#include "support/runtime/ruby.h"

enum {
	LONG_ROUNDS = 3
};

static struct child start_ladder(int rungs)
{
	struct child ruby = child_start("ruby " RUBY_PROGRAM("ladder") " %d", rungs);

	child_read_line(&ruby);
	return ruby;
}

static struct child start_sleeper(void)
{
	struct child ruby = child_start("ruby -e 'puts 1; STDOUT.flush; sleep'");

	child_read_line(&ruby);
	return ruby;
}

/* The start has work for two cores, and a busy target takes one. */
START_TEST(launch)
{
	struct child ruby = _i ? start_sleeper() : start_ladder(100);
	double seconds[BUILDS][ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		for (enum build build = 0; build < BUILDS; build++) {
			use_build(build);

			gint64 launch_ns = 1000 * g_get_real_time();
			g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
			g_autoptr(Profile) profile = profile_read(
				record("-d 0.05 -p %d", ruby.pid).saved, warnings, NULL);

			/* The first tick comes at most one period after the profile's start. */
			seconds[build][round] =
				(double)(profile->start_ns + profile->period_ns - launch_ns) / 1e9;
		}
	}
	child_finish(&ruby, SIGKILL);
	print_comparison(_i ? "From launch to the first tick, Ruby asleep"
			    : "From launch to the first sample, Ruby busy",
			 seconds, "s");
}
END_TEST

/* Records for two seconds and then for that many, and prints the steady state of the latter. */
static void watch(const char *name, int pid, int seconds)
{
	double megabytes[LONG_ROUNDS], user[LONG_ROUNDS], bpf[LONG_ROUNDS];

	time_bpf_programs();
	for (int round = 0; round < LONG_ROUNDS; round++) {
		struct recorder recorder = recorder_start("-p %d", pid);

		g_usleep(2 * G_USEC_PER_SEC);

		double before = cpu_seconds_of(recorder.child.pid);

		g_usleep((gulong)seconds * G_USEC_PER_SEC);
		user[round] = 100 * (cpu_seconds_of(recorder.child.pid) - before) / seconds;

		const char *resident =
			run_ok("sed -n 's/^VmRSS://p' /proc/%d/status", recorder.child.pid).out;
		struct recorded recorded = recorder_finish(&recorder, SIGINT);

		megabytes[round] = (1024 * g_ascii_strtod(resident, NULL) +
				    (double)recorded_stat(&recorded, "bpf_map_bytes")) /
				   1e6;
		bpf[round] = (double)recorded_stat(&recorded, "bpf_run_ns") / 10 /
			     (double)recorded_stat(&recorded, "duration_us");
	}
	puts(name);
	print_figure("  resident memory and BPF maps", megabytes, LONG_ROUNDS, "MB");
	print_figure("  CPU time in user space", user, LONG_ROUNDS, "% of a core");
	print_figure("  CPU time in BPF", bpf, LONG_ROUNDS, "% of a core");
}

static double timer_interrupts_a_second(void)
{
	const char *count =
		"awk '/LOC:/ { for (i = 2; $i ~ /^[0-9]/; i++) sum += $i; print sum / (i - 2) }' /proc/interrupts";
	double before = g_ascii_strtod(run_ok("%s", count).out, NULL);

	g_usleep(2 * G_USEC_PER_SEC);
	return (g_ascii_strtod(run_ok("%s", count).out, NULL) - before) / 2;
}

/* The kernel does not time these interrupts, so each is taken to cost as much as on a busy CPU. */
static void print_timers_cost(int pid)
{
	double added[LONG_ROUNDS], share[LONG_ROUNDS];

	for (int round = 0; round < LONG_ROUNDS; round++) {
		double alone = timer_interrupts_a_second();
		struct recorder recorder = recorder_start("-p %d", pid);

		added[round] = timer_interrupts_a_second() - alone;
		recorder_finish(&recorder, SIGINT);
		share[round] = added[round] * bare_interrupt_us() / 1e4;
	}
	print_figure("  more interrupts on each idle CPU", added, LONG_ROUNDS, "a second");
	print_figure("  their time", share, LONG_ROUNDS, "% of that CPU");
}

START_TEST(idle_target)
{
	struct child ruby = start_sleeper();

	watch("A Ruby process that sleeps", ruby.pid, 8);
	print_timers_cost(ruby.pid);
	child_finish(&ruby, SIGKILL);
}
END_TEST

START_TEST(depth_and_duration)
{
	static const int cases[][2] = { { 100, 4 }, { 1000, 4 }, { 100, 40 } };
	struct child ruby = start_ladder(cases[_i][0]);
	g_autofree char *name = g_strdup_printf("A busy Ruby process, %d methods deep, for %d s",
						cases[_i][0], cases[_i][1]);

	watch(name, ruby.pid, cases[_i][1]);
	child_finish(&ruby, SIGKILL);
}
END_TEST

START_TEST(processes)
{
	int count = _i ? 200 : 20;
	g_autofree char *name = g_strdup_printf("%d processes of the four runtimes", count);
	struct child crowd = child_start("tests/programs/crowd.sh %d %s", count / 4,
					 java_command(TEST_JAVA, "-Xmx32m -XX:+UseSerialGC"));

	for (int i = 0; i < count; i++)
		child_read_line(&crowd);
	watch(name, crowd.pid, 10);
	child_finish(&crowd, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, launch, 0, 2);
	tcase_add_test(tests, idle_target);
	tcase_add_loop_test(tests, depth_and_duration, 0, 3);
	tcase_add_loop_test(tests, processes, 0, 2);
}
