#include "capture/recording.h"

#include <errno.h>
#include <sys/resource.h>

#include "capture/counts.h"
#include "capture/survey.h"
#include "capture/triggers.h"
#include "stack/finisher.h"
#include "wholestack.skel.h"

struct recording {
	const struct target *target;
	const struct event *event;
	struct wholestack_bpf *bpf;
	struct ring_buffer *ring;
	GPtrArray *triggers;

	struct catalog *catalog;
	struct harvest *harvest;
	struct finisher *finisher; /* NULL once stopped */
	struct layout_checker *checker;
	struct namer *namer;

	struct recording_stats stats;
	/* In microseconds. The period is the time that the next profile covers. */
	gint64 period_start, period_start_since_epoch, stop_time;
	gint64 next_drain;
};

static int on_record(void *context, void *record, size_t size)
{
	struct recording *recording = context;
	const struct raw_stack *stack = record;

	switch (*(const u32 *)record) {
	case RECORD_SYMBOL:
		harvest_add_symbol(recording->harvest, record);
		return 0;
	case RECORD_STACK:
		harvest_add_stack(recording->harvest, stack);
		break;
	case RECORD_UNFINISHED:
		recording->stats.finished_late++;
		if (recording->finisher)
			finisher_add(recording->finisher, stack, size);
		break;
	default:
		return 0;
	}
	layout_checker_try(recording->checker, stack->runtime_file, stack->thread.tid,
			   stack->runtime_address);
	return 0;
}

/* Every file of code is held open, and so is a clock on every CPU. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static bool attach(struct recording *recording, GError **error)
{
	struct survey survey = { recording->bpf,     recording->target,  recording->event,
				 recording->catalog, recording->checker, recording->triggers };

	recording->ring = ring_buffer__new(bpf_map__fd(recording->bpf->maps.ring), on_record,
					   recording, NULL);
	if (!recording->ring)
		return failed(error, "cannot map the ring buffer: %s", g_strerror(errno));
	return survey_target(&survey, error) &&
	       (recording->event->kind != EVENT_CPU ||
		attach_clocks(recording->bpf, recording->event->frequency, recording->triggers,
			      error));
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

	recording->target = target;
	recording->event = event;
	recording->bpf = bpf;
	recording->triggers = triggers_new();
	recording->catalog = catalog_new(&hooks);
	recording->harvest = harvest_new();
	recording->finisher = finisher_new(recording->catalog, recording->harvest);
	recording->checker = layout_checker_new(recording->catalog);
	recording->namer = namer_new(recording->catalog, recording->harvest);
	return attach(recording, error) ? g_steal_pointer(&recording) : NULL;
}

void recording_free(struct recording *recording)
{
	g_ptr_array_unref(recording->triggers);
	g_clear_pointer(&recording->finisher, finisher_free);
	namer_free(recording->namer);
	layout_checker_free(recording->checker);
	harvest_free(recording->harvest);
	catalog_free(recording->catalog);
	ring_buffer__free(recording->ring);
	kernel_unload(recording->bpf);
	g_free(recording);
}

static void begin_period(struct recording *recording)
{
	recording->period_start = g_get_monotonic_time();
	recording->period_start_since_epoch = g_get_real_time();
}

void recording_start(struct recording *recording)
{
	begin_period(recording);
	kernel_control(recording->bpf)->recording = true;
}

int recording_fd(const struct recording *recording)
{
	return ring_buffer__epoll_fd(recording->ring);
}

/* Counts first: every stack that they name is in the ring by then. */
static void drain(struct recording *recording)
{
	drain_counts(recording->bpf, recording->harvest);
	ring_buffer__consume(recording->ring);
	recording->next_drain =
		g_get_monotonic_time() + RECORDING_POLL_MS * G_TIME_SPAN_MILLISECOND;
}

void recording_poll(struct recording *recording)
{
	const volatile struct control *control = kernel_control(recording->bpf);

	ring_buffer__consume(recording->ring);
	if (g_get_monotonic_time() >= recording->next_drain ||
	    control->counts_used[control->active_counts] >= MAX_COUNTS / 2)
		drain(recording);
}

bool recording_target_exited(const struct recording *recording)
{
	return recording->target->kind == TARGET_PROCESSES &&
	       kernel_control(recording->bpf)->living <= 0;
}

void recording_stop(struct recording *recording)
{
	kernel_control(recording->bpf)->recording = false;
	recording->stop_time = g_get_monotonic_time();
	/* Once for each map: a walk that began before the stop may count in either. */
	drain(recording);
	drain(recording);
	g_clear_pointer(&recording->finisher, finisher_free);
}

struct profile *recording_take_profile(struct recording *recording, bool lines)
{
	const struct event *event = recording->event;
	bool by_clock = event->kind == EVENT_CPU;
	struct profile *profile = profile_new(
		event->name, &(struct value_type){ by_clock ? "samples" : "hits", "count" }, 1);

	profile->period_ns = by_clock ? 1000000000 / event->frequency : 0;
	profile->start_ns = recording->period_start_since_epoch * 1000;
	profile->duration_ns =
		((recording->stop_time ?: g_get_monotonic_time()) - recording->period_start) * 1000;
	begin_period(recording);
	drain(recording);
	namer_fill(recording->namer, profile, lines, MAX(event->interval, 1),
		   &recording->stats.tally);
	return profile;
}

struct recording_stats recording_stats(const struct recording *recording)
{
	struct recording_stats stats = recording->stats;

	for (u32 i = 0; i < LOSS_KINDS; i++)
		stats.lost[i] = kernel_control(recording->bpf)->lost[i];
	stats.cost = kernel_measure_cost(recording->bpf);
	return stats;
}

char **recording_warnings(const struct recording *recording)
{
	g_autoptr(GPtrArray) files = catalog_files(recording->catalog);
	GPtrArray *warnings = g_ptr_array_new();

	for (guint i = 0; i < files->len; i++) {
		const struct code_file *file = files->pdata[i];

		if (file->problem)
			g_ptr_array_add(
				warnings,
				g_strdup_printf("the %s in %s is profiled as native code: %s",
						file->runtime->name, file->path, file->problem));
	}
	g_ptr_array_add(warnings, NULL);
	return (char **)g_ptr_array_free(warnings, FALSE);
}
