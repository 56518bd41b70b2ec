#include "capture/triggers.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wholestack.skel.h"

static void detach(gpointer link)
{
	bpf_link__destroy(link);
}

GPtrArray *triggers_new(void)
{
	return g_ptr_array_new_with_free_func(detach);
}

bool attach_clocks(struct wholestack_bpf *bpf, u32 frequency, GPtrArray *links, GError **error)
{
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

		struct bpf_link *link =
			fd < 0 ? NULL : bpf_program__attach_perf_event(bpf->progs.on_tick, fd);

		if (!link)
			return failed(error, "cannot start a clock on CPU %d: %s", cpu,
				      g_strerror(errno));
		g_ptr_array_add(links, link);
	}
	return true;
}

bool attach_usdt(struct wholestack_bpf *bpf, const struct event *event, u32 pid,
		 const struct code_file *file, GPtrArray *links, GError **error)
{
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file->fd);

	if (!elf || !elf_file_section(elf, ".note.stapsdt", &(GElf_Shdr){ 0 }))
		return true;

	struct bpf_link *link = bpf_program__attach_usdt(bpf->progs.on_usdt, (pid_t)pid, path,
							 event->provider, event->probe, NULL);

	if (link)
		g_ptr_array_add(links, link);
	else if (errno != ENOENT && errno != ESRCH)
		return failed(error,
			      "cannot attach %s in %s: %s; WHOLESTACK_DEBUG=1 shows the reason",
			      event->name, file->path, g_strerror(errno));
	return true;
}
