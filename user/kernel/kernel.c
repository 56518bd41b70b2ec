#include "kernel/kernel.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernel/preflight.h"
#include "trigger/event.h"
#include "wholestack.skel.h"

static int print_libbpf_message(enum libbpf_print_level level, const char *format,
				va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

volatile struct control *kernel_control(const struct wholestack_bpf *bpf)
{
	return &bpf->bss->control;
}

static bool run_program(const struct bpf_program *program, u64 first, u64 second)
{
	u64 arguments[] = { first, second };
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = arguments,
		    .ctx_size_in = sizeof(arguments));

	return bpf_prog_test_run_opts(bpf_program__fd(program), &options) == 0;
}

static u64 identify_address(const struct wholestack_bpf *bpf, const void *address)
{
	/* There is one place for the answer. */
	static GMutex lock;
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);

	return run_program(bpf->progs.identify_file, (uintptr_t)address, 0)
		       ? kernel_control(bpf)->identified_file
		       : NO_FILE;
}

/* Any other program belongs to an event. */
static bool is_always_loaded(const struct wholestack_bpf *bpf, const struct bpf_program *program)
{
	const struct bpf_program *const always[] = {
		bpf->progs.on_fork,
		bpf->progs.on_exec,
		bpf->progs.on_exit,
		bpf->progs.on_free,
		bpf->progs.adopt_processes,
		bpf->progs.locate_profiler,
		bpf->progs.set_runtime_address,
		bpf->progs.identify_file,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
		if (program == always[i])
			return true;
	return false;
}

static void configure(struct wholestack_bpf *bpf, const struct target *target,
		      const struct event *event, u64 cgroup_id)
{
	u32 slots = CLAMP(2 * libbpf_num_possible_cpus() + 1, 4, MAX_SLOTS);

	bpf->rodata->settings =
		(struct settings){ cgroup_id, target->kind, slots, MAX(event->interval, 1) };
	bpf_map__set_max_entries(bpf->maps.slots, slots);
	bpf_map__set_max_entries(bpf->maps.wanted_pids, target->pids ? target->pids->len : 1);
	/* The verifier's time goes mostly to the walkers, once for each program that calls them. */
	for (struct bpf_program *program = NULL;
	     (program = bpf_object__next_program(bpf->obj, program));)
		bpf_program__set_autoload(program, is_always_loaded(bpf, program));
	event->type->configure(event, bpf);
	for (struct bpf_map *map = NULL; (map = bpf_object__next_map(bpf->obj, map));)
		bpf_map__set_autocreate(map, bpf_map__max_entries(map) > 0);
	bpf_program__set_autoattach(bpf->progs.adopt_processes, false);
	bpf_program__set_autoattach(bpf->progs.snapshot_threads, false);
}

static bool start(struct wholestack_bpf *bpf, const struct target *target, GError **error)
{
	if (wholestack_bpf__load(bpf) || wholestack_bpf__attach(bpf))
		return failed(
			error,
			"the kernel refused the BPF programs: %s: wholestack needs Linux 6.1 or later, "
			"not locked down; WHOLESTACK_DEBUG=1 shows the kernel's reason",
			g_strerror(errno));
	if (!run_program(bpf->progs.locate_profiler, 0, 0) ||
	    identify_address(bpf, start) == NO_FILE)
		return failed(error,
			      "this kernel keeps a process's mappings in a way that wholestack "
			      "does not know: use a newer wholestack");
	for (guint i = 0; target->pids && i < target->pids->len; i++)
		bpf_map_update_elem(bpf_map__fd(bpf->maps.wanted_pids),
				    &g_array_index(target->pids, u32, i),
				    &(u32){ target->awaits_exec }, BPF_ANY);
	return true;
}

struct wholestack_bpf *kernel_load(const struct target *target, const struct event *event,
				   GError **error)
{
	u64 cgroup_id = 0;

	if (!preflight(target, &cgroup_id, error))
		return NULL;
	libbpf_set_print(g_getenv("WHOLESTACK_DEBUG") ? print_libbpf_message : NULL);

	struct wholestack_bpf *bpf = wholestack_bpf__open();

	if (!bpf) {
		(void)failed(error, "cannot open the BPF programs: %s", g_strerror(errno));
		return NULL;
	}
	configure(bpf, target, event, cgroup_id);
	if (!start(bpf, target, error))
		g_clear_pointer(&bpf, kernel_unload);
	return bpf;
}

void kernel_unload(struct wholestack_bpf *bpf)
{
	wholestack_bpf__destroy(bpf);
}

static u64 identify(void *bpf, int fd)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		return NO_FILE;

	u64 id = identify_address(bpf, page);

	munmap(page, 1);
	return id;
}

