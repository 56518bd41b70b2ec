#include "capture/sweeper.h"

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

struct sweeper {
	struct capture *capture;
	struct sleepers *sleepers;
	GThread *thread;

	GMutex lock;
	GCond news;
	bool finishing;
	/* Both are keyed by a span's id: struct watch, and a GArray of struct swept, oldest first.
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

static void add_job(GHashTable *processes, const struct thread_clock *clock)
{
	gpointer pid = GUINT_TO_POINTER(clock->span.thread.pid);
	struct job job = { clock->span.id, { clock->process }, clock->span.task };

	if (!g_hash_table_contains(processes, pid))
		g_hash_table_insert(processes, pid,
				    g_hash_table_new_full(NULL, NULL, NULL, g_free));
	g_hash_table_insert(g_hash_table_lookup(processes, pid),
			    GUINT_TO_POINTER(clock->span.thread.tid), g_memdup2(&job, sizeof(job)));
}

/* False once there is no more reason to watch. */
static bool look_at(struct sweeper *sweeper, struct watch *watch, GHashTable *processes)
{
	struct thread_clock clock;
	const struct span *span = &clock.span;
	u64 now = now_ns();

	if (bpf_map_lookup_elem(bpf_map__fd(sweeper->capture->bpf->maps.thread_clocks),
				&watch->task, &clock) ||
	    span->id != watch->id)
		return false;
	if (span->state != STATE_RUNNING && span->flags & SPAN_WANTS_WALK &&
	    watch->tried != span->switches + 1) {
		if (now < span->start + LONG_SPAN_NS && !(span->flags & SPAN_FIRST))
			return true;
		watch->tried = span->switches + 1;
		add_job(processes, &clock);
	}
	return now < watch->until;
}

/* With the lock held. By pid, a table from tid to struct job. */
static GHashTable *find_jobs(struct sweeper *sweeper)
{
	GHashTable *processes =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	GHashTableIter iterator;
	gpointer watch;

	g_hash_table_iter_init(&iterator, sweeper->watches);
	while (g_hash_table_iter_next(&iterator, NULL, &watch))
		if (!look_at(sweeper, watch, processes))
			g_hash_table_iter_remove(&iterator);
	return processes;
}

static void keep(struct sweeper *sweeper, struct job *job, const struct sleeper *sleeper)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&sweeper->lock);
	GArray *waits = g_hash_table_lookup(sweeper->found, GSIZE_TO_POINTER(job->id));
	struct swept swept = { sleeper->snapshot.switches, sleeper->stack, sleeper->wait };

	if (!waits) {
		waits = g_array_new(FALSE, FALSE, sizeof(struct swept));
		g_hash_table_insert(sweeper->found, GSIZE_TO_POINTER(job->id), waits);
	}
	g_array_append_val(waits, swept);
	/* The trigger has never seen a thread that was asleep before the recording. */
	job->key.thread = sleeper->wait.thread;
	if (sleeper->wait.flags & WAIT_MAY_QUEUE)
		bpf_map_update_elem(bpf_map__fd(sweeper->capture->bpf->maps.runtime_threads),
				    &job->key, &job->task, BPF_ANY);
}

static void walk_process(gpointer pid, gpointer jobs, gpointer context)
{
	struct sweeper *sweeper = context;
	g_autoptr(GArray) walked = sleepers_walk(sweeper->sleepers, GPOINTER_TO_UINT(pid), jobs);

	for (guint i = 0; i < walked->len; i++) {
		const struct sleeper *sleeper = &g_array_index(walked, struct sleeper, i);

		if (sleeper->stack)
			keep(sweeper,
			     g_hash_table_lookup(jobs,
						 GUINT_TO_POINTER(sleeper->snapshot.thread.tid)),
			     sleeper);
	}
}

/* With the lock held, which it lets go of meanwhile. */
static void sweep(struct sweeper *sweeper)
{
	g_autoptr(GHashTable) processes = find_jobs(sweeper);

	g_mutex_unlock(&sweeper->lock);
	g_hash_table_foreach(processes, walk_process, sweeper);
	g_mutex_lock(&sweeper->lock);
}

