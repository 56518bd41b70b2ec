#include "record/initial_scan.h"

#include "kernel/kernel.h"
#include "stack/host_walk.h"

/* A sample that meets a file with no table is finished late, which fails for very deep stacks. */
static bool is_in_most_stacks(const struct code_file *file)
{
	return file->runtime || file->id == VDSO_FILE || g_str_has_prefix(file->name, "libc.so");
}

/* For a process that was named: nothing should be left for its first samples to wait on. */
static bool prepare_files(struct capture *capture, u32 pid, GPtrArray *files, GError **error)
{
	const struct event *event = capture->event;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	/* A probe can be attached in a library before the process loads it. */
	if (event->file)
		g_ptr_array_add(files, catalog_add_path(capture->catalog, event->file));
	for (guint i = 0; i < files->len; i++) {
		struct code_file *file = files->pdata[i];

		if (!file || !g_hash_table_add(seen, file))
			continue;
		catalog_examine(capture->catalog, file);
		/* A probe fires faster than samples can be finished late. A timer does not. */
		if (event->type->interval || is_in_most_stacks(file))
			catalog_compile(capture->catalog, file);
		if (event->type->attach_file &&
		    !event->type->attach_file(capture, pid, file, error))
			return false;
	}
	return true;
}

/*
 * Without these, the first samples of all CPUs would bring more stack copies than the ring holds.
 * The files are in the order of their addresses, which puts the program itself first.
 */
static void compile_common_files(struct capture *capture, const GPtrArray *files)
{
	for (guint i = 0; i < files->len; i++)
		if (i == 0 || is_in_most_stacks(files->pdata[i]))
			catalog_compile(capture->catalog, files->pdata[i]);
}

static bool scan_command(struct capture *capture, u32 pid, GError **error)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	g_ptr_array_add(files, catalog_find(capture->catalog, VDSO_FILE));
	for (char **path = capture->target->expected_files; path && *path; path++)
		g_ptr_array_add(files, catalog_add_path(capture->catalog, *path));
	return prepare_files(capture, pid, files, error);
}

static bool scan_process(struct capture *capture, const struct adopted_process *adopted,
			 GError **error)
{
	g_autoptr(Process) process = process_open_any_thread(adopted->pid);
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	if (!process)
		return true;
	catalog_scan(capture->catalog, process);
	jit_names_look(store_jit_names(capture->store), adopted->pid, process->tid);

	u64 address = host_walk_find_runtime(capture->catalog, process);
	const struct process_mapping *runtime = ranges_find(process->mappings, address);

	if (runtime) {
		kernel_set_runtime_address(capture->bpf, adopted->key, address);
		layout_checker_try(capture->checker, runtime->file, process->tid, address);
	}
	for (guint i = 0; i < process->mappings->len; i++) {
		struct code_file *file = catalog_find(
			capture->catalog,
			g_array_index(process->mappings, struct process_mapping, i).file);

		if (file)
			g_ptr_array_add(files, file);
	}
	if (capture->target->kind == TARGET_PROCESSES)
		return prepare_files(capture, adopted->pid, files, error);
	if (adopted->running)
		compile_common_files(capture, files);
	return true;
}

bool scan_target(struct capture *capture, GError **error)
{
	g_autoptr(GArray) processes = kernel_adopt_processes(capture->bpf, error);

	if (!processes)
		return false;
	for (guint i = 0; i < processes->len; i++) {
		const struct adopted_process *adopted =
			&g_array_index(processes, struct adopted_process, i);

		if (!(capture->target->awaits_exec ? scan_command(capture, adopted->pid, error)
						   : scan_process(capture, adopted, error)))
			return false;
	}
	return true;
}
