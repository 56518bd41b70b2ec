#include "trigger/scheduler/offcpu_walk.h"

#include "kernel/tasks.h"
#include "stack/host_walk.h"
#include "walk/dispatch.h"
#include "walk/waits.h"

enum {
	/* Reading a process's mappings takes longer than a walk, so walks share a reading. */
	READING_LIFE_US = 1000000,
	MAX_READINGS = 64,
};

struct offcpu_walker {
	const struct kernel *kernel;
	struct catalog *catalog;
	struct record_sink sink;
	struct host_walk *host;
	GHashTable *readings; /* pid to struct reading */
};

struct reading {
	struct process *process;
	struct runtime_place runtimes[MAX_RUNTIMES];
	/* The first of them, which is the one that is asked about waits; or NULL. */
	const struct code_file *runtime;
	/* That of its tracked_process, which an exec changes. */
	u64 epoch;
	gint64 time;
};

static void reading_free(gpointer data)
{
	struct reading *reading = data;

	g_clear_pointer(&reading->process, process_release);
	g_free(reading);
}

void offcpu_walker_configure(struct kernel *kernel)
{
	kernel_use_program(kernel, "snapshot_threads");
}

struct offcpu_walker *offcpu_walker_new(const struct kernel *kernel, struct catalog *catalog,
					struct record_sink sink)
{
	struct offcpu_walker walker = { kernel, catalog, sink, host_walk_new(catalog, sink),
					g_hash_table_new_full(NULL, NULL, NULL, reading_free) };

	return g_memdup2(&walker, sizeof(walker));
}

void offcpu_walker_free(struct offcpu_walker *walker)
{
	g_hash_table_unref(walker->readings);
	host_walk_free(walker->host);
	g_free(walker);
}

void offcpu_walker_forget(struct offcpu_walker *walker)
{
	g_hash_table_remove_all(walker->readings);
}

static struct reading *find_reading(struct offcpu_walker *walker, u32 pid)
{
	return g_hash_table_lookup(walker->readings, GUINT_TO_POINTER(pid));
}

/* A reading that was made no earlier than that time. Its process is NULL if it cannot be read. */
static struct reading *read_process(struct offcpu_walker *walker,
				    const struct thread_snapshot *snapshot, gint64 earliest)
{
	struct catalog *catalog = walker->catalog;
	struct reading *reading = find_reading(walker, snapshot->thread.pid);

	if (reading && reading->process && reading->epoch == snapshot->epoch &&
	    reading->time >= earliest)
		return reading;
	if (g_hash_table_size(walker->readings) >= MAX_READINGS)
		offcpu_walker_forget(walker);
	reading = g_new(struct reading, 1);
	*reading = (struct reading){ process_open(snapshot->thread.tid, NULL),
				     .epoch = snapshot->epoch, .time = g_get_monotonic_time() };
	g_hash_table_insert(walker->readings, GUINT_TO_POINTER(snapshot->thread.pid), reading);
	if (!reading->process)
		return reading;
	catalog_scan(catalog, reading->process);
	host_walk_find_runtimes(catalog, reading->process, reading->runtimes);
	reading->runtime = catalog_find(catalog, reading->runtimes[0].file);
	return reading;
}

/* NULL for a thread that has no user stack to read. */
static struct reading *read_thread(struct offcpu_walker *walker,
				   const struct thread_snapshot *snapshot, gint64 earliest)
{
	struct reading *reading =
		snapshot->walkable ? read_process(walker, snapshot, earliest) : NULL;

	return reading && reading->process ? reading : NULL;
}

static struct walk *begin(struct offcpu_walker *walker, const struct reading *reading,
			  const struct thread_snapshot *snapshot)
{
	struct walk *w = host_walk_begin(walker->host, reading ? reading->process : NULL);

	w->stack.thread = snapshot->thread;
	w->stack.registers = snapshot->registers;
	if (reading)
		memcpy(w->hints, reading->runtimes, sizeof(w->hints));
	return w;
}

static void inspect(struct offcpu_walker *walker, struct walked_thread *walked, gint64 now)
{
	const struct thread_snapshot *snapshot = &walked->snapshot;
	const struct reading *reading = read_thread(walker, snapshot, now - READING_LIFE_US);
	struct walk *w = begin(walker, reading, snapshot);

	walked->wait = (struct wait){ .state = snapshot->state, .phase = GVL_NONE };
	if (!reading)
		return;
	if (code_file_trusted_image(reading->runtime))
		walk_bind_runtime(w, reading->runtimes[0].address);
	inspect_wait(w, snapshot->state,
		     snapshot->state == STATE_RUNNING ? NO_SYSTEM_CALL : snapshot->system_call,
		     WAIT_WANTS_SUBJECT);
	walked->wait = w->wait;
}

static struct walk *walk(struct offcpu_walker *walker, const struct thread_snapshot *snapshot,
			 gint64 earliest)
{
	const struct reading *reading = read_thread(walker, snapshot, earliest);
	struct walk *w = begin(walker, reading, snapshot);

	for (u32 i = 0; i < snapshot->kernel_count; i++)
		walk_push(w, RAW_KERNEL, snapshot->kernel_frames[i], 0);
	w->stack.kernel_count = w->frame_count;
	if (reading)
		walk_user_stack(w);
	else
		w->stack.native_end = snapshot->walkable ? END_UNREADABLE_STACK : snapshot->end;
	return w;
}

