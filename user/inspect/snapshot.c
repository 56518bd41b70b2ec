#include "inspect/snapshot.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/memory_room.h"
#include "heap/holders.h"
#include "inspect/heap_read.h"
#include "process/descendants.h"
#include "stack/host_catalog.h"
#include "stack/layout_check.h"

struct heap {
	struct heap_place place;
	/* Its pid was asked for, and is not only a descendant. */
	bool is_named;
};

struct snapshots {
	struct snapshot_options options;
	GPtrArray *warnings;
	struct catalog *catalog;
	GArray *heaps;
};

static bool check_runtime(const struct snapshots *snapshots, const struct heap_place *place,
			  u32 tid, GError **error)
{
	struct layout_checker *checker = layout_checker_new(snapshots->catalog);
	const struct runtime *runtime = place->file->runtime;

	layout_checker_try(checker, (struct runtime_place){ place->file->id, place->address },
			   place->pid, tid);
	layout_checker_free(checker);

	g_autofree char *problem = catalog_problem(snapshots->catalog, place->file);

	if (!runtime->heap)
		return failed(
			error,
			"the heap of %s cannot be read, as wholestack does not know how its objects are laid out: try 'record -e rss' for the code that grows it",
			runtime->title);
	if (problem)
		return failed(error, "its %s cannot be read: %s", runtime->title, problem);
	if (place->file->verdict != CHECK_PASSED)
		return failed(error, "its %s has not finished starting, or is ending",
			      runtime->title);
	if (runtime->heap->dump && !snapshots->options.may_pause)
		return misused(
			error,
			"%s moves its objects, so it has to write out its heap itself, which "
			"stops it for up to a few seconds a gigabyte: allow that with --pause",
			runtime->title);
	return true;
}

static bool add_heaps(struct snapshots *snapshots, u32 pid, bool is_named, GError **error)
{
	g_autoptr(Process) process = process_open_any_thread(pid);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	/* A descendant may have been a brief one. */
	if (!process && !is_named)
		return true;
	if (!process)
		return kill((pid_t)pid, 0) != 0 && errno == ESRCH
			       ? failed(error, "there is no such process")
			       : failed(error, "%s",
					geteuid() ? "it may not be read: run this with sudo"
						  : "it has exited, or is a thread of the kernel");
	catalog_scan(snapshots->catalog, process);
	for (guint i = 0; i < process->mappings->len; i++) {
		const struct process_mapping *mapping =
			&g_array_index(process->mappings, struct process_mapping, i);
		struct heap heap = { { pid, catalog_find(snapshots->catalog, mapping->file),
				       mapping->range.start },
				     is_named };

		if (!heap.place.file || !g_hash_table_add(seen, heap.place.file))
			continue;
		catalog_examine(snapshots->catalog, heap.place.file);
		if (!heap.place.file->runtime)
			continue;
		if (!check_runtime(snapshots, &heap.place, process->tid, error))
			return false;
		g_array_append_val(snapshots->heaps, heap);
	}
	return g_hash_table_size(seen) ||
	       failed(error, "its files cannot be opened: run it with sudo");
}

/* Takes the cause. It is a warning, and the result is true, unless the process was asked for. */
static bool excuse(struct snapshots *snapshots, u32 pid, bool is_named, GError *cause,
		   GError **error)
{
	g_prefix_error(&cause, "cannot read the heap of process %u: ", pid);
	if (is_named) {
		g_propagate_error(error, cause);
		return false;
	}
	g_ptr_array_add(snapshots->warnings, g_strdup(cause->message));
	g_error_free(cause);
	return true;
}

