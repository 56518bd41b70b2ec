/* A thread that runs jobs in turn. Any thread may add one; only its maker may call the rest. */
#pragma once

#include "base/queue.h"

struct worker;

/* Each job is freed after it has run. */
struct worker *worker_new(const char *name, void (*run)(void *context, void *job), void *context,
			  GDestroyNotify free_job);
/* Ends the thread after the job that it is in. The rest are not run. */
void worker_free(struct worker *worker);

/* Where jobs are added. */
struct queue *worker_jobs(struct worker *worker);

/* Waits for the jobs that were added so far, and holds the thread until it is resumed. */
void worker_pause(struct worker *worker);
void worker_resume(struct worker *worker);

static inline void worker_wait(struct worker *worker)
{
	worker_pause(worker);
	worker_resume(worker);
}
