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
	struct record_sink sink;
	struct worker *worker;
	/* The worker's. */
	struct host_walk *walk;
	/* The rest is the adding thread's. */
	struct host_walk *giving_up;
	struct scan scans[KEPT_SCANS];
};

/* Without a sample, the job is to examine the process's files; without either, to compile one. */
struct job {
	u64 file;
	struct process *process;
	struct late_sample *sample;
};

/* The process may have run another program since the sample, or unloaded the library. */
static bool still_maps(struct catalog *catalog, const struct process *process,
		       const struct raw_stack *sample)
{
	const struct process_mapping *mapping =
		process ? ranges_find(process->mappings, code_address(&sample->registers)) : NULL;

	const struct code_file *file = catalog_find(catalog, sample->unknown_file);

	return mapping && mapping->file == (file ? file->id : sample->unknown_file);
}

/* If the sample could not list its mappings, the look may be older, and lack a library. */
static void finish(struct late_unwind *late, const struct process *process,
		   const struct late_sample *sample)
{
	const struct raw_stack *stack = host_walk_finish(late->walk, process, sample);
	g_autoptr(Process) now =
		stack->native_end == END_NOT_CODE ? process_open(process->tid, NULL) : NULL;

	if (now)
		catalog_scan_again(late->catalog, now, process);
	if (still_maps(late->catalog, now, sample->stack))
		stack = host_walk_finish(late->walk, now, sample);
	sink_add(&late->sink, stack, raw_stack_bytes(stack));
}

static void run_job(void *context, void *data)
{
	struct late_unwind *late = context;
	const struct job *job = data;
	struct code_file *file = catalog_find(late->catalog, job->file);

	if (job->sample)
		finish(late, job->process, job->sample);
	else if (job->process)
		host_walk_find_runtimes(late->catalog, job->process,
					(struct runtime_place[MAX_RUNTIMES]){ 0 });
	else if (file)
		catalog_compile(late->catalog, file);
}

static struct job *job_new(u64 file, struct process *process)
{
	return g_memdup2(&(struct job){ file, process ? process_acquire(process) : NULL },
			 sizeof(struct job));
}

static void job_free(gpointer data)
{
	struct job *job = data;

	g_clear_pointer(&job->process, process_release);
	g_clear_pointer(&job->sample, late_sample_release);
	g_free(job);
}

struct late_unwind *late_unwind_new(struct catalog *catalog, struct record_sink sink)
{
	struct late_unwind *late = g_new0(struct late_unwind, 1);

	late->catalog = catalog;
	late->sink = sink;
	late->walk = host_walk_new(catalog, sink);
	late->giving_up = host_walk_new(catalog, sink);
	late->worker = worker_new("unwind", run_job, late, job_free);
	return late;
}

struct worker *late_unwind_worker(struct late_unwind *late)
{
	return late->worker;
}

/* The look has met each file that the sample lists. */
static bool has_seen_files(const struct process *process, const struct late_sample *sample)
{
	for (guint i = 0; i < sample->mappings->len; i++) {
		const struct sample_piece *listed =
			&g_array_index(sample->mappings, struct sample_piece, i);
		const struct process_mapping *seen =
			ranges_find(process->mappings, listed->range.start);

		if (listed->file != NO_FILE && !(seen && seen->executable))
			return false;
	}
	return true;
}

/* A look at the sample's process, or NULL. It stays in late->scans. */
static struct process *scan(struct late_unwind *late, const struct late_sample *whole)
{
	const struct raw_stack *sample = whole->stack;
	struct scan *kept = &late->scans[sample->thread.pid % KEPT_SCANS];
	bool known = kept->process && kept->pid == sample->thread.pid;
	bool current = known && still_maps(late->catalog, kept->process, sample);

	if (current && (gint64)(sample->stopped_ns / 1000) < kept->expiry &&
	    has_seen_files(kept->process, whole))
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
	queue_push_first(worker_jobs(late->worker), job_new(NO_FILE, process), 0);
	return process;
}

/* Those that no live process has led to. */
static void open_listed_files(struct catalog *catalog, const struct late_sample *sample)
{
	for (guint i = 0; i < sample->mappings->len; i++) {
		const struct sample_piece *listed =
			&g_array_index(sample->mappings, struct sample_piece, i);
		g_autofree char *path =
			catalog_find(catalog, listed->file) ? NULL : mapping_piece_path(listed);

		if (path)
			catalog_add_if_at(catalog, listed->file, path);
	}
}

/* A new reference to the process that the sample's walk is to read; NULL if it cannot go on. */
static struct process *prepare_walk(struct late_unwind *late, const struct late_sample *sample)
{
	struct process *process = scan(late, sample);

	open_listed_files(late->catalog, sample);
	if (still_maps(late->catalog, process, sample->stack))
		return process_acquire(process);
	return sample->mappings->len ? process_new_ended(sample->stack->thread.tid) : NULL;
}

void late_unwind_add(struct late_unwind *late, struct late_sample *sample)
{
	const struct raw_stack *unfinished = sample->stack;
	struct queue *jobs = worker_jobs(late->worker);
	bool has_room = queue_bytes(jobs) < MAX_WAITING_BYTES;
	g_autoptr(Process) process = has_room ? prepare_walk(late, sample) : NULL;

	if (process) {
		struct job *job = job_new(NO_FILE, process);

		job->sample = late_sample_acquire(sample);
		queue_push(jobs, job, sample->bytes);
		return;
	}

	const struct raw_stack *marked = host_walk_finish(late->giving_up, NULL, sample);

	sink_add(&late->sink, marked, raw_stack_bytes(marked));
	/* Too late for this process, but not for the next that runs the file. */
	if (has_room && catalog_find(late->catalog, unfinished->unknown_file))
		queue_push(jobs, job_new(unfinished->unknown_file, NULL), 0);
}

void late_unwind_free(struct late_unwind *late)
{
	worker_free(late->worker);
	for (int i = 0; i < KEPT_SCANS; i++)
		g_clear_pointer(&late->scans[i].process, process_release);
	host_walk_free(late->walk);
	host_walk_free(late->giving_up);
	g_free(late);
}
