#include "support/bench.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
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

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/*
 * An interrupt shows as a gap between two readings of the clock. The timer runs several times as
 * fast as the scheduler's tick, so that the median gap is one of its own.
 */
double bare_interrupt_us(void)
{
	enum {
		HZ = 2999,
		GAPS = 2000,
		SHORTEST_US = 1
	};
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.freq = true,
		.sample_freq = HZ,
	};
	int fd = (int)syscall(SYS_perf_event_open, &timer, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	double gaps[GAPS], last = now_us();

	ck_assert_int_ge(fd, 0);
	for (size_t count = 0; count < GAPS;) {
		double now = now_us();

		if (now - last > SHORTEST_US)
			gaps[count++] = now - last;
		last = now;
	}
	close(fd);
	return median(gaps, GAPS);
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
