#include "record/prepare.h"

#include "stack/late_unwind.h"
#include "stack/layout_check.h"

enum {
	/* Past this much waiting work, a sample loses its copy of the stack, and so is marked. */
	MAX_WAITING_BYTES = 64 << 20,
};

struct prepare {
	struct catalog *catalog;
	/* Its jobs are struct late_sample. */
	struct worker *scanner;
	_Atomic u64 unfinished;
	/* The sink's caller's. */
	struct sample_joiner *joiner;
	/* The maker's. */
	bool paused;
	/* The scanner's, or while that is paused the maker's. */
	bool hurries;
	struct late_unwind *late;
	struct layout_checker *checker;
};

static void check_runtimes(struct prepare *prepare, const struct raw_stack *stack)
{
	for (u32 i = 0; i < MAX_RUNTIMES && stack->runs[i].place.file; i++)
		layout_checker_try(prepare->checker, stack->runs[i].place, stack->thread.pid,
				   stack->thread.tid);
}

static void scan(void *context, void *job)
{
	struct prepare *prepare = context;
	struct late_sample *sample = job;

	/* The process may be about to exit. */
	if (!prepare->hurries)
		thread_hurry();
	prepare->hurries = true;
	if (sample->stack->type == RECORD_UNFINISHED)
		late_unwind_add(prepare->late, sample);
	check_runtimes(prepare, sample->stack);
}

struct prepare *prepare_new(struct catalog *catalog, struct record_sink finished)
{
	struct prepare *prepare = g_new0(struct prepare, 1);

	prepare->catalog = catalog;
	prepare->joiner = sample_joiner_new();
	prepare->late = late_unwind_new(catalog, finished);
	prepare->checker = layout_checker_new(catalog);
	prepare->scanner = worker_new("scan", scan, prepare, (GDestroyNotify)late_sample_release);
	return prepare;
}

void prepare_free(struct prepare *prepare)
{
	worker_free(prepare->scanner);
	late_unwind_free(prepare->late);
	layout_checker_free(prepare->checker);
	sample_joiner_free(prepare->joiner);
	g_free(prepare);
}

static bool needs_check(struct catalog *catalog, const struct raw_stack *stack)
{
	for (u32 i = 0; i < MAX_RUNTIMES && stack->runs[i].place.file; i++)
		if (layout_needs_check(catalog_find(catalog, stack->runs[i].place.file)))
			return true;
	return false;
}

void prepare_check(struct prepare *prepare, const struct raw_stack *stack)
{
	if (prepare->paused)
		check_runtimes(prepare, stack);
	else if (needs_check(prepare->catalog, stack))
		queue_push(worker_jobs(prepare->scanner), late_sample_new(stack, sizeof(*stack)),
			   sizeof(*stack));
}

static void add_unfinished(void *context, const void *record, size_t size)
{
	struct prepare *prepare = context;
	struct queue *jobs = worker_jobs(prepare->scanner);
	struct late_sample *sample = sample_joiner_add(prepare->joiner, record, size);

	if (!sample)
		return;
	if (queue_bytes(jobs) >= MAX_WAITING_BYTES) {
		late_sample_release(sample);
		sample = late_sample_new(record, size);
	}
	prepare->unfinished++;
	queue_push(jobs, sample, sample->bytes);
}

struct record_sink prepare_sink(struct prepare *prepare)
{
	return (struct record_sink){ add_unfinished, prepare };
}

u64 prepare_count_unfinished(const struct prepare *prepare)
{
	return prepare->unfinished;
}

void prepare_await_checks(struct prepare *prepare)
{
	worker_wait(prepare->scanner);
}

void prepare_pause(struct prepare *prepare)
{
	worker_pause(prepare->scanner);
	prepare->paused = true;
	worker_pause(late_unwind_worker(prepare->late));
}

void prepare_resume(struct prepare *prepare)
{
	worker_resume(late_unwind_worker(prepare->late));
	prepare->paused = false;
	worker_resume(prepare->scanner);
}
