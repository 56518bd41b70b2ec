#include "support/bench.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return (values[count / 2] + values[(count - 1) / 2]) / 2;
}

double print_figure(const char *name, double *values, size_t count, const char *unit)
{
	double middle = median(values, count);

	printf("%-60s %9.4g %s (%.4g to %.4g)\n", name, middle, unit, values[0], values[count - 1]);
	fflush(stdout);
	return middle;
}

const char *build_program(enum build build)
{
	static const char *baseline;

	if (build == BASELINE && !baseline)
		baseline = g_strchomp(g_strdup(run_ok("scripts/build-baseline.sh").out));
	return build == BASELINE ? baseline : WHOLESTACK;
}

void use_build(enum build build)
{
	record_with(build_program(build));
}

struct child agent_start(enum build build, int pid, int period_seconds)
{
	return child_start("%s agent --period %d --dir %s%d --pid %d 2>/dev/null",
			   build_program(build), period_seconds, scratch_path("profiles"), build,
			   pid);
}

void print_comparison(const char *name, double values[BUILDS][ROUNDS], const char *unit)
{
	g_autofree char *baseline = g_strconcat(name, ", baseline", NULL);
	g_autofree char *ratio = g_strconcat(name, ", ratio", NULL);
	double ratios[ROUNDS];

	for (int round = 0; round < ROUNDS; round++)
		ratios[round] = values[THIS_BUILD][round] / values[BASELINE][round];
	print_figure(name, values[THIS_BUILD], ROUNDS, unit);
	print_figure(baseline, values[BASELINE], ROUNDS, unit);
	print_figure(ratio, ratios, ROUNDS, "of the baseline");
}

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/*
 * An interrupt shows as a gap between two readings of the clock. The timer's own are told from
 * others by the empty record that each leaves. It runs at the profiler's rate, since a faster one
 * would find the caches warmer.
 */
double bare_interrupt_us(void)
{
	enum {
		HZ = 99,
		GAPS = 200,
		RING_BYTES = 2 * 4096
	};
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.freq = true,
		.sample_freq = HZ,
		.wakeup_events = 2 * GAPS,
	};
	int fd = (int)syscall(SYS_perf_event_open, &timer, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	volatile struct perf_event_mmap_page *ring =
		mmap(NULL, RING_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	double gaps[GAPS], before_last = now_us(), last = before_last;

	ck_assert(ring != MAP_FAILED);
	for (size_t count = 0, seen = 0; count < GAPS;) {
		size_t head = ring->data_head;
		double now = now_us();

		if (head != seen)
			gaps[count++] = now - before_last;
		seen = head;
		before_last = last;
		last = now;
	}
	munmap((void *)ring, RING_BYTES);
	close(fd);
	return median(gaps, GAPS);
}

double cpu_seconds_of(int pid)
{
	clockid_t clock;
	struct timespec used;

	ck_assert_int_eq(clock_getcpuclockid(pid, &clock), 0);
	clock_gettime(clock, &used);
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

double profiler_cpu_seconds(const struct recorded *recorded)
{
	return (double)recorded_stat(recorded, "profiler_cpu_us") / 1e6 +
	       (double)recorded_stat(recorded, "bpf_run_ns") / 1e9;
}

void time_bpf_programs(void)
{
	ck_assert_int_ge(bpf_enable_stats(BPF_STATS_RUN_TIME), 0);
}

double bpf_us_per_sample(const struct recorded *recorded)
{
	return (double)recorded_stat(recorded, "bpf_run_ns") / 1e3 /
	       (double)recorded_stat(recorded, "samples");
}

void print_quality(const char *workload, const struct recorded *recorded)
{
	printf("%s: %" G_GINT64_FORMAT " samples, %.2f%% whole, %.3f%% of language frames named\n",
	       workload, recorded_stat(recorded, "samples"), 100 * recorded_whole(recorded),
	       100 - 100.0 * (double)recorded_stat(recorded, "unnamed_frames") /
			       (double)recorded_stat(recorded, "language_frames"));
}
