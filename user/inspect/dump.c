#include "inspect/dump.h"

#include "inspect/tasks.h"
#include "process/descendants.h"
#include "record/recording.h"
#include "trigger/scheduler/offcpu_walk.h"
#include "trigger/scheduler/wait_marks.h"
#include "trigger/trigger.h"

enum {
	/* For the threads that are on a CPU, whose registers only an interrupt can give. */
	FREQUENCY = 997,
	PAUSE_US = 2000,
	PATIENCE_US = 2000000,
	MAX_LOOKS = 5,
};

struct search {
	struct recording *recording;
	struct recording_parts parts;
	struct offcpu_walker *walker;
	GArray *threads; /* struct walked_thread */
	/* The tids that have no stack yet, each to its struct walked_thread in there. */
	GHashTable *missing;
	/* On the monotonic clock. */
	gint64 start, stop;

	/* Of the process that is being described. The walker is NULL if it can have no tasks. */
	struct task_walker *task_walker;
	GArray *tasks; /* struct walked_task */
	GPtrArray *warnings;
};

static void configure(G_GNUC_UNUSED const struct event *event, struct kernel *kernel)
{
	offcpu_walker_configure(kernel);
}

static const struct event_type dump_event = {
	.name = "dump",
	.values = { { "samples", "count" } },
	.trigger = &timer_trigger,
	.program = "on_tick",
	.configure = configure,
};

static void take_samples(struct search *search)
{
	recording_flush(search->recording);

	g_autoptr(GArray) counts = store_take_counts(search->parts.store);

	for (guint i = 0; i < counts->len; i++) {
		const struct raw_sample *count = &g_array_index(counts, struct raw_sample, i);
		gpointer tid = GUINT_TO_POINTER(count->thread.tid);
		struct walked_thread *thread = g_hash_table_lookup(search->missing, tid);

		if (thread) {
			thread->stack = count->stack->id;
			thread->wait.state = STATE_RUNNING;
			g_hash_table_remove(search->missing, tid);
		}
	}
}

/* Those that have exited meanwhile stay out of the table. */
static void walk_again(struct search *search, u32 pid)
{
	g_autoptr(GHashTable) missing = search->missing;
	g_autoptr(GArray) found = offcpu_walk(search->walker, pid, missing);

	search->missing = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < found->len; i++) {
		const struct walked_thread *again = &g_array_index(found, struct walked_thread, i);
		gpointer tid = GUINT_TO_POINTER(again->snapshot.thread.tid);
		struct walked_thread *thread = g_hash_table_lookup(missing, tid);

		*thread = *again;
		if (!thread->stack)
			g_hash_table_insert(search->missing, tid, thread);
	}
}

static void find_missing(struct search *search, u32 pid)
{
	gint64 deadline = g_get_monotonic_time() + PATIENCE_US;

	search->missing = g_hash_table_new(NULL, NULL);
	/* Samples from before the threads were listed are of no use. */
	take_samples(search);
	for (guint i = 0; i < search->threads->len; i++) {
		struct walked_thread *thread =
			&g_array_index(search->threads, struct walked_thread, i);

		if (!thread->stack && thread->snapshot.thread.tid)
			g_hash_table_insert(search->missing,
					    GUINT_TO_POINTER(thread->snapshot.thread.tid), thread);
	}
	while (g_hash_table_size(search->missing) && g_get_monotonic_time() < deadline) {
		g_usleep(PAUSE_US);
		take_samples(search);
		walk_again(search, pid);
	}
	g_hash_table_unref(search->missing);
}

/*
 * False if a thread was parked or woken meanwhile. Then one may be there twice, as parked and on a
 * native thread, and another not at all.
 */
static bool look(struct search *search, u32 pid)
{
	g_autoptr(GArray) before = offcpu_list_parked(search->walker, pid);

	g_clear_pointer(&search->threads, g_array_unref);
	search->threads = offcpu_walk(search->walker, pid, NULL);
	if (!search->threads->len)
		return true;
	find_missing(search, pid);

	g_autoptr(GArray) after = offcpu_list_parked(search->walker, pid);
	g_autoptr(GArray) parked = offcpu_walk_parked(
		search->walker,
		&g_array_index(search->threads, struct walked_thread, 0).snapshot.thread, after);

	g_array_append_vals(search->threads, parked->data, parked->len);
	for (guint i = 0; i < parked->len; i++)
		if (!g_array_index(parked, struct walked_thread, i).stack)
			return false;
	return before->len == after->len &&
	       (!after->len || memcmp(before->data, after->data, after->len * sizeof(u64)) == 0);
}

