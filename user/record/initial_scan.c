#include "record/initial_scan.h"

#include "kernel/tasks.h"
#include "stack/host_walk.h"
#include "stack/layout_check.h"

/* A sample that meets a file with no table is finished late, which fails for very deep stacks. */
static bool is_in_most_stacks(const struct code_file *file)
{
	return file->runtime || file->id == VDSO_FILE || g_str_has_prefix(file->name, "libc.so");
}

/* For a process that was named: nothing should be left for its first samples to wait on. */
static void prepare_files(const struct initial_scan *scan, const GPtrArray *files)
{
	/* A command has not begun, so nothing is missed by the wait. */
	bool wants_all = scan->needs_tables || scan->target->awaits_exec;
	for (guint i = 0; i < files->len; i++) {
		catalog_examine(scan->catalog, files->pdata[i]);
		if (wants_all || i == 0 || is_in_most_stacks(files->pdata[i]))
			catalog_compile(scan->catalog, files->pdata[i]);
	}
}

/*
 * Without these, the first samples of all CPUs would bring more stack copies than the ring holds.
 * The files are in the order of their addresses, which puts the program itself first.
 */
static void compile_common_files(struct catalog *catalog, const GPtrArray *files)
{
	for (guint i = 0; i < files->len; i++)
		if (i == 0 || is_in_most_stacks(files->pdata[i]))
			catalog_compile(catalog, files->pdata[i]);
}

static void add_file(GPtrArray *files, struct code_file *file)
{
	if (file)
		g_ptr_array_add(files, file);
}

static void scan_command(const struct initial_scan *scan)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	add_file(files, catalog_find(scan->catalog, VDSO_FILE));
	for (char **path = scan->target->expected_files; path && *path; path++)
		add_file(files, catalog_add_path(scan->catalog, *path));
	prepare_files(scan, files);
}

static void scan_process(const struct initial_scan *scan, struct layout_checker *checker,
			 const struct adopted_process *adopted)
{
	g_autoptr(Process) process = process_open_any_thread(adopted->pid);
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	struct runtime_place places[MAX_RUNTIMES];

	if (!process)
		return;
	catalog_scan(scan->catalog, process);
	jit_names_look(scan->jit_names, adopted->pid, process->tid);
	host_walk_find_runtimes(scan->catalog, process, places);
	for (u32 i = 0; i < MAX_RUNTIMES && places[i].file; i++) {
		kernel_add_runtime(scan->kernel, adopted->key, places[i]);
		layout_checker_try(checker, places[i], adopted->pid, process->tid);
	}
	for (guint i = 0; i < process->mappings->len; i++)
		add_file(files,
			 catalog_find(
				 scan->catalog,
				 g_array_index(process->mappings, struct process_mapping, i).file));
	if (scan->target->kind == TARGET_PROCESSES)
		prepare_files(scan, files);
	else if (adopted->running)
		compile_common_files(scan->catalog, files);
}

bool scan_target(const struct initial_scan *scan, GError **error)
{
	g_autoptr(GArray) processes = kernel_adopt_processes(scan->kernel, error);
	g_autoptr(LayoutChecker) checker = layout_checker_new(scan->catalog);

	if (processes && scan->target->awaits_exec)
		scan_command(scan);
	for (guint i = 0; processes && !scan->target->awaits_exec && i < processes->len; i++)
		scan_process(scan, checker, &g_array_index(processes, struct adopted_process, i));
	return processes;
}
