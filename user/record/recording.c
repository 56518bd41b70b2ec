#include "record/recording.h"

#include <malloc.h>
#include <sys/resource.h>

#include "kernel/counts.h"
#include "kernel/publish.h"
#include "machine/preflight.h"
#include "profile/storage.h"
#include "record/drain.h"
#include "record/initial_scan.h"
#include "record/prepare.h"
#include "stack/idle_files.h"
#include "trigger/trigger.h"

/* Between profiles, and no more often than this, a recording frees what it has no use for. */
#define FORGET_EVERY (4 * G_TIME_SPAN_SECOND)

enum {
	FILES_BETWEEN_TIDYINGS = 32,
	MAX_OLD_WARNINGS = 64,
	MAX_TRIGGERS = 2,
};

struct trigger {
	const struct trigger_type *type;
	/* NULL until it is attached. */
	void *self;
};

/* Calls the hook of each trigger that has it. */
#define TELL_TRIGGERS(recording, hook, ...)                                                        \
	for (const struct trigger *at = (recording)->triggers; at->self; at++)                     \
		if (at->type->hook)                                                                \
	at->type->hook(at->self, ##__VA_ARGS__)

struct recording {
	const struct target *target;
	const struct event *event;

	struct kernel *kernel;
	struct catalog *catalog;
	struct feedback *feedback;

	/* The event's, and perhaps one for --request-function. The last has no type. */
	struct trigger triggers[MAX_TRIGGERS + 1];
	/* The other threads, and what they send here. The first is NULL until attached. */
	struct drain *drain;
	struct prepare *prepare;
	struct queue *inbox;

	struct sample_store *store;
	struct symbolizer *symbolizer;
	/* NULL unless the event keeps one. */
	struct raw_timeline *timeline;
	/* NULL unless requests are followed. */
	struct follower *follower;
	/* The next profile, once something has gone into it. */
	struct profile *profile;
	struct tally tally;
	struct catalog_counts tidied;
	/* About files that are gone. */
	GPtrArray *old_warnings;
	/* From the stop: why the target cannot give the event. */
	GError *failure;

	/* In microseconds. The period is the time that the next profile covers. */
	gint64 period_start, period_start_since_epoch;
	gint64 last_forgetting;
	/* 0 until it is stopped. */
	gint64 stop_time;
};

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

static void begin_period(struct recording *self)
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

/* Only those that are there now, since more may come as fast as they are taken. */
static void take_waiting_batches(struct recording *self)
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

static struct profile *next_profile(struct recording *self)
{
	const struct value_type *values = feedback_outlook(self->feedback).values;
	unsigned value_count = 1;

	while (values[value_count].name)
		value_count++;
	if (!self->profile)
		self->profile = symbolizer_new_profile(self->symbolizer, self->event->name, values,
						       value_count);
	return self->profile;
}

/* Moves the store to the next profile. It has been flushed since that time, and checked. Unless it
 * takes all, the counts of requests that are under way stay. */
static void fill_profile(struct recording *self, bool lines, gint64 now, bool takes_all)
{
	const struct event_type *type = self->event->type;
	struct profile *profile = next_profile(self);

	TELL_TRIGGERS(self, collect, profile, now);
	if (type->collect)
		type->collect(self->kernel, self->store, self->stop_time ? self->feedback : NULL);
	if (self->follower && takes_all)
		follower_settle(self->follower);
	symbolizer_fill(self->symbolizer, profile, lines, &self->tally);
	if (self->timeline)
		raw_timeline_take(self->timeline, self->store, self->symbolizer, profile);
}

static void remove_file(struct recording *self, struct code_file *file)
{
	g_autofree char *warning = catalog_warning(self->catalog, file);

	if (warning && self->old_warnings->len < MAX_OLD_WARNINGS)
		g_ptr_array_add(self->old_warnings, g_steal_pointer(&warning));
	symbolizer_forget_file(self->symbolizer, file);
	catalog_remove(self->catalog, file);
}

/*
 * Fills the profile, and frees these files. No sample may name a file that is freed: the kernel
 * loses it first, and then all that met it are finished and named.
 */
static void fill_and_remove(struct recording *self, bool lines, gint64 now, GPtrArray *files)
{
	TELL_TRIGGERS(self, pause, files);
	for (guint i = 0; i < files->len; i++)
		catalog_withdraw(self->catalog, files->pdata[i]);
	recording_flush(self);
	prepare_pause(self->prepare);
	take_waiting_batches(self);
	fill_profile(self, lines, now, true);
	for (guint i = 0; i < files->len; i++)
		remove_file(self, files->pdata[i]);
	prepare_resume(self->prepare);
	TELL_TRIGGERS(self, resume);
}

static void forget_stacks(struct recording *self)
{
	if (g_get_monotonic_time() - self->last_forgetting >= FORGET_EVERY) {
		kernel_forget_sent(self->kernel);
		store_forget(self->store);
		self->last_forgetting = g_get_monotonic_time();
	} else if (store_is_crowded(self->store)) {
		kernel_forget_sent(self->kernel);
		store_forget_stacks(self->store);
	}
}

static enum forgetting may_forget(const struct recording *self)
{
	return self->stop_time ? FORGETS_NOTHING : self->event->type->forgets;
}

/* Moves the counts to the next profile. If it forgets, it then frees what is of no more use. */
static void gather(struct recording *self, bool lines, enum forgetting forgets, bool takes_all)
{
	gint64 now = self->stop_time ?: g_get_monotonic_time();

	recording_flush(self);
	prepare_await_checks(self->prepare);

	g_autoptr(GPtrArray) idle_files =
		forgets == FORGETS_NOTHING ? NULL : catalog_idle_files(self->catalog, now);

	if (forgets == FORGETS_STACKS)
		spare_needed_files(idle_files, self->catalog, self->store);

	if (idle_files && idle_files->len)
		fill_and_remove(self, lines, now, idle_files);
	else
		fill_profile(self, lines, now, takes_all);
	if (forgets == FORGETS_NOTHING)
		return;
	self->tidied = catalog_counts(self->catalog);
	forget_stacks(self);
}

bool recording_tidy(struct recording *self, bool lines)
{
	struct catalog_counts counts = catalog_counts(self->catalog);
	bool is_due = may_forget(self) == FORGETS_STACKS_AND_FILES &&
		      (counts.files >= self->tidied.files + FILES_BETWEEN_TIDYINGS ||
		       counts.refused_files > self->tidied.refused_files ||
		       store_is_crowded(self->store));

	if (is_due)
		gather(self, lines, FORGETS_STACKS_AND_FILES, false);
	return is_due;
}

struct profile *recording_take_profile(struct recording *self, bool lines)
{
	const struct event *event = self->event;
	struct profile *profile = next_profile(self);

	if (event->type->has_frequency && !event->type->counts_events)
		profile->period_ns = 1000000000 / event->frequency;
	profile->start_ns = self->period_start_since_epoch * 1000;
	profile->duration_ns =
		((self->stop_time ?: g_get_monotonic_time()) - self->period_start) * 1000;
	begin_period(self);
	gather(self, lines,
	       self->period_start - self->last_forgetting >= FORGET_EVERY ? may_forget(self)
									  : FORGETS_NOTHING,
	       true);
	self->profile = NULL;
	return self->follower ? follower_complete(self->follower, profile) : profile;
}

struct profile *recording_take_last_profile(struct recording *self, bool lines)
{
	struct profile *profile = recording_take_profile(self, lines);

	g_clear_pointer(&self->symbolizer, symbolizer_free);
	g_clear_pointer(&self->drain, drain_free);
	store_forget_all(self->store);
	profile_seal(profile);
	malloc_trim(0);
	return profile;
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
