/* The time that BPF takes for one sample at 99 Hz, beside the interrupt that it runs in. */
#include "support/bench.h"
#include "support/runtime/java.h"
#include "support/runtime/perl.h"
#include "support/runtime/php.h"
#include "support/runtime/python.h"
#include "support/runtime/ruby.h"

static struct recorded record_rdoc(const char *options)
{
	return record("%s -- rdoc3.1 -q --dry-run /usr/lib/ruby/3.1.0/rubygems", options);
}

static void measure(const char *name, struct recorded (*workload)(const char *options),
		    const char *options)
{
	double walked[BUILDS][ROUNDS], ratio[BUILDS][ROUNDS];
	double bare[ROUNDS], depth[ROUNDS], reused[ROUNDS], whole[ROUNDS], named[ROUNDS];

	time_bpf_programs();
	for (int round = 0; round < ROUNDS; round++) {
		struct recorded recorded;

		bare[round] = bare_interrupt_us();
		for (enum build build = BASELINE; build < BUILDS; build++) {
			use_build(build);
			recorded = workload(options);
			walked[build][round] = bpf_us_per_sample(&recorded);
			ratio[build][round] = walked[build][round] / bare[round];
		}
		reused[round] = (double)recorded_stat(&recorded, "reused_frames") /
				(double)recorded_stat(&recorded, "samples");
		depth[round] = (double)recorded_stat(&recorded, "language_frames") /
			       (double)recorded_stat(&recorded, "samples");
		whole[round] = 100 * recorded_whole(&recorded);
		named[round] = 100 - 100 * (double)recorded_stat(&recorded, "unnamed_frames") /
					     (double)recorded_stat(&recorded, "language_frames");
	}
	puts(name);
	print_figure("  language frames", depth, ROUNDS, "");
	print_figure("  language frames with a name", named, ROUNDS, "%");
	print_figure("  whole stacks", whole, ROUNDS, "%");
	print_figure("  reused frames, native ones included", reused, ROUNDS, "");
	print_comparison("  BPF time of a sample", walked, "us");
	print_figure("  a bare timer interrupt", bare, ROUNDS, "us");
	print_figure("  BPF time of a sample", ratio[THIS_BUILD], ROUNDS, "interrupts");
	print_figure("  BPF time of a sample, baseline", ratio[BASELINE], ROUNDS, "interrupts");
}

static struct recorded record_running(const char *options)
{
	return record("%s", options);
}

START_TEST(a_hundred_ruby_methods)
{
	struct child ruby = child_start("ruby " RUBY_PROGRAM("ladder") " 100");
	g_autofree char *options = g_strdup_printf("-d 5 -p %d", ruby.pid);

	child_read_line(&ruby);
	measure("100 Ruby methods", record_running, options);
	child_finish(&ruby, SIGKILL);
}
END_TEST

START_TEST(a_hundred_php_functions)
{
	struct child php = child_start("%s" PHP_PROGRAM("ladder") " 100", php_in(PHP_PLAIN));
	g_autofree char *options = g_strdup_printf("-d 5 -p %d", php.pid);

	child_read_line(&php);
	measure("100 PHP functions", record_running, options);
	child_finish(&php, SIGKILL);
}
END_TEST

START_TEST(redmine)
{
	struct child puma = redmine_start();
	struct child load = redmine_load();
	g_autofree char *options = g_strdup_printf("-d 15 -p %d", puma.pid);

	measure("Redmine", record_running, options);
	child_finish(&load, SIGKILL);
	child_finish(&puma, SIGKILL);
}
END_TEST

START_TEST(commands)
{
	static const struct {
		const char *name;
		struct recorded (*record)(const char *options);
	} workloads[] = {
		{ "rdoc", record_rdoc },
		{ "perltidy", record_perltidy },
		{ "lib2to3", record_lib2to3 },
		{ "javac", record_javac },
	};

	measure(workloads[_i].name, workloads[_i].record, "");
}
END_TEST

/* Most of javac's samples are of the compiler's threads. */
START_TEST(java_threads_of_javac)
{
	double whole[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		struct recorded javac = record_javac("-F 499 --threads");

		whole[round] = 100 - 100 * folded_share(java_threads(&javac),
							"\\[(unwind failed|truncated|unnamed)");
	}
	print_figure("javac: whole stacks of Java threads", whole, ROUNDS, "%");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_hundred_ruby_methods);
	tcase_add_test(tests, a_hundred_php_functions);
	tcase_add_test(tests, redmine);
	tcase_add_loop_test(tests, commands, 0, 4);
	tcase_add_test(tests, java_threads_of_javac);
}
