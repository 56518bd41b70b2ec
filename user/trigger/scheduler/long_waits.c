#include "trigger/scheduler/long_waits.h"

#include <bpf/bpf.h>
#include <sys/resource.h>
#include <unistd.h>

#include "wholestack.skel.h"

enum {
	PAUSE_US = 4000,
	/* After the first pass, it rests this many times as long as it has used the CPU. */
	REST_FACTOR = 10,
	/* It is needed most when the CPUs are busiest. */
	NICENESS = -10,
};

struct long_waits {
	struct capture *capture;
	struct offcpu_walker *walker;
	GThread *thread;

	GMutex lock;
	GCond news;
	bool finishing;
	/* Both are keyed by a slice's id: struct watch, and a GArray of struct walked_wait, oldest
	 * first.
	 */
	GHashTable *watches;
	GHashTable *found;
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

static u64 now_ns(void)
{
	return g_get_monotonic_time() * 1000;
}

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
static bool look_at(struct long_waits *long_waits, struct watch *watch, GHashTable *processes)
{
	struct thread_times times;
	const struct raw_slice *slice = &times.slice;
	u64 now = now_ns();

	if (bpf_map_lookup_elem(bpf_map__fd(long_waits->capture->bpf->maps.thread_times),
				&watch->task, &times) ||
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

/* With the lock held. By pid, a table from tid to struct job. */
static GHashTable *find_jobs(struct long_waits *long_waits)
{
	GHashTable *processes =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	GHashTableIter iterator;
	gpointer watch;

	g_hash_table_iter_init(&iterator, long_waits->watches);
	while (g_hash_table_iter_next(&iterator, NULL, &watch))
		if (!look_at(long_waits, watch, processes))
			g_hash_table_iter_remove(&iterator);
	return processes;
}

static void keep(struct long_waits *long_waits, struct job *job, const struct walked_thread *thread)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&long_waits->lock);
	GArray *waits = g_hash_table_lookup(long_waits->found, GSIZE_TO_POINTER(job->id));
	struct walked_wait walked = { thread->snapshot.switches, thread->stack, thread->wait };

	if (!waits) {
		waits = g_array_new(FALSE, FALSE, sizeof(struct walked_wait));
		g_hash_table_insert(long_waits->found, GSIZE_TO_POINTER(job->id), waits);
	}
	g_array_append_val(waits, walked);
	/* The trigger has never seen a thread that was asleep before the recording. */
	job->key.thread = thread->wait.thread;
	if (thread->wait.flags & WAIT_MAY_QUEUE)
		bpf_map_update_elem(bpf_map__fd(long_waits->capture->bpf->maps.runtime_threads),
				    &job->key, &job->task, BPF_ANY);
}

static void walk_process(gpointer pid, gpointer jobs, gpointer context)
{
	struct long_waits *long_waits = context;
	g_autoptr(GArray) threads = offcpu_walk(long_waits->walker, GPOINTER_TO_UINT(pid), jobs);

	for (guint i = 0; i < threads->len; i++) {
		const struct walked_thread *walked =
			&g_array_index(threads, struct walked_thread, i);

		if (walked->stack)
			keep(long_waits,
			     g_hash_table_lookup(jobs,
						 GUINT_TO_POINTER(walked->snapshot.thread.tid)),
			     walked);
	}
}

/* With the lock held, which it lets go of meanwhile. */
static void sweep(struct long_waits *long_waits)
{
	g_autoptr(GHashTable) processes = find_jobs(long_waits);

	g_mutex_unlock(&long_waits->lock);
	g_hash_table_foreach(processes, walk_process, long_waits);
	g_mutex_lock(&long_waits->lock);
}

static gint64 own_cpu_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void rest(struct long_waits *long_waits, gint64 until)
{
	while (!long_waits->finishing &&
	       g_cond_wait_until(&long_waits->news, &long_waits->lock, until))
		;
	while (!long_waits->finishing && !g_hash_table_size(long_waits->watches))
		g_cond_wait(&long_waits->news, &long_waits->lock);
}

static gpointer run(gpointer context)
{
	struct long_waits *long_waits = context;
	/* The time from which it has earned more of the CPU. Up to a second's worth is saved up. */
	gint64 earned = 0;

	setpriority(PRIO_PROCESS, gettid(), NICENESS);
	g_mutex_lock(&long_waits->lock);
	sweep(long_waits);
	for (gint64 used = own_cpu_us(); !long_waits->finishing;) {
		gint64 now = g_get_monotonic_time(), before = used;

		rest(long_waits, MAX(now + PAUSE_US, earned));
		sweep(long_waits);
		used = own_cpu_us();
		earned = MAX(earned, now - G_USEC_PER_SEC) + (used - before) * REST_FACTOR;
	}
	sweep(long_waits);
	g_mutex_unlock(&long_waits->lock);
	return NULL;
}

struct long_waits *long_waits_new(struct capture *capture)
{
	struct long_waits *long_waits = g_new0(struct long_waits, 1);

