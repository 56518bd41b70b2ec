#include "inspect/heap_read.h"

#include <malloc.h>

#include "process/memory_copy.h"
#include "process/pause.h"
#include "stack/host_walk.h"

#define MOST_UNDESCRIBED 0.01

enum {
	MAX_COPIES = 4,
	/* For a collection to end. */
	PATIENCE_US = 3000000,
	POLL_US = 2000,
};

struct reading {
	struct catalog *catalog;
	const struct heap_place *place;
	const struct runtime_heap *heap;
	struct elf_file *elf;
	struct host_walk *host;
	struct process *live;

	/* What came of the last try for a copy. */
	struct memory_copy *copy;
	bool is_torn;
	GError *failure;
	/* From then on, a copy is taken even during a collection. */
	gint64 deadline;
};

/* It lasts until the next. */
static bool aim(const struct reading *reading, struct process *process, struct heap_target *target,
		GError **error)
{
	catalog_scan(reading->catalog, process);

	struct walk *w = host_walk_begin(reading->host, process);

	if (!walk_bind_runtime(w, reading->place->address) ||
	    w->runtime.place.file != reading->place->file->id)
		return failed(error, "it has run another program");
	*target = (struct heap_target){ reading->place->file->image,
					{ reading->elf, process, w->runtime.bias },
					w };
	return true;
}

static u64 epoch_now(const struct reading *reading)
{
	struct heap_target target;

	return reading->heap->epoch && aim(reading, reading->live, &target, NULL)
		       ? reading->heap->epoch(&target)
		       : 1;
}

static void try_copy(void *context)
{
	struct reading *reading = context;
	u64 epoch = epoch_now(reading);

	if (!epoch && g_get_monotonic_time() < reading->deadline &&
	    !process_has_ended(reading->live))
		return;
	reading->copy = memory_copy_take(reading->live->tid, &reading->failure);
	reading->is_torn = !epoch || epoch_now(reading) != epoch;
}

static bool take_copy(struct reading *reading, bool may_pause, GError **error)
{
	g_clear_pointer(&reading->copy, memory_copy_free);
	for (;; g_usleep(POLL_US)) {
		if (!may_pause)
			try_copy(reading);
		else if (!epoch_now(reading) && g_get_monotonic_time() < reading->deadline)
			continue;
		else if (!with_process_paused(reading->place->pid, try_copy, reading, error))
			return false;
		if (reading->failure) {
			g_propagate_error(error, g_steal_pointer(&reading->failure));
			return false;
		}
		if (reading->copy)
			return true;
	}
}

static struct heap_graph *read_copy(const struct reading *reading, GError **error)
{
	g_autoptr(HeapGraph) graph = heap_graph_new();
	g_autoptr(GError) cause = NULL;
	struct heap_target target;
	bool was_read = aim(reading, memory_copy_process(reading->copy), &target, &cause) &&
			reading->heap->read(&target, graph, &cause);

	/* Either of these explains whatever the reader made of it. */
	if (!memory_copy_check(reading->copy, error) || !heap_graph_check(graph, error))
		return NULL;
	if (!was_read)
		g_propagate_error(error, g_steal_pointer(&cause));
	return was_read ? g_steal_pointer(&graph) : NULL;
}

/* A paused process is copied once. A running one gets a few tries for a copy that is sound. */
static struct heap_graph *copy_and_read(struct reading *reading, bool may_pause, GError **error)
{
	reading->deadline = g_get_monotonic_time() + PATIENCE_US;
	for (int copies = 1; take_copy(reading, may_pause, error); copies++) {
		bool is_last = may_pause || copies == MAX_COPIES ||
			       g_get_monotonic_time() > reading->deadline;
		struct heap_graph *graph = is_last || !reading->is_torn
						   ? read_copy(reading, is_last ? error : NULL)
						   : NULL;

		if (is_last || (graph && heap_undescribed_share(graph) <= MOST_UNDESCRIBED))
			return graph;
		g_clear_pointer(&graph, heap_graph_free);
	}
	return NULL;
}

static struct heap_graph *dump(const struct reading *reading, const char *kept_path, GError **error)
{
	g_autoptr(HeapGraph) graph = heap_graph_new();
	struct heap_target target;

	return aim(reading, reading->live, &target, error) &&
			       reading->heap->dump(&target, kept_path, graph, error)
		       ? g_steal_pointer(&graph)
		       : NULL;
}

struct heap_graph *heap_read(struct catalog *catalog, const struct heap_place *place,
			     const struct snapshot_options *options, bool *is_torn, GError **error)
{
	g_autoptr(Process) live = process_open_any_thread(place->pid);
	g_autoptr(ElfFile) elf = live ? elf_file_open(place->file->fd, error) : NULL;

	if (!live)
		(void)failed(error, "it has exited");
	if (!elf)
		return NULL;

	g_autoptr(HostWalk) host = host_walk_new(catalog, (struct record_sink){ 0 });
	struct reading reading = { catalog, place, place->file->runtime->heap, elf, host, live };
	struct heap_graph *graph = reading.heap->dump
					   ? dump(&reading, options->kept_dump, error)
					   : copy_and_read(&reading, options->may_pause, error);

	*is_torn = reading.is_torn;
	g_clear_pointer(&reading.copy, memory_copy_free);
	/* The copy was in small blocks, which the analysis cannot use. */
	malloc_trim(0);
	return graph;
}