static gint64 own_cpu_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void rest(struct sweeper *sweeper, gint64 until)
{
	while (!sweeper->finishing && g_cond_wait_until(&sweeper->news, &sweeper->lock, until))
		;
	while (!sweeper->finishing && !g_hash_table_size(sweeper->watches))
		g_cond_wait(&sweeper->news, &sweeper->lock);
}

static gpointer run(gpointer context)
{
	struct sweeper *sweeper = context;
	/* The time from which it has earned more of the CPU. Up to a second's worth is saved up. */
	gint64 earned = 0;

	setpriority(PRIO_PROCESS, gettid(), NICENESS);
	g_mutex_lock(&sweeper->lock);
	sweep(sweeper);
	for (gint64 used = own_cpu_us(); !sweeper->finishing;) {
		gint64 now = g_get_monotonic_time(), before = used;

		rest(sweeper, MAX(now + PAUSE_US, earned));
		sweep(sweeper);
		used = own_cpu_us();
		earned = MAX(earned, now - G_USEC_PER_SEC) + (used - before) * REST_FACTOR;
	}
	sweep(sweeper);
	g_mutex_unlock(&sweeper->lock);
	return NULL;
}

struct sweeper *sweeper_new(struct capture *capture)
{
	struct sweeper *sweeper = g_new0(struct sweeper, 1);

	sweeper->capture = capture;
	sweeper->sleepers = sleepers_new(capture);
	g_mutex_init(&sweeper->lock);
	g_cond_init(&sweeper->news);
	sweeper->watches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	sweeper->found = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return sweeper;
}

void sweeper_start(struct sweeper *sweeper)
{
	sweeper->thread = g_thread_new("sweeper", run, sweeper);
}

void sweeper_finish(struct sweeper *sweeper)
{
	g_mutex_lock(&sweeper->lock);
	sweeper->finishing = true;
	g_cond_signal(&sweeper->news);
	g_mutex_unlock(&sweeper->lock);
	g_clear_pointer(&sweeper->thread, g_thread_join);
}

void sweeper_free(struct sweeper *sweeper)
{
	sweeper_finish(sweeper);
	g_hash_table_unref(sweeper->watches);
	g_hash_table_unref(sweeper->found);
	g_cond_clear(&sweeper->news);
	g_mutex_clear(&sweeper->lock);
	sleepers_free(sweeper->sleepers);
	g_free(sweeper);
}

void sweeper_watch(struct sweeper *sweeper, const struct span *span, u64 until)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&sweeper->lock);
	struct watch *watch = g_hash_table_lookup(sweeper->watches, GSIZE_TO_POINTER(span->id));

	if (!watch) {
		watch = g_memdup2(&(struct watch){ span->id, span->task }, sizeof(*watch));
		g_hash_table_insert(sweeper->watches, GSIZE_TO_POINTER(span->id), watch);
		g_cond_signal(&sweeper->news);
	}
	watch->until = MAX(watch->until, until);
}

bool sweeper_find(struct sweeper *sweeper, const struct span *span, struct swept *found)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&sweeper->lock);
	GArray *waits = g_hash_table_lookup(sweeper->found, GSIZE_TO_POINTER(span->id));

	while (waits && waits->len) {
		*found = g_array_index(waits, struct swept, 0);
		if (found->switches >= span->switches)
			return found->switches == span->switches;
		g_array_remove_index(waits, 0);
	}
	return false;
}

void sweeper_forget(struct sweeper *sweeper, const struct span *span)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&sweeper->lock);

	g_hash_table_remove(sweeper->found, GSIZE_TO_POINTER(span->id));
}

static void hold_waits(G_GNUC_UNUSED gpointer id, gpointer waits, gpointer harvest)
{
	for (guint i = 0; i < ((GArray *)waits)->len; i++) {
		const struct swept *swept = &g_array_index((GArray *)waits, struct swept, i);

		harvest_hold(harvest, swept->stack, swept->wait.subject);
	}
}

void sweeper_hold(struct sweeper *sweeper)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&sweeper->lock);

	g_hash_table_foreach(sweeper->found, hold_waits, sweeper->capture->harvest);
}
