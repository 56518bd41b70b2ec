/* The trigger for waits: the scheduler's tracepoints, and a timer for the time between. */
#include "kernel/cpu_events.h"
#include "kernel/tasks.h"
#include "trigger/scheduler/accounts.h"
#include "trigger/scheduler/long_waits.h"
#include "trigger/trigger.h"

struct scheduler {
	struct kernel *kernel;
	struct sample_store *store;
	struct feedback *feedback;
	struct cpu_events *timers;
	struct long_waits *long_waits;
	struct accounts *accounts;
	/* The recording has stopped; the accounts have been closed since. */
	bool stopped, closed;
};

static const char *const tracepoint_programs[] = { "on_switch", "on_wakeup", "on_new_thread",
						   "on_thread_exit", "on_new_program" };

static u32 walked_states(const struct event *event)
{
	return event->timeline ? ALL_STATES : event->type->states;
}

static const char *tick_program(const struct event *event)
{
	return walked_states(event) & 1 << STATE_RUNNING ? "on_wall_tick" : "on_gvl_tick";
}

static void configure(const struct event *event, struct kernel *kernel)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tracepoint_programs); i++)
		kernel_use_program(kernel, tracepoint_programs[i]);
	kernel_use_program(kernel, "begin_all_times");
	kernel_use_program(kernel, tick_program(event));
	offcpu_walker_configure(kernel);
	*kernel_variable(kernel, struct wait_settings, "wait_settings") =
		(struct wait_settings){ walked_states(event), event->timeline,
					event->requests.is_wanted };
	kernel_size_map(kernel, "thread_times", MAX_THREADS);
	kernel_size_map(kernel, "runtime_threads", MAX_THREADS);
	kernel_size_map(kernel, "blank_times", 1);
	kernel_size_map(kernel, "cpu_rate", 2);
}

static void *attach(const struct trigger_options *options, GError **error)
{
	const struct event *event = options->event;
	struct scheduler self = { options->kernel, options->store, options->feedback };

	for (size_t i = 0; i < G_N_ELEMENTS(tracepoint_programs); i++)
		if (!kernel_attach(self.kernel, tracepoint_programs[i], error))
			return NULL;
	self.timers = cpu_timers_new(self.kernel, tick_program(event), event->frequency, error);
	if (!self.timers)
		return NULL;
	self.long_waits = long_waits_new(self.kernel, options->catalog, options->sink);
	self.accounts = accounts_new(
		&(struct accounts_options){ self.store, self.feedback, event->type->states,
					    options->timeline, event->requests.is_wanted });
	return g_memdup2(&self, sizeof(self));
}

static void free_trigger(void *trigger)
{
	struct scheduler *self = trigger;

	long_waits_free(self->long_waits);
	accounts_free(self->accounts);
	cpu_events_free(self->timers);
	g_free(self);
}

static void start(void *trigger)
{
	struct scheduler *self = trigger;
	volatile u64 *began = kernel_variable(self->kernel, u64, "recording_began");
	g_autoptr(GError) error = NULL;

	*began = g_get_monotonic_time() * 1000;

	g_autoptr(GArray) nothing = kernel_iterate(self->kernel, "begin_all_times", 1, &error);

	*began = 0;
	if (error)
		feedback_note(self->feedback, "warning: threads count only once they have run: %s",
			      error->message);

	g_autoptr(GArray) threads = kernel_map_values(self->kernel, "thread_times");

	for (guint i = 0; i < threads->len; i++)
		long_waits_watch(self->long_waits,
				 &g_array_index(threads, struct thread_times, i).slice, 0);
	long_waits_start(self->long_waits);
}

static void poll_trigger(void *trigger)
{
	cpu_events_revive(((struct scheduler *)trigger)->timers);
}

static void take_record(void *trigger, const void *record)
{
	struct scheduler *self = trigger;
	const struct raw_slice *slice = record;

	if (slice->news == SLICE_ENDED)
		accounts_add_slice(self->accounts, slice);
	else if (slice->news == SLICE_TO_WATCH)
		long_waits_watch(self->long_waits, slice, slice->start + WATCH_NS);
	else if (slice->news == SLICE_WALKED)
		accounts_add_walk(self->accounts, slice);
	else
		accounts_close(self->accounts, record, slice->start);
}

static bool stop(void *trigger, G_GNUC_UNUSED GError **error)
{
	struct scheduler *self = trigger;
	u64 lost = kernel_control(self->kernel)->lost[LOST_THREAD];

	self->stopped = true;
	long_waits_finish(self->long_waits);
	if (lost)
		feedback_note(
			self->feedback,
			"warning: a thread could not be followed %llu times, so some time is missing: "
			"there is room for %d at once",
			lost, MAX_THREADS);
	return true;
}

static void collect(void *trigger, struct profile *profile, gint64 now)
{
	struct scheduler *self = trigger;

	if (self->closed)
		return;

	g_autoptr(GArray) threads = kernel_map_values(self->kernel, "thread_times");

	self->closed = self->stopped;
	for (guint i = 0; i < threads->len; i++) {
		const struct thread_times *times = &g_array_index(threads, struct thread_times, i);

		(self->closed ? accounts_close : accounts_settle)(self->accounts, times,
								  now * 1000);
		store_hold(self->store, times->slice.stack, times->slice.subject);
	}
	accounts_hold(self->accounts);
	accounts_take_gvl_events(self->accounts, profile);
}

static void pause_trigger(void *trigger, G_GNUC_UNUSED GPtrArray *files)
{
	long_waits_pause(((struct scheduler *)trigger)->long_waits);
}

static void resume_trigger(void *trigger)
{
	long_waits_resume(((struct scheduler *)trigger)->long_waits);
}

const struct trigger_type scheduler_trigger = {
	.needs_tables = true,
	.configure = configure,
	.attach = attach,
	.free = free_trigger,
	.start = start,
	.poll = poll_trigger,
	.take_record = take_record,
	.stop = stop,
	.collect = collect,
	.pause = pause_trigger,
	.resume = resume_trigger,
};
