#include "base/worker.h"

#include <semaphore.h>

#include "base/thread.h"

struct worker {
	void (*run)(void *context, void *job);
	void *context;
	GDestroyNotify free_job;
	struct queue *jobs;
	pthread_t thread;
	sem_t paused, resumed;
};

/* Their addresses stand in the queue for what they are named after. */
static char pause_mark, end_mark;

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void *work(void *context)
{
	struct worker *worker = context;

	for (void *job; (job = queue_pop(worker->jobs, FOREVER)) != &end_mark;) {
		if (job == &pause_mark) {
			sem_post(&worker->paused);
			await(&worker->resumed);
		} else {
			worker->run(worker->context, job);
			worker->free_job(job);
		}
	}
	return NULL;
}

struct worker *worker_new(const char *name, void (*run)(void *context, void *job), void *context,
			  GDestroyNotify free_job)
{
	struct worker *worker = g_new(struct worker, 1);

	*worker = (struct worker){ run, context, free_job, queue_new(free_job) };
	sem_init(&worker->paused, 0, 0);
	sem_init(&worker->resumed, 0, 0);
	worker->thread = thread_start(name, work, worker);
	return worker;
}

void worker_free(struct worker *worker)
{
	queue_push_first(worker->jobs, &end_mark, 0);
	pthread_join(worker->thread, NULL);
	queue_free(worker->jobs);
	g_free(worker);
}

struct queue *worker_jobs(struct worker *worker)
{
	return worker->jobs;
}

void worker_pause(struct worker *worker)
{
	queue_push(worker->jobs, &pause_mark, 0);
	await(&worker->paused);
}

void worker_resume(struct worker *worker)
{
	sem_post(&worker->resumed);
}
