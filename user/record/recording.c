#include "record/recording.h"

#include <errno.h>
#include <malloc.h>
#include <sys/resource.h>

#include "kernel/counts.h"
#include "kernel/cpu_events.h"
#include "kernel/preflight.h"
#include "record/initial_scan.h"
#include "stack/late_unwind.h"
#include "wholestack.skel.h"

/* Between profiles, and no more often than this, a recording frees what it has no use for. */
#define FORGET_EVERY (4 * G_TIME_SPAN_SECOND)

enum {
	FILES_BETWEEN_TIDYINGS = 32,
	MAX_OLD_WARNINGS = 64,
};

struct recording {
	struct capture capture;
	struct late_unwind *late; /* NULL once stopped */

	/* The next profile, once something has gone into it. */
	struct profile *profile;
	struct catalog_counts tidied;
	/* About files that are gone. */
	GPtrArray *old_warnings;

	struct recording_stats stats;
	/* In microseconds. The period is the time that the next profile covers. */
	gint64 period_start, period_start_since_epoch;
	gint64 next_drain, last_forgetting;
};

static void take_record(struct recording *recording, void *record, size_t size)
{
	const struct raw_stack *stack = record;

	switch (*(const u32 *)record) {
	case RECORD_SYMBOL:
		store_add_symbol(recording->capture.store, record);
		return;
	case RECORD_EVENT:
		recording->capture.event->type->on_record(&recording->capture, record, size);
		return;
	case RECORD_STACK:
		store_add_stack(recording->capture.store, stack);
		break;
	case RECORD_UNFINISHED:
		recording->stats.finished_late++;
		if (recording->late)
			late_unwind_add(recording->late, stack, size);
		break;
	default:
		return;
	}
	layout_checker_try(recording->capture.checker, stack->runtime_file, stack->thread.tid,
			   stack->runtime_address);
}

static int on_record(void *context, void *record, size_t size)
{
	struct recording *recording = context;

	take_record(recording, record, size);
	recording->capture.bytes_read += size;
	return recording->capture.bytes_read < RING_BYTES ? 0 : -EAGAIN;
}

void capture_read_ring(struct capture *capture)
{
	capture->bytes_read = 0;
	ring_buffer__consume(capture->ring);
}

/* Every file of code is held open, and so is a timer on every CPU. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static void detach(gpointer link)
{
	bpf_link__destroy(link);
}

static bool attach(struct recording *recording, GError **error)
{
	const struct event_type *type = recording->capture.event->type;

	recording->capture.ring = ring_buffer__new(bpf_map__fd(recording->capture.bpf->maps.ring),
						   on_record, recording, NULL);
	if (!recording->capture.ring)
		return failed(error, "cannot map the ring buffer: %s", g_strerror(errno));
	return scan_target(&recording->capture, error) &&
	       (!type->attach || type->attach(&recording->capture, error));
}

struct recording *recording_new(const struct target *target, const struct event *event,
				GError **error)
{
	raise_descriptor_limit();

	struct wholestack_bpf *bpf = kernel_load(target, event, error);

	if (!bpf)
		return NULL;

	g_autoptr(Recording) recording = g_new0(struct recording, 1);
	struct catalog_hooks hooks = kernel_catalog_hooks(bpf);

	recording->capture.target = target;
	recording->capture.event = event;
	recording->capture.bpf = bpf;
	recording->old_warnings = g_ptr_array_new_with_free_func(g_free);
	recording->capture.links = g_ptr_array_new_with_free_func(detach);
	recording->capture.notes = g_async_queue_new_full(g_free);
	recording->capture.values = event->type->values;
	recording->capture.when_empty = event->type->when_empty;
	recording->capture.catalog = catalog_new(&hooks);
	recording->capture.store = sample_store_new();
	recording->late = late_unwind_new(recording->capture.catalog, recording->capture.store);
	recording->capture.checker = layout_checker_new(recording->capture.catalog);
	recording->capture.symbolizer = symbolizer_new(
		recording->capture.catalog, recording->capture.store, event->type->name_leaf);
	symbolizer_shape_with(recording->capture.symbolizer, event->type->shape_stack);
	return attach(recording, error) ? g_steal_pointer(&recording) : NULL;
}

static void call_hook(struct recording *recording, void (*hook)(struct capture *capture))
{
	if (hook)
		hook(&recording->capture);
}

void recording_free(struct recording *recording)
{
	call_hook(recording, recording->capture.event->type->release);
	g_ptr_array_unref(recording->capture.links);
	g_clear_pointer(&recording->capture.clocks, cpu_events_free);
	g_async_queue_unref(recording->capture.notes);
	g_clear_pointer(&recording->late, late_unwind_free);
	symbolizer_free(recording->capture.symbolizer);
	layout_checker_free(recording->capture.checker);
	sample_store_free(recording->capture.store);
	catalog_free(recording->capture.catalog);
	ring_buffer__free(recording->capture.ring);
	kernel_unload(recording->capture.bpf);
	g_clear_pointer(&recording->profile, profile_free);
	g_ptr_array_unref(recording->old_warnings);
	g_free(recording);
}

struct capture *recording_capture(struct recording *recording)
{
	return &recording->capture;
}

static void begin_period(struct recording *recording)
{
	recording->period_start = g_get_monotonic_time();
	recording->period_start_since_epoch = g_get_real_time();
}

void recording_start(struct recording *recording)
{
	/* Loading the programs takes megabytes that are not needed again. */
	malloc_trim(0);
	begin_period(recording);
	store_begin_interval(recording->capture.store, recording->period_start);
	recording->tidied = catalog_counts(recording->capture.catalog);
	kernel_control(recording->capture.bpf)->recording = true;
	call_hook(recording, recording->capture.event->type->start);
}

