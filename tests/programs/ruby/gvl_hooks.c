/* Listens to Ruby's own thread events, from 3.2 on, for all threads but the main one. */
#include <pthread.h>
#include <ruby.h>
#include <ruby/thread.h>
#include <ruby/version.h>

#if RUBY_API_VERSION_CODE >= 30200

enum {
	MAX_THREADS = 16
};

static struct {
	uintptr_t id;
	long ready_at;
} threads[MAX_THREADS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long waited, ready, resumed;

/* From 3.3 an event may be about another thread than the one that it happens on. */
#if RUBY_API_VERSION_CODE >= 30300
#define SUBJECT(data) ((uintptr_t)(data)->thread)
#define CURRENT() ((uintptr_t)rb_thread_current())
#else
#define SUBJECT(data) ((void)(data), CURRENT())
#define CURRENT() ((uintptr_t)pthread_self())
#endif

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static void on_event(rb_event_flag_t event, const rb_internal_thread_event_data_t *data,
		     __attribute__((unused)) void *context)
{
	int i = 0;

	pthread_mutex_lock(&lock);
	while (i < MAX_THREADS - 1 && threads[i].id && threads[i].id != SUBJECT(data))
		i++;
	threads[i].id = SUBJECT(data);
	if (i && event == RUBY_INTERNAL_THREAD_EVENT_READY) {
		threads[i].ready_at = now();
		ready++;
	} else if (i && threads[i].ready_at) {
		waited += now() - threads[i].ready_at;
		threads[i].ready_at = 0;
		resumed++;
	}
	pthread_mutex_unlock(&lock);
}

static VALUE report(__attribute__((unused)) VALUE self)
{
	return rb_sprintf("hooks waited %ld\nhooks ready %ld\nhooks resumed %ld\n", waited, ready,
			  resumed);
}

void Init_gvl_hooks(void)
{
	threads[0].id = CURRENT();
	rb_internal_thread_add_event_hook(
		on_event, RUBY_INTERNAL_THREAD_EVENT_READY | RUBY_INTERNAL_THREAD_EVENT_RESUMED,
		NULL);
	rb_define_global_function("gvl_hooks_report", report, 0);
}

#endif
