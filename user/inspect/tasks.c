#include "inspect/tasks.h"

#include "process/page_cache.h"
#include "runtime/tasks.h"
#include "stack/host_walk.h"

enum {
	/* For one process. */
	PATIENCE_S = 10,
	POLL_US = 2000,
	MAX_WALKS = 5,
	MAX_LISTS = 10,
	BATCH = 64,
};

struct task_walker {
	struct process *process;
	struct page_cache *cache;
	struct record_sink sink;
	struct host_walk *host;
	struct runtime_place place;
	const struct runtime_tasks *tasks;
	struct heap_target target;

	/* From its walk on: the runtime's reader or NULL, the ids that are done, and when to give
	 * up. */
	void *reader;
	GHashTable *done;
	gint64 deadline;
};

struct attempt {
	u64 address;
	struct walked_task task;
	bool is_suspended, is_settled;
};

static struct walk *begin(struct task_walker *walker)
{
	struct walk *w = host_walk_begin(walker->host, page_cache_process(walker->cache));

	walk_bind_runtime(w, walker->place.address);
	w->wait = (struct wait){ .state = STATE_SLEEP,
				 .phase = GVL_NONE,
				 .flags = WAIT_WANTS_SUBJECT };
	return w;
}

struct task_walker *task_walker_new(struct catalog *catalog, struct record_sink sink, u32 pid)
{
	g_autoptr(Process) process = process_open_any_thread(pid);
	struct runtime_place places[MAX_RUNTIMES];

	if (!process)
		return NULL;
	catalog_scan(catalog, process);
	host_walk_find_runtimes(catalog, process, places);

	const struct code_file *file = catalog_find(catalog, places[0].file);
	struct elf_file *elf = code_file_trusted_image(file) && file->runtime->tasks
				       ? elf_file_open(file->fd, NULL)
				       : NULL;

	if (!elf)
		return NULL;

	struct page_cache *cache = page_cache_new(process);
	struct task_walker walker = {
		g_steal_pointer(&process),    cache,     sink,
		host_walk_new(catalog, sink), places[0], file->runtime->tasks
	};

	host_walk_remember(walker.host);

	struct walk *w = begin(&walker);

	walker.target = (struct heap_target){ file->image,
					      { elf, page_cache_process(cache), w->runtime.bias },
					      w };
	walker.done = g_hash_table_new(NULL, NULL);
	return g_memdup2(&walker, sizeof(walker));
}

void task_walker_free(struct task_walker *walker)
{
	g_clear_pointer(&walker->reader, walker->tasks->close);
	g_hash_table_unref(walker->done);
	elf_file_free(walker->target.loaded.elf);
	host_walk_free(walker->host);
	page_cache_free(walker->cache);
	process_release(walker->process);
	g_free(walker);
}

void walked_task_clear(gpointer task)
{
	g_clear_pointer(&((struct walked_task *)task)->title, g_free);
	g_clear_pointer(&((struct walked_task *)task)->awaited, g_free);
}

/* A task may run while it is read, so a stack counts once two walks in a row have found it. */
static void walk_again(struct task_walker *walker, struct attempt *attempt)
{
	struct walked_task *task = &attempt->task;
	struct walk *w = begin(walker);
	struct task_words words = { 0 };

	attempt->is_suspended = walker->tasks->walk(walker->reader, attempt->address, &words);
	walk_seal(w);
	attempt->is_settled = !attempt->is_suspended || w->stack.id == task->stack;
	if (attempt->is_settled && attempt->is_suspended)
		sink_add(&walker->sink, &w->stack, raw_stack_bytes(&w->stack));
	walked_task_clear(task);
	*task = (struct walked_task){ task->id,
				      g_strjoin(" ", walker->tasks->noun, words.label, NULL),
				      words.awaited, w->wait, w->stack.id };
	g_free(words.label);
}

static u64 epoch_now(struct task_walker *walker)
{
	page_cache_reset(walker->cache, false);
	return walker->tasks->epoch ? walker->tasks->epoch(walker->reader) : 1;
}

static bool has_time(const struct task_walker *walker)
{
	return g_get_monotonic_time() < walker->deadline;
}

/* Each round of walks shares one reading of the pages. False if objects were moved meanwhile. */
static bool walk_batch(struct task_walker *walker, struct attempt *batch, guint count, u64 epoch,
		       GArray *tasks)
{
	for (int round = 0; round < MAX_WALKS; round++) {
		page_cache_reset(walker->cache, true);
		for (guint i = 0; i < count; i++)
			if (!batch[i].is_settled)
				walk_again(walker, &batch[i]);
	}

	bool is_sound = epoch_now(walker) == epoch;

	for (struct attempt *attempt = batch; attempt < batch + count; attempt++) {
		if (!attempt->is_settled)
			attempt->task.stack = 0;
		if (is_sound &&
		    g_hash_table_add(walker->done, GSIZE_TO_POINTER(attempt->task.id)) &&
		    attempt->is_suspended)
			g_array_append_val(tasks, attempt->task);
		else
			walked_task_clear(&attempt->task);
	}
	return is_sound;
}

/* Those that are not done yet. False if time ran out, or they were moved, before the last. */
static bool walk_listed(struct task_walker *walker, const GArray *places, u64 epoch, GArray *tasks)
{
	const struct task_place *place = (const struct task_place *)places->data;

	for (guint left = places->len; has_time(walker);) {
		struct attempt batch[BATCH];
		guint count = 0;

		for (; left && count < BATCH; left--, place++)
			if (!g_hash_table_contains(walker->done, GSIZE_TO_POINTER(place->id)))
				batch[count++] = (struct attempt){ place->address, { place->id } };
		if (!walk_batch(walker, batch, count, epoch, tasks))
			return false;
		if (!left)
			return true;
	}
	return false;
}

static bool walk_all(struct task_walker *walker, GArray *tasks, GError **error)
{
	for (int gaps = 0; has_time(walker) && !process_has_ended(walker->process);
	     g_usleep(POLL_US)) {
		g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct task_place));
		g_autoptr(GError) gap = NULL;
		u64 epoch = epoch_now(walker);

		if (!epoch)
			continue;
		/* Haste matters where objects move. Elsewhere it is links that change, and are read
		 * afresh. */
		page_cache_reset(walker->cache, walker->tasks->epoch);
		begin(walker);
		walker->tasks->list(walker->reader, places, &gap);
		if (!walk_listed(walker, places, epoch, tasks) || (gap && ++gaps < MAX_LISTS))
			continue;
		if (gap)
			return failed(error, "%s", gap->message);
		return places->len < MAX_TASKS ||
		       failed(error, "only the first %d are read", MAX_TASKS);
	}
	return has_time(walker) ? failed(error, "it has exited")
				: failed(error, "reading them took over %d s", PATIENCE_S);
}

bool task_walker_walk(struct task_walker *walker, GArray *tasks, GError **error)
{
	GError *cause = NULL;

	walker->deadline = g_get_monotonic_time() + (gint64)PATIENCE_S * G_USEC_PER_SEC;
	walker->reader = walker->tasks->open(&walker->target, &cause);
	if (walker->reader)
		walk_all(walker, tasks, &cause);
	if (cause)
		g_propagate_prefixed_error(error, cause,
					   "%ss may be missing: ", walker->tasks->noun);
	return !cause;
}

u64 task_walker_holder(struct task_walker *walker, const struct wait *wait)
{
	begin(walker);
	return walker->reader && wait->holder && walker->tasks->holding_task
		       ? walker->tasks->holding_task(walker->reader, wait->holder)
		       : wait->holder;
}