static struct dumped_thread describe(const struct search *search, struct profile *profile,
				     const struct walked_thread *walked)
{
	static const struct raw_stack no_frames;
	struct raw_sample found = store_resolve(
		search->parts.store, &(struct count_key){ walked->stack, walked->snapshot.thread });
	const struct raw_stack *stack = found.stack;

	found.stack = stack ?: &no_frames;
	found.range = (struct time_range){ search->start, search->stop };

	struct sample place = symbolizer_place(search->parts.symbolizer, profile, &found);
	g_autofree char *monitor = walked->wait.state == STATE_LOCK
					   ? monitor_class(store_find_symbol(search->parts.store,
									     walked->wait.subject))
					   : NULL;

	return (struct dumped_thread){
		.thread = profile_thread(profile, place.thread),
		.stack = stack ? profile_stack(profile, place.stack) : NULL,
		.state = walked->wait.state,
		.holds_gvl = walked->wait.phase == GVL_HELD && walked->wait.state != STATE_GVL,
		.monitor = monitor ? profile_add_string(profile, monitor) : NULL,
	};
}

static struct dumped_thread describe_task(const struct search *search, struct profile *profile,
					  const struct walked_task *task)
{
	struct walked_thread walked = {
		.snapshot.thread =
			g_array_index(search->threads, struct walked_thread, 0).snapshot.thread,
		.wait = task->wait,
		.stack = task->stack
	};
	struct dumped_thread dumped = describe(search, profile, &walked);

	dumped.title = profile_add_string(profile, task->title);
	dumped.awaited = task->awaited ? profile_add_string(profile, task->awaited) : NULL;
	return dumped;
}

static const struct wait *wait_at(const struct search *search, guint index)
{
	guint threads = search->threads->len;

	return index < threads
		       ? &g_array_index(search->threads, struct walked_thread, index).wait
		       : &g_array_index(search->tasks, struct walked_task, index - threads).wait;
}

/* Tasks come first, since a lock may know its holder's thread as well. */
static struct dumped_thread *find_holder(const struct search *search, const struct wait *wait,
					 GHashTable *tasks, struct dumped_thread *threads)
{
	u64 id = search->task_walker ? task_walker_holder(search->task_walker, wait) : 0;
	struct dumped_thread *task = g_hash_table_lookup(tasks, GSIZE_TO_POINTER(id));

	for (guint i = 0; !task && i < search->threads->len; i++)
		if (offcpu_holds(search->walker,
				 &g_array_index(search->threads, struct walked_thread, i), wait))
			return &threads[i];
	return task;
}

static void find_holders(const struct search *search, struct dumped_thread *threads)
{
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) tasks = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < search->tasks->len; i++)
		g_hash_table_insert(
			tasks,
			GSIZE_TO_POINTER(g_array_index(search->tasks, struct walked_task, i).id),
			&threads[search->threads->len + i]);
	for (guint i = 0; i < search->threads->len + search->tasks->len; i++) {
		const struct wait *wait = wait_at(search, i);
		gpointer key = GSIZE_TO_POINTER(wait->holder ?: wait->holder_tid);

		if (!key || !is_blocked(wait->state))
			continue;
		if (!g_hash_table_contains(found, key))
			g_hash_table_insert(found, key, find_holder(search, wait, tasks, threads));

		struct dumped_thread *holder = g_hash_table_lookup(found, key);

		if (holder && holder != &threads[i]) {
			threads[i].holder = holder;
			holder->is_holder = true;
		}
	}
}

static struct dump *describe_all(struct search *search, u32 pid)
{
	const struct runtime *runtime = offcpu_runtime(search->walker, pid);
	struct dump *dump = g_new(struct dump, 1);

