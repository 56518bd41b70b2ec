#include "capture/survey.h"

#include "capture/triggers.h"
#include "stack/host_walk.h"

static bool is_probed_file(const struct survey *survey, const struct code_file *file)
{
	const char *wanted = survey->event->file;

	return !wanted || g_str_equal(wanted, file->name) || g_str_equal(wanted, file->path) ||
	       file == catalog_add_path(survey->catalog, wanted);
}

/* For a process that was named: nothing should be left for its first samples to wait on. */
static bool prepare_files(const struct survey *survey, u32 pid, GPtrArray *files, GError **error)
{
	const struct event *event = survey->event;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	/* A probe can be planted in a library before the process loads it. */
	if (event->file)
		g_ptr_array_add(files, catalog_add_path(survey->catalog, event->file));
	for (guint i = 0; i < files->len; i++) {
		struct code_file *file = files->pdata[i];

		if (!file || !g_hash_table_add(seen, file))
			continue;
		/* A probe fires faster than samples can be finished late. A clock does not. */
		if (event->kind != EVENT_CPU)
			catalog_compile(survey->catalog, file);
		else
			catalog_examine(survey->catalog, file);
		if (event->kind == EVENT_USDT && is_probed_file(survey, file) &&
		    !attach_usdt(survey->bpf, event, pid, file, survey->triggers, error))
			return false;
	}
	return true;
}

static bool survey_command(const struct survey *survey, u32 pid, GError **error)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	for (char **path = survey->target->expected_files; path && *path; path++)
		g_ptr_array_add(files, catalog_add_path(survey->catalog, *path));
	return prepare_files(survey, pid, files, error);
}

/* If the main thread has exited, the process can be read only through another. */
static struct process *open_any_thread(u32 pid)
{
	struct process *process = process_open(pid, NULL);
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GDir) threads = process ? NULL : g_dir_open(path, 0, NULL);

	for (const char *tid; !process && threads && (tid = g_dir_read_name(threads));)
		process = process_open(strtoul(tid, NULL, 10), NULL);
	return process;
}

static bool survey_process(const struct survey *survey, const struct adopted_process *adopted,
			   GError **error)
{
	g_autoptr(Process) process = open_any_thread(adopted->pid);
	g_autoptr(GPtrArray) files = g_ptr_array_new();

	if (!process)
		return true;
	catalog_scan(survey->catalog, process);

	u64 address = host_walk_find_runtime(survey->catalog, process);
	const struct process_mapping *runtime = ranges_find(process->mappings, address);

	if (runtime) {
		kernel_set_runtime_address(survey->bpf, adopted->key, address);
		layout_checker_try(survey->checker, runtime->file, process->tid, address);
	}
	if (survey->target->kind != TARGET_PROCESSES)
		return true;
	for (guint i = 0; i < process->mappings->len; i++)
		g_ptr_array_add(
			files,
			catalog_find(
				survey->catalog,
				g_array_index(process->mappings, struct process_mapping, i).file));
	return prepare_files(survey, adopted->pid, files, error);
}

bool survey_target(const struct survey *survey, GError **error)
{
	const struct event *event = survey->event;
	g_autoptr(GArray) processes = kernel_adopt_processes(survey->bpf, error);

	if (!processes)
		return false;
	for (guint i = 0; i < processes->len; i++) {
		const struct adopted_process *adopted =
			&g_array_index(processes, struct adopted_process, i);

		if (!(survey->target->awaits_exec ? survey_command(survey, adopted->pid, error)
						  : survey_process(survey, adopted, error)))
			return false;
	}
	if (event->kind == EVENT_USDT && !survey->triggers->len)
		return failed(error,
			      "%s has no probe %s:%s: 'readelf -n FILE' lists a file's probes, and "
			      "usdt:FILE:PROVIDER:NAME names one that is loaded later",
			      event->file ?: "the target", event->provider, event->probe);
	return true;
}
