/* What each event costs its target, in CPU time, and how soon the output follows a SIGINT. */
#include "support/events.h"
#include <sys/wait.h>
#include <unistd.h>

#include "support/bench.h"

#define QUIET "</dev/null >/dev/null 2>&1"
#define RDOC "ruby tests/programs/ruby/rdoc_objects.rb "
#define JAVA                                                                                       \
	"/usr/lib/jvm/java-17-openjdk-amd64/bin/java -Xmx128m -cp " BUILD_DIR                      \
	"/tests/programs/java Events "

enum {
	EVENT_ROUNDS = 3
};

static const struct workload {
	const char *name, *options, *command;
	/* How many hits it makes; 0 for as many as there are samples; -1 if that is not known. */
	int hits;
} workloads[] = {
	{ "A USDT hit with no walk", "-e usdt:shop:sale -i 1000000", PROBED " rush", 100000 },
	{ "A USDT hit, 6 native frames", "-e usdt:shop:sale", PROBED " rush" },
	{ "A uprobe hit, 6 native frames", "-e uprobe:probed:sell", PROBED " rush" },
	{ "A timed call, 6 native frames", "-e uprobe:probed:sell..return", PROBED " rush",
	  100000 },
	{ "A tracepoint hit", "-e tracepoint:syscalls:sys_enter_write",
	  "dd if=/dev/zero of=/dev/null bs=1 count=100000" },
	{ "A page fault", "-e page-faults", "dd if=/dev/zero of=/dev/null bs=200M count=1" },
	{ "rss, a page fault", "-e rss", GROWER " plant plant plant", 3 * 51200 },
	{ "rss -i 1, a page fault", "-e rss -i 1", GROWER " plant" },
	{ "rss, a system call that is not about memory", "-e rss",
	  "dd if=/dev/zero of=/dev/null bs=1 count=2000000", 4000000 },
	{ "rss on rdoc", "-e rss", RDOC "rubygems/commands", -1 },
	{ "malloc", "-e malloc", LEAKY " 200000", 200000 },
	{ "malloc --live, with its free", "-e malloc --live", LEAKY " 200000", 200000 },
	{ "alloc --live on rdoc", "-e alloc --live", RDOC "rubygems/commands", -1 },
	{ "alloc -i 1 on rdoc", "-e alloc -i 1", RDOC "rubygems/version.rb" },
	{ "gc on rdoc", "-e gc", RDOC "rubygems/commands", -1 },
	{ "alloc in a JVM", "-e alloc", JAVA "alloc", -1 },
	{ "gc in a JVM", "-e gc", JAVA "gc", -1 },
	{ "gc in Python", "-e gc", "/usr/bin/python3 tests/programs/python/collects.py", -1 },
	{ "A call in Ruby", "-e calls", "ruby --disable-gems tests/programs/ruby/fib.rb" },
	{ "A call in Perl", "-e calls", "perl tests/programs/perl/fib.pl" },
	{ "A call in Python", "-e calls", "/usr/bin/python3 tests/programs/python/fib.py" },
	{ "A call in a JVM", "-e calls", JAVA "calls" },
};

/* Waits for the child to exit, and gives the CPU time of the children that it has waited for. */
static double cpu_us_below(struct child *child)
{
	siginfo_t exited;

	waitid(P_PID, child->pid, &exited, WEXITED | WNOWAIT);

	const char *ticks =
		run_ok("sed 's/.*) //' /proc/%d/stat | cut -d' ' -f14,15", child->pid).out;

	ck_assert_int_eq(child_finish(child, 0), 0);
	return 1e6 * (double)(printed_number(ticks, 0) + printed_number(ticks, 1)) /
	       (double)sysconf(_SC_CLK_TCK);
}

static double cpu_us_alone(const char *command)
{
	struct child alone = child_start("sh -c '%s; true' " QUIET, command);

	return cpu_us_below(&alone);
}

START_TEST(the_cost_to_the_target)
{
	const struct workload *workload = &workloads[_i];
	struct recorded probed = { .stats = scratch_path("stats.json") };
	double added[EVENT_ROUNDS], ratios[EVENT_ROUNDS];

	for (int round = 0; round < EVENT_ROUNDS; round++) {
		double alone_us = cpu_us_alone(workload->command);
		struct child profiler =
			child_start(WHOLESTACK " record %s --stats %s -- %s " QUIET,
				    workload->options, probed.stats, workload->command);
		double probed_us = cpu_us_below(&profiler);

		added[round] = (probed_us - alone_us) /
			       (double)(workload->hits ?: recorded_stat(&probed, "samples"));
		ratios[round] = probed_us / MAX(alone_us, 1);
	}
	if (workload->hits >= 0)
		print_figure(workload->name, added, EVENT_ROUNDS, "us");
	else
		print_figure(workload->name, ratios, EVENT_ROUNDS, "times the CPU time");
}
END_TEST

static const struct {
	const char *name, *options, *target;
} stops[] = {
	{ "256 sites in 32 processes", "-e usdt:shop:many",
	  "sh -c 'for i in $(seq 31); do " PROBED " many wait <&3 >/dev/null & done 3<&0; "
	  "exec " PROBED " wait many wait'" },
	{ "malloc --live in a busy Ruby", "-e malloc --live",
	  "ruby -e 'puts; $stdout.flush; loop { \"x\" * 999 }'" },
};

