#include "trigger/scheduler/long_waits.h"

#include "base/queue.h"
#include "base/thread.h"

enum {
	PAUSE_US = 4000,
	/* After the first pass, it rests this many times as long as it has used the CPU. */
	REST_FACTOR = 10,
};

struct long_waits {
	/* Of struct watch. One with no id ends the thread. */
	struct queue *requests;
	pthread_t thread;
	bool has_thread;
	/* The thread holds it while it walks. */
	pthread_mutex_t walking;

	/* The rest is the thread's. */
	const struct kernel *kernel;
	struct record_sink sink;
	struct offcpu_walker *walker;
	GHashTable *watches; /* by a slice's id */
	bool finishing;
};

struct watch {
	u64 id;
	u64 task;
	u64 until;
	/* One more than the switches of the last wait that was tried. */
	u64 tried;
};

/* A wait to be walked. */
struct job {
	u64 id;
	struct runtime_thread key;
	u64 task;
};

static void add_job(GHashTable *processes, const struct thread_times *times)
{
	gpointer pid = GUINT_TO_POINTER(times->slice.thread.pid);
	struct job job = { times->slice.id, { times->process }, times->slice.task };

	if (!g_hash_table_contains(processes, pid))
		g_hash_table_insert(processes, pid,
				    g_hash_table_new_full(NULL, NULL, NULL, g_free));
	g_hash_table_insert(g_hash_table_lookup(processes, pid),
			    GUINT_TO_POINTER(times->slice.thread.tid),
			    g_memdup2(&job, sizeof(job)));
}

/* False once there is no more reason to watch. */
static bool look_at(struct long_waits *self, struct watch *watch, GHashTable *processes)
{
	struct thread_times times;
	const struct raw_slice *slice = &times.slice;
	u64 now = g_get_monotonic_time() * 1000;

	if (!kernel_map_get(self->kernel, "thread_times", &watch->task, &times) ||
	    slice->id != watch->id)
		return false;
	if (slice->state != STATE_RUNNING && slice->flags & SLICE_WANTS_WALK &&
	    watch->tried != slice->switches + 1) {
		if (now < slice->start + LONG_SLICE_NS && !(slice->flags & SLICE_FIRST))
			return true;
		watch->tried = slice->switches + 1;
		add_job(processes, &times);
	}
	return now < watch->until;
}

/* By pid, a table from tid to struct job. */
static GHashTable *find_jobs(struct long_waits *self)
{
	GHashTable *processes =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	GHashTableIter iterator;
	gpointer watch;

	g_hash_table_iter_init(&iterator, self->watches);
	while (g_hash_table_iter_next(&iterator, NULL, &watch))
		if (!look_at(self, watch, processes))
			g_hash_table_iter_remove(&iterator);
	return processes;
}

static void report(struct long_waits *self, struct job *job, const struct walked_thread *thread)
{
	struct raw_slice walked = {
		RECORD_EVENT,
		SLICE_WALKED,
		thread->wait.state,
		.id = job->id,
		.thread = thread->snapshot.thread,
		.switches = thread->snapshot.switches,
		.stack = thread->stack,
		.subject = thread->wait.subject,
	};

	sink_add(&self->sink, &walked, sizeof(walked));
	/* The kernel has never seen a thread that was asleep before the recording. */
	job->key.thread = thread->wait.thread;
	if (thread->wait.flags & WAIT_MAY_QUEUE)
		kernel_map_put(self->kernel, "runtime_threads", &job->key, &job->task);
}

static void walk_process(gpointer pid, gpointer jobs, gpointer context)
{
	struct long_waits *self = context;
	g_autoptr(GArray) threads = offcpu_walk(self->walker, GPOINTER_TO_UINT(pid), jobs);

	for (guint i = 0; i < threads->len; i++) {
		const struct walked_thread *thread =
			&g_array_index(threads, struct walked_thread, i);
		gpointer tid = GUINT_TO_POINTER(thread->snapshot.thread.tid);

		if (thread->stack)
			report(self, g_hash_table_lookup(jobs, tid), thread);
	}
}

static void walk_watched(struct long_waits *self)
{
	HOLD_LOCK(&self->walking);
	g_autoptr(GHashTable) processes = find_jobs(self);

	g_hash_table_foreach(processes, walk_process, self);
}

/* False if none came by then, or none is to come. */
static bool take_request(struct long_waits *self, gint64 deadline)
{
	g_autofree struct watch *request =
		self->finishing ? NULL : queue_pop(self->requests, deadline);

	if (!request)
		return false;

	gpointer id = GSIZE_TO_POINTER(request->id);
	struct watch *watch = g_hash_table_lookup(self->watches, id);

	if (!id)
		self->finishing = true;
	else if (watch)
		watch->until = MAX(watch->until, request->until);
	else
		g_hash_table_insert(self->watches, id, g_steal_pointer(&request));
	return true;
}

/* Until that time, and for as long as there is nothing to watch. */
static void rest(struct long_waits *self, gint64 until)
{
	while (take_request(self, g_hash_table_size(self->watches) ? until : FOREVER))
		;
}

static void *run(void *context)
{
	struct long_waits *self = context;
	/* The time from which it has earned more of the CPU. Up to a second's worth is saved up. */
	gint64 earned = 0;

	thread_hurry();
	rest(self, 0);
	walk_watched(self);
	for (gint64 used = thread_cpu_us(); !self->finishing;) {
		gint64 now = g_get_monotonic_time(), before = used;

		rest(self, MAX(now + PAUSE_US, earned));
		walk_watched(self);
		used = thread_cpu_us();
		earned = MAX(earned, now - G_USEC_PER_SEC) + (used - before) * REST_FACTOR;
	}
	walk_watched(self);
	return NULL;
}

struct long_waits *long_waits_new(const struct kernel *kernel, struct catalog *catalog,
				  struct record_sink sink)
{
	struct long_waits self = {
		queue_new(g_free),
		.kernel = kernel,
		.sink = sink,
		.walker = offcpu_walker_new(kernel, catalog, sink),
		.watches = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};

	return g_memdup2(&self, sizeof(self));
}

void long_waits_start(struct long_waits *self)
{
	self->thread = thread_start("waits", run, self);
	self->has_thread = true;
}

void long_waits_finish(struct long_waits *self)
{
	if (!self->has_thread)
		return;
	queue_push(self->requests, g_new0(struct watch, 1), 0);
	pthread_join(self->thread, NULL);
	self->has_thread = false;
}

void long_waits_pause(struct long_waits *self)
{
	pthread_mutex_lock(&self->walking);
	offcpu_walker_forget(self->walker);
}

void long_waits_resume(struct long_waits *self)
{
	pthread_mutex_unlock(&self->walking);
}

void long_waits_free(struct long_waits *self)
{
	long_waits_finish(self);
	queue_free(self->requests);
	g_hash_table_unref(self->watches);
	offcpu_walker_free(self->walker);
	g_free(self);
}

void long_waits_watch(struct long_waits *self, const struct raw_slice *slice, u64 until)
{
	queue_push(
		self->requests,
		g_memdup2(&(struct watch){ slice->id, slice->task, until }, sizeof(struct watch)),
		0);
}