static bool add_family(struct snapshots *snapshots, u32 pid, GHashTable *seen, GError **error)
{
	g_autoptr(GArray) named = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(u32)), pid);
	g_autoptr(GArray) family = with_descendants(named);
	guint before = snapshots->heaps->len;
	bool is_known = false;

	for (guint i = 0; i < family->len; i++) {
		u32 member = g_array_index(family, u32, i);
		GError *cause = NULL;

		if (!g_hash_table_add(seen, GUINT_TO_POINTER(member)))
			is_known = true;
		else if (!add_heaps(snapshots, member, member == pid, &cause) &&
			 !excuse(snapshots, member, member == pid, cause, error))
			return false;
	}
	return is_known || snapshots->heaps->len > before ||
	       failed(error,
		      "process %u has no managed heap that can be read, nor have its descendants: "
		      "try 'record -e rss' or 'record -e malloc --live'",
		      pid);
}

static bool check_kept_dump(const struct snapshots *snapshots, GError **error)
{
	guint dumps = 0;

	for (guint i = 0; i < snapshots->heaps->len; i++)
		dumps += g_array_index(snapshots->heaps, struct heap, i)
				 .place.file->runtime->heap->dump != NULL;
	return !snapshots->options.kept_dump || dumps == 1 ||
	       misused(error, "--keep-dump needs one JVM among the targets, and there are %u",
		       dumps);
}

struct snapshots *snapshots_new(const GArray *pids, const struct snapshot_options *options,
				GPtrArray *warnings, GError **error)
{
	struct snapshots made = { *options, warnings, host_catalog_new(),
				  g_array_new(FALSE, FALSE, sizeof(struct heap)) };
	g_autoptr(Snapshots) snapshots = g_memdup2(&made, sizeof(made));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	volunteer_for_oom_killer();
	for (guint i = 0; i < pids->len; i++)
		if (!add_family(snapshots, g_array_index(pids, u32, i), seen, error))
			return NULL;
	return check_kept_dump(snapshots, error) ? g_steal_pointer(&snapshots) : NULL;
}

void snapshots_free(struct snapshots *snapshots)
{
	g_array_unref(snapshots->heaps);
	catalog_free(snapshots->catalog);
	g_free(snapshots);
}

static char *name_of_process(u32 pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/comm", pid), *name = NULL;
	gsize length = 0;

	g_file_get_contents(path, &name, &length, NULL);
	return length > 1 ? g_strndup(name, length - 1) : g_strdup("[unnamed process]");
}

static bool add_snapshot(struct snapshots *snapshots, const struct heap_place *place,
			 struct profile *profile, GError **error)
{
	const struct runtime *runtime = place->file->runtime;
	g_autofree char *name = name_of_process(place->pid);
	struct heap_origin origin = { { place->pid, place->pid, name, runtime->name },
				      runtime->name,
				      runtime->library_folders,
				      { .resident = (int64_t)anonymous_memory_of(place->pid) } };
	bool is_torn;
	g_autoptr(HeapGraph) graph =
		heap_read(snapshots->catalog, place, &snapshots->options, &is_torn, error);

	if (!graph || !heap_to_profile(graph, &origin, profile, error))
		return false;
	if (is_torn)
		g_ptr_array_add(
			snapshots->warnings,
			g_strdup_printf("process %u collected garbage while it was copied, so "
					"some objects may be missing or under the wrong holder%s",
					place->pid,
					snapshots->options.may_pause ? ""
								     : ": --pause avoids that"));
	return true;
}

struct profile *snapshots_take(struct snapshots *snapshots, GError **error)
{
	g_autoptr(Profile) profile = heap_profile_new();

	profile->start_ns = g_get_real_time() * 1000;
	for (guint i = 0; i < snapshots->heaps->len; i++) {
		const struct heap *heap = &g_array_index(snapshots->heaps, struct heap, i);
		bool is_needed = heap->is_named ||
				 (i + 1 == snapshots->heaps->len && !profile->threads->len);
		GError *cause = NULL;

		if (!add_snapshot(snapshots, &heap->place, profile, &cause) &&
		    !excuse(snapshots, heap->place.pid, is_needed, cause, error))
			return NULL;
	}
	return g_steal_pointer(&profile);
}
