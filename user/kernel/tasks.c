#include "kernel/tasks.h"

#include <errno.h>
#include <unistd.h>

#include "kernel/object.h"

/* Over one thread, the threads of one process, or with zeros all tasks. */
static GArray *iterate(const struct bpf_program *program, union bpf_iter_link_info tasks,
		       guint element_size, GError **error)
{

	LIBBPF_OPTS(bpf_iter_attach_opts, options, .link_info = &tasks,
		    .link_info_len = sizeof(tasks));
	struct bpf_link *link = bpf_program__attach_iter(program, &options);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	u8 buffer[1 << 14];
	ssize_t count = -1;

	/* EAGAIN: the kernel took a break after many tasks that gave no output. */
	while (fd >= 0 &&
	       ((count = read(fd, buffer, sizeof(buffer))) > 0 || (count && errno == EAGAIN)))
		g_byte_array_append(bytes, buffer, MAX(count, 0));
	if (count < 0)
		(void)failed(error, "cannot list the target's tasks: %s", g_strerror(errno));
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return count < 0 ? NULL
			 : g_array_append_vals(g_array_new(FALSE, FALSE, element_size), bytes->data,
					       bytes->len / element_size);
}

GArray *kernel_iterate(const struct kernel *kernel, const char *program, guint element_size,
		       GError **error)
{
	return iterate(kernel_program(kernel, program), (union bpf_iter_link_info){ 0 },
		       element_size, error);
}

static int by_pid(const void *left, const void *right)
{
	const struct adopted_process *a = left, *b = right;

	return (int)a->pid - (int)b->pid;
}

GArray *kernel_adopt_processes(const struct kernel *kernel, GError **error)
{
	GArray *entries =
		kernel_iterate(kernel, "adopt_processes", sizeof(struct adopted_process), error);

	if (!entries)
		return NULL;
	g_array_sort(entries, by_pid);

	struct adopted_process *processes = (void *)entries->data;
	guint count = 0;

	for (guint i = 0; i < entries->len; i++) {
		if (count && processes[count - 1].pid == processes[i].pid)
			processes[count - 1].running |= processes[i].running;
		else
			processes[count++] = processes[i];
	}
	return g_array_set_size(entries, count);
}

GArray *kernel_snapshot_threads(const struct kernel *kernel, u32 pid)
{
	return iterate(kernel->bpf->progs.snapshot_threads,
		       (union bpf_iter_link_info){ .task.pid = pid },
		       sizeof(struct thread_snapshot), NULL)
		       ?: g_array_new(FALSE, FALSE, sizeof(struct thread_snapshot));
}

u64 kernel_address_space(const struct kernel *kernel, u32 tid)
{
	g_autoptr(GArray) found =
		iterate(kernel->bpf->progs.find_address_space,
			(union bpf_iter_link_info){ .task.tid = tid }, sizeof(u64), NULL);

	return found && found->len ? g_array_index(found, u64, 0) : 0;
}

void kernel_add_runtime(const struct kernel *kernel, u32 key, struct runtime_place place)
{
	kernel_run(kernel->bpf->progs.add_runtime, key, place.file, place.address);
}