int recording_fd(const struct recording *recording)
{
	return ring_buffer__epoll_fd(recording->capture.ring);
}

/* Counts first: every stack that they name is in the ring by then. */
static void drain(struct recording *recording)
{
	gint64 began = g_get_monotonic_time();

	drain_counts(recording->capture.bpf, recording->capture.store);
	capture_read_ring(&recording->capture);
	store_begin_interval(recording->capture.store, began);
	recording->next_drain =
		g_get_monotonic_time() + RECORDING_POLL_MS * G_TIME_SPAN_MILLISECOND;
}

void recording_poll(struct recording *recording)
{
	const volatile struct control *control = kernel_control(recording->capture.bpf);

	capture_read_ring(&recording->capture);
	if (g_get_monotonic_time() >= recording->next_drain ||
	    control->counts_used[control->active_counts] >= MAX_COUNTS / 2)
		drain(recording);
	call_hook(recording, recording->capture.event->type->poll);
	cpu_events_revive(recording->capture.clocks);
}

bool recording_target_exited(const struct recording *recording)
{
	return recording->capture.target->kind == TARGET_PROCESSES &&
	       kernel_control(recording->capture.bpf)->living <= 0;
}

void recording_stop(struct recording *recording)
{
	kernel_control(recording->capture.bpf)->recording = false;
	recording->capture.stop_time = g_get_monotonic_time();
	/* Once for each map: a walk that began before the stop may count in either. */
	drain(recording);
	drain(recording);
	call_hook(recording, recording->capture.event->type->stop);
	g_clear_pointer(&recording->late, late_unwind_free);
}

bool recording_conclude(struct recording *recording, GError **error)
{
	const struct event_type *type = recording->capture.event->type;

	return !type->conclude || type->conclude(&recording->capture, error);
}

char *recording_take_note(const struct recording *recording)
{
	return g_async_queue_try_pop(recording->capture.notes);
}

/* No sample may name a file that is freed: the kernel loses it first, and then all are named. */
static GPtrArray *withdraw_idle_files(struct recording *recording)
{
	struct capture *capture = &recording->capture;
	GPtrArray *idle = catalog_idle_files(capture->catalog, g_get_monotonic_time());

	for (guint i = 0; i < idle->len; i++)
		catalog_withdraw(capture->catalog, idle->pdata[i]);
	if (idle->len) {
		drain(recording);
		late_unwind_free(recording->late);
		recording->late = late_unwind_new(capture->catalog, capture->store);
	}
	return idle;
}

static void remove_files(struct recording *recording, const GPtrArray *files)
{
	struct capture *capture = &recording->capture;

	for (guint i = 0; i < files->len; i++) {
		g_autofree char *warning = catalog_warning(capture->catalog, files->pdata[i]);

		if (warning && recording->old_warnings->len < MAX_OLD_WARNINGS)
			g_ptr_array_add(recording->old_warnings, g_steal_pointer(&warning));
		symbolizer_forget_file(capture->symbolizer, files->pdata[i]);
		catalog_remove(capture->catalog, files->pdata[i]);
	}
	recording->tidied = catalog_counts(capture->catalog);
}

