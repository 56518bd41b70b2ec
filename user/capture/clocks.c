#include "capture/clocks.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

bool attach_clocks(struct capture *capture, const struct bpf_program *program, GError **error)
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

	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &clock, -1, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		if (fd < 0 && errno == ENODEV) /* offline */
			continue;
		if (fd < 0 && errno == EINVAL)
			return failed(error,
				      "the kernel will not sample at %u Hz: lower -F, or raise "
				      "kernel.perf_event_max_sample_rate",
				      frequency);

		struct bpf_link *link = fd < 0 ? NULL : bpf_program__attach_perf_event(program, fd);

		if (!link)
			return failed(error, "cannot start a clock on CPU %d: %s", cpu,
				      g_strerror(errno));
		g_ptr_array_add(capture->links, link);
	}
	return true;
}
