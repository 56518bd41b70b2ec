#include "stack/late_unwind.h"

#include "stack/host_walk.h"

enum {
	/* Past this much waiting work, a sample keeps the frames that it has, and is marked. */
	MAX_WAITING_BYTES = 64 << 20,
	/* One look at a process serves its samples from before the look, and this long after. */
	SCAN_LIFE_US = 2000,
	/* Or this many times as long as it took, so that looking never starves the compiling. */
	SCAN_LIFE_IN_COSTS = 8,
	KEPT_SCANS = 16,
};

struct scan {
	struct process *process;
	u32 pid;
	gint64 expiry;
};

struct late_unwind {
	struct catalog *catalog;
	struct sample_store *store;
	GThreadPool *pool;
	gint waiting_bytes;
	struct host_walk *walk;      /* the pool's */
	struct host_walk *giving_up; /* the caller's */
	struct scan scans[KEPT_SCANS];
};

/* Without a sample, the job is to examine the process's files; without either, to compile one. */
struct job {
	u64 file;
	struct process *process;
	struct raw_stack *sample;
	size_t size;
};

/* The process may have run another program since the sample, or unloaded the library. */
static bool still_maps(const struct process *process, const struct raw_stack *sample)
{
	const struct process_mapping *mapping =
		process ? ranges_find(process->mappings, code_address(&sample->registers)) : NULL;

	return mapping && mapping->file == sample->unknown_file;
}

/* The look at the process may be older than the sample, and lack a library of its stack. */
static void finish(struct late_unwind *late, const struct process *process,
		   const struct raw_stack *sample)
{
	const struct raw_stack *stack = host_walk_finish(late->walk, process, sample);
	g_autoptr(Process) now =
		stack->native_end == END_NOT_CODE ? process_open(process->tid, NULL) : NULL;

	if (now)
		catalog_scan_again(late->catalog, now, process);
	if (still_maps(now, sample))
		stack = host_walk_finish(late->walk, now, sample);
	store_add_stack(late->store, stack);
}

static void run_job(gpointer data, gpointer context)
{
	struct late_unwind *late = context;
	g_autofree struct job *job = data;
	g_autoptr(Process) process = job->process;
	g_autofree struct raw_stack *sample = job->sample;

	if (!process) {
		catalog_compile(late->catalog, catalog_find(late->catalog, job->file));
		return;
	}
	if (!sample) {
		host_walk_find_runtime(late->catalog, process);
		return;
	}
	finish(late, process, sample);
	g_atomic_int_add(&late->waiting_bytes, -(gint)job->size);
}

struct late_unwind *late_unwind_new(struct catalog *catalog, struct sample_store *store)
{
	struct late_unwind *late = g_new0(struct late_unwind, 1);

	late->catalog = catalog;
	late->store = store;
	late->walk = host_walk_new(catalog, store);
	late->giving_up = host_walk_new(catalog, store);
	late->pool = g_thread_pool_new(run_job, late, 1, TRUE, NULL);
	return late;
}

static struct job *push_job(struct late_unwind *late, struct process *process,
			    const struct raw_stack *sample, size_t size)
{
	struct job *job = g_new(struct job, 1);

	*job = (struct job){ NO_FILE, g_atomic_rc_box_acquire(process), g_memdup2(sample, size),
			     size };
	g_atomic_int_add(&late->waiting_bytes, (gint)size);
	g_thread_pool_push(late->pool, job, NULL);
	return job;
}

static gint64 thread_cpu_us(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

/* A look at the sample's process, or NULL. The late keeps it. */
static struct process *scan(struct late_unwind *late, const struct raw_stack *sample)
{
	struct scan *kept = &late->scans[sample->thread.pid % KEPT_SCANS];
	bool known = kept->process && kept->pid == sample->thread.pid;
	bool current = known && still_maps(kept->process, sample);

	if (current && (gint64)(sample->stopped_ns / 1000) < kept->expiry)
		return kept->process;

	gint64 time = g_get_monotonic_time(), cpu_before = thread_cpu_us();
	struct process *process =
		process_open(sample->thread.tid, NULL) ?: process_open(sample->thread.pid, NULL);

	/* An earlier look still serves for a process that has ended. */
	if (!process)
		return known ? kept->process : NULL;
	catalog_scan_again(late->catalog, process, current ? kept->process : NULL);
	g_clear_pointer(&kept->process, process_release);

	gint64 cost = thread_cpu_us() - cpu_before;

	*kept = (struct scan){ process, sample->thread.pid,
			       time + MAX(SCAN_LIFE_US, SCAN_LIFE_IN_COSTS * cost) };
	/* Ahead of the tables: language frames that go unwalked meanwhile cannot be made up for. */
	g_thread_pool_move_to_front(late->pool, push_job(late, process, NULL, 0));
	return process;
}

void late_unwind_add(struct late_unwind *late, const struct raw_stack *unfinished, size_t size)
{
	bool has_room = g_atomic_int_get(&late->waiting_bytes) < MAX_WAITING_BYTES;
	struct process *process = has_room ? scan(late, unfinished) : NULL;

	if (still_maps(process, unfinished)) {
		push_job(late, process, unfinished, size);
		return;
	}
	store_add_stack(late->store, host_walk_finish(late->giving_up, NULL, unfinished));
	/* Too late for this process, but not for the next that runs the file. */
	if (has_room && catalog_find(late->catalog, unfinished->unknown_file))
		g_thread_pool_push(
			late->pool,
			g_memdup2(&(struct job){ unfinished->unknown_file }, sizeof(struct job)),
			NULL);
}

void late_unwind_free(struct late_unwind *late)
{
	g_thread_pool_free(late->pool, FALSE, TRUE);
	for (int i = 0; i < KEPT_SCANS; i++)
		g_clear_pointer(&late->scans[i].process, process_release);
	host_walk_free(late->walk);
	host_walk_free(late->giving_up);
	g_free(late);
}