	long_waits->capture = capture;
	long_waits->walker = offcpu_walker_new(capture);
	g_mutex_init(&long_waits->lock);
	g_cond_init(&long_waits->news);
	long_waits->watches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	long_waits->found = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return long_waits;
}

void long_waits_start(struct long_waits *long_waits)
{
	long_waits->thread = g_thread_new("long_waits", run, long_waits);
}

void long_waits_finish(struct long_waits *long_waits)
{
	g_mutex_lock(&long_waits->lock);
	long_waits->finishing = true;
	g_cond_signal(&long_waits->news);
	g_mutex_unlock(&long_waits->lock);
	g_clear_pointer(&long_waits->thread, g_thread_join);
}

void long_waits_free(struct long_waits *long_waits)
{
	long_waits_finish(long_waits);
	g_hash_table_unref(long_waits->watches);
	g_hash_table_unref(long_waits->found);
	g_cond_clear(&long_waits->news);
	g_mutex_clear(&long_waits->lock);
	offcpu_walker_free(long_waits->walker);
	g_free(long_waits);
}

void long_waits_watch(struct long_waits *long_waits, const struct raw_slice *slice, u64 until)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&long_waits->lock);
	struct watch *watch = g_hash_table_lookup(long_waits->watches, GSIZE_TO_POINTER(slice->id));

	if (!watch) {
		watch = g_memdup2(&(struct watch){ slice->id, slice->task }, sizeof(*watch));
		g_hash_table_insert(long_waits->watches, GSIZE_TO_POINTER(slice->id), watch);
		g_cond_signal(&long_waits->news);
	}
	watch->until = MAX(watch->until, until);
}

bool long_waits_find(struct long_waits *long_waits, const struct raw_slice *slice,
		     struct walked_wait *found)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&long_waits->lock);
	GArray *waits = g_hash_table_lookup(long_waits->found, GSIZE_TO_POINTER(slice->id));

	while (waits && waits->len) {
		*found = g_array_index(waits, struct walked_wait, 0);
		if (found->switches >= slice->switches)
			return found->switches == slice->switches;
		g_array_remove_index(waits, 0);
	}
	return false;
}

void long_waits_forget(struct long_waits *long_waits, const struct raw_slice *slice)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&long_waits->lock);

	g_hash_table_remove(long_waits->found, GSIZE_TO_POINTER(slice->id));
}

static void hold_waits(G_GNUC_UNUSED gpointer id, gpointer waits, gpointer store)
{
	for (guint i = 0; i < ((GArray *)waits)->len; i++) {
		const struct walked_wait *walked =
			&g_array_index((GArray *)waits, struct walked_wait, i);

		store_hold(store, walked->stack, walked->wait.subject);
	}
}

void long_waits_hold(struct long_waits *long_waits)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&long_waits->lock);

	g_hash_table_foreach(long_waits->found, hold_waits, long_waits->capture->store);
}