static bool put(const struct bpf_map *map, const void *key, const void *value)
{
	enum {
		ATTEMPTS = 10,
		PAUSE_US = 200
	};

	/* Elements come from a small pool, which the kernel refills a moment after it runs dry. */
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (bpf_map_update_elem(bpf_map__fd(map), key, value, BPF_ANY) == 0)
			return true;
		if (errno != ENOMEM)
			break;
		g_usleep(PAUSE_US);
	}
	return false;
}

static bool publish_runtime(void *bpf, u64 file, const struct raw_runtime *runtime)
{
	return put(((struct wholestack_bpf *)bpf)->maps.runtimes, &file, runtime);
}

static bool publish_table(void *bpf, u64 file, const GArray *nodes)
{
	const struct bpf_map *map = ((struct wholestack_bpf *)bpf)->maps.unwind_nodes;
	struct unwind_key key = { file, 0 };

	while (key.index < nodes->len &&
	       put(map, &key, &g_array_index(nodes, struct unwind_node, key.index)))
		key.index++;
	if (key.index == nodes->len)
		return true;
	/* A smaller table may still fit. */
	while (key.index--)
		bpf_map_delete_elem(bpf_map__fd(map), &key);
	return false;
}

static void publish_info(void *bpf, u64 file, const struct file_info *info)
{
	put(((struct wholestack_bpf *)bpf)->maps.files, &file, info);
}

static void withdraw(void *context, u64 file)
{
	const struct wholestack_bpf *bpf = context;
	struct unwind_key key = { file, 0 };

	bpf_map_delete_elem(bpf_map__fd(bpf->maps.files), &file);
	bpf_map_delete_elem(bpf_map__fd(bpf->maps.runtimes), &file);
	while (bpf_map_delete_elem(bpf_map__fd(bpf->maps.unwind_nodes), &key) == 0)
		key.index++;
}

void kernel_forget_sent(struct wholestack_bpf *bpf)
{
	kernel_control(bpf)->generation = hash_mix(kernel_control(bpf)->generation, 1);
}

struct catalog_hooks kernel_catalog_hooks(struct wholestack_bpf *bpf)
{
	return (struct catalog_hooks){ bpf,           identify,     publish_runtime,
				       publish_table, publish_info, withdraw };
}

/* Over the threads of one process, or with 0 over all tasks. */
static GArray *iterate(const struct bpf_program *program, u32 pid, guint element_size,
		       GError **error)
{
	union bpf_iter_link_info tasks = { .task.pid = pid };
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

GArray *kernel_iterate(const struct bpf_program *program, guint element_size, GError **error)
{
	return iterate(program, 0, element_size, error);
}

static int by_pid(const void *left, const void *right)
{
	const struct adopted_process *a = left, *b = right;

	return (int)a->pid - (int)b->pid;
}

GArray *kernel_adopt_processes(struct wholestack_bpf *bpf, GError **error)
{
	GArray *entries =
		kernel_iterate(bpf->progs.adopt_processes, sizeof(struct adopted_process), error);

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

GArray *kernel_snapshot_threads(struct wholestack_bpf *bpf, u32 pid)
{
	return iterate(bpf->progs.snapshot_threads, pid, sizeof(struct thread_snapshot), NULL)
		       ?: g_array_new(FALSE, FALSE, sizeof(struct thread_snapshot));
}

void kernel_set_runtime_address(struct wholestack_bpf *bpf, u32 key, u64 address)
{
	run_program(bpf->progs.set_runtime_address, key, address);
}

static u64 map_bytes(const struct bpf_map *map)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", bpf_map__fd(map));
	g_autofree char *text = NULL;
	const char *line =
		g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "memlock:") : NULL;

	return line ? strtoull(line + strlen("memlock:"), NULL, 10) : 0;
}

struct kernel_cost kernel_measure_cost(const struct wholestack_bpf *bpf)
{
	struct kernel_cost cost = { 0 };

	for (struct bpf_program *program = NULL;
	     (program = bpf_object__next_program(bpf->obj, program));) {
		struct bpf_prog_info info = { 0 };

		if (is_always_loaded(bpf, program) || !bpf_program__autoload(program))
			continue;
		bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &(u32){ sizeof(info) });
		cost.runs += info.run_cnt;
		cost.run_ns += info.run_time_ns;
	}
	for (const struct bpf_map *map = NULL; (map = bpf_object__next_map(bpf->obj, map));)
		cost.map_bytes += map_bytes(map);
	return cost;
}