START_TEST(the_output_after_a_sigint)
{
	g_autofree char *written = g_strconcat("Output after SIGINT, ", stops[_i].name, NULL);
	g_autofree char *gone = g_strconcat("Exit after SIGINT, ", stops[_i].name, NULL);
	struct child target = child_start("%s", stops[_i].target);
	double output_ms[ROUNDS], exit_ms[ROUNDS];

	child_read_line(&target);
	for (int round = 0; round < ROUNDS; round++) {
		struct recorder recorder =
			recorder_start("%s -p %d", stops[_i].options, target.pid);

		g_usleep(G_USEC_PER_SEC);

		gint64 start = g_get_monotonic_time();

		kill(recorder.child.pid, SIGINT);
		while (access(recorder.result.stats, F_OK))
			g_usleep(1000);
		output_ms[round] = (double)(g_get_monotonic_time() - start) / 1000;
		recorder_finish(&recorder, 0);
		exit_ms[round] = (double)(g_get_monotonic_time() - start) / 1000;
	}
	child_finish(&target, SIGKILL);
	print_figure(written, output_ms, ROUNDS, "ms");
	print_figure(gone, exit_ms, ROUNDS, "ms");
}
END_TEST

/* Each frame's total in percent of the profile, as a double by its name. */
static GHashTable *shares_of(const char *folded)
{
	GHashTable *shares = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	double total = (double)folded_sum(folded, "");

	for (const char *end; (end = strchr(folded, '\n')); folded = end + 1) {
		const char *value = memrchr(folded, ' ', end - folded);
		g_autofree char *stack = g_strndup(folded, value - folded);
		g_auto(GStrv) frames = g_strsplit(stack, ";", 0);

		for (char **frame = frames; *frame; frame++) {
			if (!g_hash_table_contains(shares, *frame))
				g_hash_table_insert(shares, g_strdup(*frame), g_new0(double, 1));
			if (!g_strv_contains((const char *const *)frame + 1, *frame))
				*(double *)g_hash_table_lookup(shares, *frame) +=
					100 * strtod(value, NULL) / total;
		}
	}
	return shares;
}

static double largest_excess(GHashTable *shares, GHashTable *others)
{
	GHashTableIter iterator;
	gpointer name, share;
	double largest = 0;

	g_hash_table_iter_init(&iterator, shares);
	while (g_hash_table_iter_next(&iterator, &name, &share)) {
		const double *other = g_hash_table_lookup(others, name);

		largest = MAX(largest, *(double *)share - (other ? *other : 0));
	}
	return largest;
}

/* Of every line of Ruby and every class, by its total. */
static double worst_points(GHashTable *fine, const char *folded)
{
	g_autoptr(GHashTable) sampled = shares_of(folded);
	double under = largest_excess(fine, sampled), over = largest_excess(sampled, fine);

	return MAX(under, over);
}

/* Gives the folded stacks, and the target's CPU time. */
static const char *record_sites(enum build build, const char *options, const char *command,
				double *cpu_us)
{
	const char *path = scratch_path("sites.folded");
	struct child profiler = child_start("%s record %s --frames lang --lines -o %s -- %s " QUIET,
					    build_program(build), options, path, command);

	*cpu_us = cpu_us_below(&profiler);
	return read_file(path);
}

static const struct {
	const char *name, *options, *command;
	/* Of the profile that the others are compared with. */
	int interval;
} allocators[] = {
	{ "alloc on a short rdoc", "-e alloc", RDOC "rubygems/commands", 1 },
	/* Its 300,000 samples are within 0.2 points of -i 1, which would take minutes. */
	{ "alloc on rdoc", "-e alloc", RDOC "rubygems", 16 },
	{ "malloc on a short rdoc", "-e malloc", RDOC "rubygems/commands", 1 },
};

START_TEST(allocations_at_the_default_interval)
{
	const char *options = allocators[_i].options, *command = allocators[_i].command;
	g_autofree char *finer = g_strdup_printf("%s -i %d", options, allocators[_i].interval);
	g_autofree char *unit = g_strdup_printf("points from -i %d", allocators[_i].interval);
	g_autofree char *accuracy = g_strconcat(allocators[_i].name, ", the worst site", NULL);
	double costs[BUILDS][ROUNDS], errors[BUILDS][ROUNDS], cpu_us;
	g_autoptr(GHashTable) fine = shares_of(record_sites(THIS_BUILD, finer, command, &cpu_us));

	for (int round = 0; round < ROUNDS; round++) {
		double alone_us = cpu_us_alone(command);

		for (enum build build = 0; build < BUILDS; build++) {
			errors[build][round] =
				worst_points(fine, record_sites(build, options, command, &cpu_us));
			costs[build][round] = cpu_us / alone_us;
		}
	}
	print_comparison(allocators[_i].name, costs, "times the CPU time");
	print_comparison(accuracy, errors, unit);
}
END_TEST

/* The tests do this on one file. */
START_TEST(every_object_of_rdoc)
{
	struct child rdoc = child_start(RDOC "rubygems/commands");
	struct recorded all = record_released("-e alloc -i 1 --focus Object#document", &rdoc);

	printf("rdoc: %ld objects of GC.stat's %ld\n", folded_sum(all.folded, ""),
	       printed_number(all.run.out, 0));
	fflush(stdout);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_cost_to_the_target, 0, G_N_ELEMENTS(workloads));
	tcase_add_loop_test(tests, the_output_after_a_sigint, 0, G_N_ELEMENTS(stops));
	tcase_add_loop_test(tests, allocations_at_the_default_interval, 0,
			    G_N_ELEMENTS(allocators));
	tcase_add_test(tests, every_object_of_rdoc);
}