static u64 keep(struct offcpu_walker *walker, struct walk *w)
{
	walk_seal(w);
	sink_add(&walker->sink, &w->stack, raw_stack_bytes(&w->stack));
	return w->stack.id;
}

static u64 walk_and_keep(struct offcpu_walker *walker, const struct thread_snapshot *snapshot,
			 gint64 now)
{
	struct walk *w = walk(walker, snapshot, now - READING_LIFE_US);

	/* The process may have mapped more code since it was read. */
	if (w->stack.native_end != END_WHOLE)
		w = walk(walker, snapshot, now);
	return keep(walker, w);
}

static void reject_those_that_ran(struct offcpu_walker *walker, u32 pid, GArray *found)
{
	g_autoptr(GArray) after = kernel_snapshot_threads(walker->kernel, pid);
	g_autoptr(GHashTable) by_tid = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < after->len; i++) {
		struct thread_snapshot *snapshot = &g_array_index(after, struct thread_snapshot, i);

		g_hash_table_insert(by_tid, GUINT_TO_POINTER(snapshot->thread.tid), snapshot);
	}
	for (guint i = 0; i < found->len; i++) {
		struct walked_thread *walked = &g_array_index(found, struct walked_thread, i);
		const struct thread_snapshot *now =
			g_hash_table_lookup(by_tid, GUINT_TO_POINTER(walked->snapshot.thread.tid));

		if (!now || now->state == STATE_RUNNING ||
		    now->switches != walked->snapshot.switches)
			walked->stack = 0;
	}
}

GArray *offcpu_walk(struct offcpu_walker *walker, u32 pid, GHashTable *tids)
{
	gint64 now = g_get_monotonic_time();
	g_autoptr(GArray) before = kernel_snapshot_threads(walker->kernel, pid);
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct walked_thread));

	/* Inspections are quick. Made together, they mostly agree on who holds what. */
	for (guint i = 0; i < before->len; i++) {
		struct walked_thread walked = { g_array_index(before, struct thread_snapshot, i) };

		if (tids &&
		    !g_hash_table_contains(tids, GUINT_TO_POINTER(walked.snapshot.thread.tid)))
			continue;
		inspect(walker, &walked, now);
		g_array_append_val(found, walked);
	}
	for (guint i = 0; i < found->len; i++) {
		struct walked_thread *walked = &g_array_index(found, struct walked_thread, i);

		if (walked->snapshot.state != STATE_RUNNING)
			walked->stack = walk_and_keep(walker, &walked->snapshot, now);
	}
	reject_those_that_ran(walker, pid, found);
	return found;
}

const struct runtime *offcpu_runtime(struct offcpu_walker *walker, u32 pid)
{
	const struct reading *reading = find_reading(walker, pid);

	return reading && code_file_trusted_image(reading->runtime) ? reading->runtime->runtime
								    : NULL;
}

static struct walk *begin_in_runtime(struct offcpu_walker *walker,
				     const struct thread_snapshot *snapshot)
{
	const struct reading *reading = find_reading(walker, snapshot->thread.pid);
	struct walk *w = begin(walker, reading, snapshot);

	walk_bind_runtime(w, reading->runtimes[0].address);
	return w;
}

GArray *offcpu_list_parked(struct offcpu_walker *walker, u32 pid)
{
	const struct runtime *runtime = offcpu_runtime(walker, pid);
	const struct thread_snapshot parked = { .thread = { pid } };
	GArray *threads = g_array_new(FALSE, FALSE, sizeof(u64));

	if (runtime && runtime->list_parked)
		runtime->list_parked(begin_in_runtime(walker, &parked), threads);
	return threads;
}

GArray *offcpu_walk_parked(struct offcpu_walker *walker, const struct raw_thread *any_thread,
			   const GArray *threads)
{
	const struct runtime *runtime = offcpu_runtime(walker, any_thread->pid);
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct walked_thread));
	struct walked_thread walked = { .snapshot.thread = { any_thread->pid } };

	memcpy(walked.snapshot.thread.process_name, any_thread->process_name, TASK_NAME_BYTES);
	for (guint i = 0; i < threads->len; i++) {
		struct walk *w = begin_in_runtime(walker, &walked.snapshot);
		bool stayed = runtime->walk_parked(w, g_array_index(threads, u64, i));

		walked.wait = w->wait;
		walked.stack = stayed ? keep(walker, w) : 0;
		g_array_append_val(found, walked);
	}
	return found;
}

bool offcpu_holds(struct offcpu_walker *walker, const struct walked_thread *thread,
		  const struct wait *wait)
{
	const struct runtime *runtime = offcpu_runtime(walker, thread->snapshot.thread.pid);

	if (!wait->holder)
		return wait->holder_tid && wait->holder_tid == thread->snapshot.own_tid;
	return thread->wait.thread == wait->holder ||
	       (thread->wait.thread && runtime && runtime->holds &&
		runtime->holds(begin_in_runtime(walker, &thread->snapshot), thread->wait.thread,
			       wait->holder));
}