	*dump = (struct dump){ recording_take_profile(search->recording, false),
			       g_array_new(FALSE, FALSE, sizeof(struct dumped_thread)),
			       search->threads->len,
			       runtime && runtime->gvl_name ? runtime->gvl_name : "GVL" };
	for (guint i = 0; i < search->threads->len; i++) {
		struct dumped_thread thread =
			describe(search, dump->profile,
				 &g_array_index(search->threads, struct walked_thread, i));

		g_array_append_val(dump->threads, thread);
	}
	for (guint i = 0; i < search->tasks->len; i++) {
		struct dumped_thread task =
			describe_task(search, dump->profile,
				      &g_array_index(search->tasks, struct walked_task, i));

		g_array_append_val(dump->threads, task);
	}
	find_holders(search, (struct dumped_thread *)dump->threads->data);
	return dump;
}

/* Tasks may take seconds to read, so that waits until the timer has stopped. */
static struct dump *describe_with_tasks(struct search *search, u32 pid)
{
	g_autoptr(TaskWalker) walker = search->task_walker =
		task_walker_new(search->parts.catalog, store_sink(search->parts.store), pid);
	g_autoptr(GArray) tasks = search->tasks =
		g_array_new(FALSE, FALSE, sizeof(struct walked_task));
	g_autoptr(GError) gap = NULL;

	g_array_set_clear_func(tasks, walked_task_clear);
	if (walker && !task_walker_walk(walker, tasks, &gap))
		g_ptr_array_add(search->warnings,
				g_strdup_printf("of process %u, %s", pid, gap->message));
	return describe_all(search, pid);
}

static void dump_free(gpointer data)
{
	struct dump *dump = data;

	profile_free(dump->profile);
	g_array_unref(dump->threads);
	g_free(dump);
}

/* The process's struct walked_thread; none if it has exited. */
static GArray *walk_process(struct search *search, u32 pid)
{
	gint64 deadline = g_get_monotonic_time() + PATIENCE_US;

	for (int looks = 1; !look(search, pid); looks++)
		if (looks == MAX_LOOKS || g_get_monotonic_time() > deadline)
			break;
	return g_steal_pointer(&search->threads);
}

static bool is_among(const GArray *pids, u32 pid)
{
	for (guint i = 0; i < pids->len; i++)
		if (g_array_index(pids, u32, i) == pid)
			return true;
	return false;
}

struct dumps *dumps_take(GArray *pids, GError **error)
{
	const struct target target = { TARGET_PROCESSES, pids };
	const struct event event = { .type = &dump_event, .name = "dump", .frequency = FREQUENCY };
	g_autoptr(Recording) recording = recording_new(&target, &event, error);

	if (!recording)
		return NULL;

	struct recording_parts parts = recording_parts(recording);
	g_autoptr(OffcpuWalker) walker =
		offcpu_walker_new(parts.kernel, parts.catalog, store_sink(parts.store));
	struct search search = { recording, parts, walker, .start = g_get_monotonic_time(),
				 .warnings = g_ptr_array_new() };
	g_autoptr(GArray) family = with_descendants(pids);
	g_autoptr(GPtrArray) walked = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	struct dumps dumps = { g_ptr_array_new_with_free_func(dump_free) };

	recording_start(recording);
	for (guint i = 0; i < family->len; i++)
		g_ptr_array_add(walked, walk_process(&search, g_array_index(family, u32, i)));
	recording_stop(recording);
	search.stop = g_get_monotonic_time();
	for (guint i = 0; i < family->len; i++) {
		u32 pid = g_array_index(family, u32, i);

		search.threads = walked->pdata[i];
		if (search.threads->len)
			g_ptr_array_add(dumps.processes, describe_with_tasks(&search, pid));
		else if (is_among(pids, pid))
			dumps.exited = pid;
	}
	g_autofree char **warnings = recording_warnings(recording);

	for (char **warning = warnings; *warning; warning++)
		g_ptr_array_add(search.warnings, *warning);
	g_ptr_array_add(search.warnings, NULL);
	dumps.warnings = (char **)g_ptr_array_free(search.warnings, FALSE);
	return g_memdup2(&dumps, sizeof(dumps));
}

void dumps_free(struct dumps *dumps)
{
	g_ptr_array_unref(dumps->processes);
	g_strfreev(dumps->warnings);
	g_free(dumps);
}
