#include "record/state.h"

#include <malloc.h>
#include <sys/resource.h>

#include "kernel/counts.h"
#include "kernel/publish.h"
#include "machine/preflight.h"
#include "record/initial_scan.h"

/* Every file of code is held open, and so is a timer on every CPU. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* An event with probes has those of --request-function beside its own. */
static const struct trigger_type *second_trigger(const struct event *event)
{
	return event->requests.function && event->type->trigger != &probe_trigger ? &probe_trigger
										  : NULL;
}

static struct kernel *load(const struct target *target, const struct event *event, GError **error)
{
	const struct event_type *type = event->type;
	struct kernel *kernel = kernel_open(target, event->interval, event->argument_style, error);

	if (!kernel)
		return NULL;
	kernel_size_for_rate(kernel, type->has_frequency ? event->frequency : 0);
	if (type->program)
		kernel_use_program(kernel, type->program);
	if (type->trigger->configure)
		type->trigger->configure(event, kernel);
	if (second_trigger(event))
		second_trigger(event)->configure(event, kernel);
	if (type->configure)
		type->configure(event, kernel);
	if (event->requests.is_wanted)
		follower_configure(&event->requests, kernel);
	if (!kernel_load(kernel, error))
		g_clear_pointer(&kernel, kernel_free);
	return kernel;
}

static bool attach(struct recording *self, GError **error)
{
	const struct initial_scan scan = {
		self->target,
		self->kernel,
		self->catalog,
		store_jit_names(self->store),
		/* What takes -i can fire faster than samples can be finished late. A timer does
		   not. */
		.needs_tables = self->triggers->type->needs_tables || self->event->type->interval,
	};
	const struct trigger_options options = {
		self->target,  self->event,    self->kernel,
		self->catalog, self->feedback, inbox_sink(self->inbox),
		self->store,   self->timeline,
	};

	if (!scan_target(&scan, error) || !kernel_finish_loading(self->kernel, error))
		return false;
	for (struct trigger *at = self->triggers; at->type; at++)
		if (!(at->self = at->type->attach(&options, error)))
			return false;
	self->drain = drain_new(self->kernel, self->inbox, prepare_sink(self->prepare), error);
	return self->drain;
}

struct recording *recording_new(const struct target *target, const struct event *event,
				GError **error)
{
	const struct event_type *type = event->type;

	raise_descriptor_limit();

	struct kernel *kernel = load(target, event, error);

	if (!kernel)
		return NULL;

	g_autoptr(Recording) self = g_new(struct recording, 1);
	struct catalog_hooks hooks = kernel_catalog_hooks(kernel);

	*self = (struct recording){
		target,
		event,
		kernel,
		catalog_new(&hooks),
		feedback_new((struct event_outlook){ type->values,
						     event->when_empty ?: type->when_empty }),
		.triggers = { { type->trigger }, { second_trigger(event) } },
		.inbox = inbox_new(),
		.store = sample_store_new(),
		.timeline = event->timeline ? raw_timeline_new() : NULL,
		.old_warnings = g_ptr_array_new_with_free_func(g_free),
	};
	self->prepare = prepare_new(self->catalog, inbox_sink(self->inbox));
	if (event->requests.is_wanted)
		self->follower =
			follower_new(&event->requests, kernel, self->store, self->timeline, error);
	self->symbolizer = symbolizer_new(&(struct symbolizer_options){
		self->catalog, self->store, type->name_leaf, follower_label, self->follower });
	return (self->follower || !event->requests.is_wanted) && attach(self, error)
		       ? g_steal_pointer(&self)
		       : NULL;
}

void recording_free(struct recording *self)
{
	TELL_TRIGGERS(self, free);
	g_clear_pointer(&self->drain, drain_free);
	prepare_free(self->prepare);
	queue_free(self->inbox);
	g_clear_pointer(&self->follower, follower_free);
	g_clear_pointer(&self->timeline, raw_timeline_free);
	g_clear_pointer(&self->symbolizer, symbolizer_free);
	sample_store_free(self->store);
	catalog_free(self->catalog);
	kernel_free(self->kernel);
	feedback_free(self->feedback);
	g_clear_pointer(&self->profile, profile_free);
	g_ptr_array_unref(self->old_warnings);
	g_clear_error(&self->failure);
	g_free(self);
}

struct recording_parts recording_parts(const struct recording *self)
{
	return (struct recording_parts){ self->kernel, self->catalog, self->store,
					 self->symbolizer };
}

void begin_period(struct recording *self)
{
	self->period_start = g_get_monotonic_time();
	self->period_start_since_epoch = g_get_real_time();
}