static void forget_stacks(struct recording *recording)
{
	if (g_get_monotonic_time() - recording->last_forgetting < FORGET_EVERY)
		return;
	call_hook(recording, recording->capture.event->type->hold);
	kernel_forget_sent(recording->capture.bpf);
	store_forget(recording->capture.store);
	recording->last_forgetting = g_get_monotonic_time();
}

static struct profile *next_profile(struct recording *recording)
{
	const struct value_type *values = recording->capture.values;
	unsigned value_count = 1;

	while (value_count < MAX_VALUES && values[value_count].name)
		value_count++;
	if (!recording->profile)
		recording->profile =
			profile_new(recording->capture.event->name, values, value_count);
	return recording->profile;
}

static enum forgetting may_forget(const struct recording *recording)
{
	return recording->capture.stop_time ? FORGETS_NOTHING
					    : recording->capture.event->type->forgets;
}

/* Moves the counts to the next profile. If it forgets, it then frees what is of no more use. */
static void gather(struct recording *recording, bool lines, enum forgetting forgets)
{
	drain(recording);

	g_autoptr(GPtrArray) idle_files =
		forgets == FORGETS_STACKS_AND_FILES ? withdraw_idle_files(recording) : NULL;

	call_hook(recording, recording->capture.event->type->settle);
	symbolizer_fill(recording->capture.symbolizer, next_profile(recording), lines,
			&recording->stats.tally);
	if (idle_files)
		remove_files(recording, idle_files);
	if (forgets)
		forget_stacks(recording);
}

void recording_tidy(struct recording *recording, bool lines)
{
	struct catalog_counts counts = catalog_counts(recording->capture.catalog);

	if (may_forget(recording) == FORGETS_STACKS_AND_FILES &&
	    (counts.files >= recording->tidied.files + FILES_BETWEEN_TIDYINGS ||
	     counts.refused_files > recording->tidied.refused_files))
		gather(recording, lines, FORGETS_STACKS_AND_FILES);
}

struct profile *recording_take_profile(struct recording *recording, bool lines)
{
	const struct event *event = recording->capture.event;
	struct profile *profile = next_profile(recording);

	profile->period_ns = event->type->has_frequency ? 1000000000 / event->frequency : 0;
	profile->start_ns = recording->period_start_since_epoch * 1000;
	profile->duration_ns = ((recording->capture.stop_time ?: g_get_monotonic_time()) -
				recording->period_start) *
			       1000;
	begin_period(recording);
	gather(recording, lines,
	       recording->period_start - recording->last_forgetting >= FORGET_EVERY
		       ? may_forget(recording)
		       : FORGETS_NOTHING);
	if (event->type->annotate)
		event->type->annotate(&recording->capture, profile);
	return g_steal_pointer(&recording->profile);
}

struct recording_stats recording_stats(const struct recording *recording)
{
	struct recording_stats stats = recording->stats;

	for (u32 i = 0; i < LOSS_KINDS; i++)
		stats.lost[i] = kernel_control(recording->capture.bpf)->lost[i];
	stats.when_empty = recording->capture.when_empty;
	stats.catalog = catalog_counts(recording->capture.catalog);
	stats.cost = kernel_measure_cost(recording->capture.bpf);
	return stats;
}

char **recording_warnings(const struct recording *recording)
{
	g_autoptr(GPtrArray) files = catalog_files(recording->capture.catalog);
	GPtrArray *warnings = g_ptr_array_new();

	for (guint i = 0; i < recording->old_warnings->len; i++)
		g_ptr_array_add(warnings, g_strdup(recording->old_warnings->pdata[i]));
	for (guint i = 0; i < files->len; i++) {
		char *warning = catalog_warning(recording->capture.catalog, files->pdata[i]);

		if (warning)
			g_ptr_array_add(warnings, warning);
	}
	preflight_add_warnings(warnings);
	jit_names_add_warnings(store_jit_names(recording->capture.store), warnings);
	g_ptr_array_add(warnings, NULL);
	return (char **)g_ptr_array_free(warnings, FALSE);
}
