#include "kernel/cpu_events.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/object.h"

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

static bool start(struct cpu_events *events, int cpu)
{
	int fd = (int)syscall(SYS_perf_event_open, &events->settings, -1, cpu, -1,
			      PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno == ENODEV; /* off line */
	events->on_cpu[cpu] =
		(struct cpu_event){ bpf_program__attach_perf_event(events->program, fd), fd };
	if (!events->on_cpu[cpu].link)
		close(fd);
	return events->on_cpu[cpu].link;
}

struct cpu_events *cpu_events_new(const struct kernel *kernel, const char *program,
				  const struct perf_event_attr *settings)
{
	int count = MAX(libbpf_num_possible_cpus(), 0);
	struct cpu_events *events = g_malloc0(sizeof(*events) + count * sizeof(struct cpu_event));

	*events = (struct cpu_events){ *settings, kernel_program(kernel, program),
				       g_get_monotonic_time(), count };
	events->settings.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	for (int cpu = 0; cpu < count; cpu++) {
		if (!start(events, cpu)) {
			int cause = errno;

			cpu_events_free(events);
			errno = cause;
			return NULL;
		}
	}
	return events;
}

struct cpu_events *cpu_timers_new(const struct kernel *kernel, const char *program, u32 frequency,
				  GError **error)
{
	struct perf_event_attr timer = {
		.size = sizeof(timer),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.freq = true,
		.sample_freq = frequency,
		.exclude_idle = true,
		.disabled = true,
	};
	struct cpu_events *timers = cpu_events_new(kernel, program, &timer);

	if (!timers && errno == EINVAL)
		(void)failed(error,
			     "the kernel will not sample at %u Hz: lower -F, or raise "
			     "kernel.perf_event_max_sample_rate",
			     frequency);
	else if (!timers)
		(void)failed(error, "cannot start a timer on each CPU: %s%s", g_strerror(errno),
			     errno == EACCES
				     ? ": run with sudo, or set kernel.perf_event_paranoid to 2"
				     : "");
	return timers;
}

/* The kernel ends an event for good when its CPU goes off line, and tells nobody. */
static bool is_running(struct cpu_event *event)
{
	struct {
		u64 count;
		u64 enabled_ns;
	} reading;
	u64 before = event->enabled_ns;

	if (!event->link || read(event->fd, &reading, sizeof(reading)) != sizeof(reading))
		return false;
	event->enabled_ns = reading.enabled_ns;
	return reading.enabled_ns > before;
}

void cpu_events_revive(struct cpu_events *events)
{
	if (g_get_monotonic_time() - events->last_revival < G_TIME_SPAN_SECOND)
		return;
	for (int cpu = 0; cpu < events->count; cpu++) {
		if (is_running(&events->on_cpu[cpu]))
			continue;
		g_clear_pointer(&events->on_cpu[cpu].link, bpf_link__destroy);
		start(events, cpu);
	}
	events->last_revival = g_get_monotonic_time();
}

void cpu_events_free(struct cpu_events *events)
{
	for (int cpu = 0; cpu < events->count; cpu++)
		bpf_link__destroy(events->on_cpu[cpu].link);
	g_free(events);
}