void recording_start(struct recording *self)
{
	/* Loading the programs takes megabytes that are not needed again. */
	malloc_trim(0);
	begin_period(self);
	store_begin_interval(self->store, self->period_start);
	self->tidied = catalog_counts(self->catalog);
	if (self->event->type->start)
		self->event->type->start(self->kernel);
	kernel_control(self->kernel)->recording = true;
	TELL_TRIGGERS(self, start);
}

int recording_fd(const struct recording *self)
{
	return queue_fd(self->inbox);
}

static void take_record(struct recording *self, const void *record)
{
	switch (*(const u32 *)record) {
	case RECORD_SYMBOL:
		store_add_symbol(self->store, record);
		break;
	case RECORD_STACK:
		store_add_stack(self->store, record);
		prepare_check(self->prepare, record);
		symbolizer_prepare(self->symbolizer, record);
		break;
	case RECORD_EVENT:
		self->triggers->type->take_record(self->triggers->self, record);
		break;
	case RECORD_REQUEST:
		follower_take_record(self->follower, record);
		break;
	default:
		break;
	}
}

/* Waits for one if need be. True if it ends a flush. */
static bool take_batch(struct recording *self)
{
	g_autoptr(Batch) batch = queue_pop(self->inbox, FOREVER);
	size_t offset = 0;

	for (guint i = 0; batch->counts && i < batch->counts->len; i++) {
		const struct kernel_count *count =
			&g_array_index(batch->counts, struct kernel_count, i);

		store_add_count(self->store, &count->key, &count->amount);
	}
	for (const void *record; (record = batch_next(batch, &offset));)
		take_record(self, record);
	if (batch->counts)
		store_begin_interval(self->store, batch->counted_at);
	return batch->ends_flush;
}

void take_waiting_batches(struct recording *self)
{
	for (guint left = queue_length(self->inbox); left--;)
		take_batch(self);
}

void recording_flush(struct recording *self)
{
	drain_request_flush(self->drain);
	while (!take_batch(self))
		;
}

void recording_poll(struct recording *self)
{
	take_waiting_batches(self);
	TELL_TRIGGERS(self, poll);
	if (self->follower)
		follower_poll(self->follower);
}

bool recording_target_exited(const struct recording *self)
{
	return self->target->kind == TARGET_PROCESSES && kernel_control(self->kernel)->living <= 0;
}

void recording_stop(struct recording *self)
{
	kernel_control(self->kernel)->recording = false;
	self->stop_time = g_get_monotonic_time();
	/* Once for each map: a walk that began before the stop may count in either. */
	recording_flush(self);
	recording_flush(self);
	if (self->follower)
		follower_stop(self->follower, self->stop_time);
	TELL_TRIGGERS(self, stop, self->failure ? NULL : &self->failure);
	prepare_pause(self->prepare);
	prepare_resume(self->prepare);
}

bool recording_conclude(struct recording *self, GError **error)
{
	if (self->failure)
		g_propagate_error(error, g_error_copy(self->failure));
	return !self->failure;
}

char *recording_take_note(const struct recording *self)
{
	return feedback_take_note(self->feedback);
}

struct recording_stats recording_stats(const struct recording *self)
{
	struct recording_stats stats = {
		self->tally,
		.finished_late = prepare_count_unfinished(self->prepare),
		.catalog = catalog_counts(self->catalog),
		.cost = self->stop_time ? kernel_measure_cost(self->kernel)
					: (struct kernel_cost){ 0 },
		.requests = follower_tally(self->follower),
		.when_empty = feedback_outlook(self->feedback).when_empty,
	};

	for (u32 i = 0; i < LOSS_KINDS; i++)
		stats.lost[i] = kernel_control(self->kernel)->lost[i];
	return stats;
}

char **recording_warnings(const struct recording *self)
{
	g_autoptr(GPtrArray) files = catalog_files(self->catalog);
	GPtrArray *warnings = g_ptr_array_new();

	for (guint i = 0; i < self->old_warnings->len; i++)
		g_ptr_array_add(warnings, g_strdup(self->old_warnings->pdata[i]));
	for (guint i = 0; i < files->len; i++) {
		char *warning = catalog_warning(self->catalog, files->pdata[i]);

		if (warning)
			g_ptr_array_add(warnings, warning);
	}
	preflight_add_warnings(warnings);
	jit_names_add_warnings(store_jit_names(self->store), warnings);
	g_ptr_array_add(warnings, NULL);
	return (char **)g_ptr_array_free(warnings, FALSE);
}
