#include "kernel/cpu_events.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

struct cpu_event {
	/* NULL while its CPU is off line. It owns the descriptor. */
	struct bpf_link *link;
	int fd;
	u64 enabled_ns;
};

struct cpu_events {
	struct perf_event_attr settings;
	const struct bpf_program *program;
	gint64 last_revival;
	int count;
	struct cpu_event on_cpu[];
};

static bool start(struct cpu_events *clocks, int cpu)
{
	int fd = (int)syscall(SYS_perf_event_open, &clocks->settings, -1, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno == ENODEV; /* off line */
	clocks->on_cpu[cpu] =
		(struct cpu_event){ bpf_program__attach_perf_event(clocks->program, fd), fd };
	if (!clocks->on_cpu[cpu].link)
		close(fd);
	return clocks->on_cpu[cpu].link;
}

bool attach_on_each_cpu(struct capture *capture, const struct perf_event_attr *settings,
			const struct bpf_program *program)
{
	int count = MAX(libbpf_num_possible_cpus(), 0);
	struct cpu_events *clocks = g_malloc0(sizeof(*clocks) + count * sizeof(struct cpu_event));

	*clocks = (struct cpu_events){ *settings, program, g_get_monotonic_time(), count };
	clocks->settings.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	capture->clocks = clocks;
	for (int cpu = 0; cpu < count; cpu++)
		if (!start(clocks, cpu))
			return false;
	return true;
}

bool attach_timers(struct capture *capture, const struct bpf_program *program, GError **error)
{
	u32 frequency = capture->event->frequency;
	struct perf_event_attr clock = {
		.size = sizeof(clock),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.freq = true,
		.sample_freq = frequency,
		.exclude_idle = true,
		.disabled = true,
	};

	if (attach_on_each_cpu(capture, &clock, program))
		return true;
	if (errno == EINVAL)
		return failed(error,
			      "the kernel will not sample at %u Hz: lower -F, or raise "
			      "kernel.perf_event_max_sample_rate",
			      frequency);
	return failed(error, "cannot start a timer on each CPU: %s%s", g_strerror(errno),
		      errno == EACCES ? ": run with sudo, or set kernel.perf_event_paranoid to 2"
				      : "");
}

/* The kernel ends an event for good when its CPU goes off line, and tells nobody. */
static bool is_running(struct cpu_event *clock)
{
	struct {
		u64 count;
		u64 enabled_ns;
	} reading;
	u64 before = clock->enabled_ns;

	if (!clock->link || read(clock->fd, &reading, sizeof(reading)) != sizeof(reading))
		return false;
	clock->enabled_ns = reading.enabled_ns;
	return reading.enabled_ns > before;
}

void cpu_events_revive(struct cpu_events *clocks)
{
	if (!clocks || g_get_monotonic_time() - clocks->last_revival < G_TIME_SPAN_SECOND)
		return;
	for (int cpu = 0; cpu < clocks->count; cpu++) {
		if (is_running(&clocks->on_cpu[cpu]))
			continue;
		g_clear_pointer(&clocks->on_cpu[cpu].link, bpf_link__destroy);
		start(clocks, cpu);
	}
	clocks->last_revival = g_get_monotonic_time();
}

void cpu_events_free(struct cpu_events *clocks)
{
	for (int cpu = 0; cpu < clocks->count; cpu++)
		bpf_link__destroy(clocks->on_cpu[cpu].link);
	g_free(clocks);
}
