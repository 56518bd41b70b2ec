/* -e wall, offcpu, gvl and lock, and cpu with a timeline: one account of threads, read five ways.
 */
#include <bpf/bpf.h>
#include <errno.h>

#include "kernel/cpu_events.h"
#include "kernel/kernel.h"
#include "trigger/scheduler/accounts.h"
#include "trigger/scheduler/wait_marks.h"
#include "wholestack.skel.h"

enum {
	ALL_STATES = (1 << THREAD_STATES) - 1,
	BATCH = 256,
};

extern const struct event_type wall_event, offcpu_event, gvl_event, lock_event;

struct waits {
	struct long_waits *long_waits;
	struct accounts *accounts;
	struct raw_timeline *timeline;
	bool closed;
};

/* A bit for each state whose time the event counts. */
static u32 counted_states(const struct event *event)
{
	if (event->type == &wall_event)
		return ALL_STATES;
	if (event->type == &offcpu_event)
		return ALL_STATES & ~(1 << STATE_RUNNING);
	return event->type == &gvl_event    ? 1 << STATE_GVL
	       : event->type == &lock_event ? 1 << STATE_LOCK
					    : 0;
}

static u32 walked_states(const struct event *event)
{
	return event->timeline ? ALL_STATES : counted_states(event);
}

static struct bpf_program *tick_program(const struct event *event, struct wholestack_bpf *bpf)
{
	return walked_states(event) & 1 << STATE_RUNNING ? bpf->progs.on_wall_tick
							 : bpf->progs.on_gvl_tick;
}

static void configure(const struct event *event, struct wholestack_bpf *bpf)
{
	struct bpf_program *const programs[] = {
		bpf->progs.on_switch,      bpf->progs.on_wakeup,      bpf->progs.on_new_thread,
		bpf->progs.on_thread_exit, bpf->progs.on_new_program, bpf->progs.begin_all_times,
		tick_program(event, bpf),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
		bpf_program__set_autoload(programs[i], true);
	bpf_program__set_autoattach(bpf->progs.begin_all_times, false);
	/* It must run after the program that makes a command a target. */
	bpf_program__set_autoattach(bpf->progs.on_new_program, false);
	offcpu_walker_configure(bpf);
	bpf->rodata->wait_settings =
		(struct wait_settings){ walked_states(event), event->timeline };
	bpf_map__set_max_entries(bpf->maps.thread_times, MAX_THREADS);
	bpf_map__set_max_entries(bpf->maps.runtime_threads, MAX_THREADS);
	bpf_map__set_max_entries(bpf->maps.blank_times, 1);
	bpf_map__set_max_entries(bpf->maps.cpu_rate, 1);
}

/* Threads wait far more often than stacks can be finished late. */
static bool compile_file(struct capture *capture, G_GNUC_UNUSED u32 pid, struct code_file *file,
			 G_GNUC_UNUSED GError **error)
{
	catalog_compile(capture->catalog, file);
	return true;
}

static bool attach(struct capture *capture, GError **error)
{
	struct waits *waits = capture->state = g_new0(struct waits, 1);
	struct bpf_link *link = bpf_program__attach(capture->bpf->progs.on_new_program);

	if (!link)
		return failed(error, "cannot follow exec: %s", g_strerror(errno));
	g_ptr_array_add(capture->links, link);
	waits->long_waits = long_waits_new(capture);
	waits->timeline = capture->event->timeline ? raw_timeline_new(capture) : NULL;
	waits->accounts = accounts_new(
		&(struct accounts_options){ capture->store, waits->long_waits,
					    counted_states(capture->event), waits->timeline });
	return attach_timers(capture, tick_program(capture->event, capture->bpf), error);
}

/* Every living thread's struct thread_times. */
static GArray *read_times(struct capture *capture)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct thread_times));
	g_autofree struct thread_times *values = g_new(struct thread_times, BATCH);
	u64 keys[BATCH], position;
	int end = 0;

	for (u64 *from = NULL; !end; from = &position) {
		u32 count = BATCH;

		end = bpf_map_lookup_batch(bpf_map__fd(capture->bpf->maps.thread_times), from,
					   &position, keys, values, &count, NULL);
		if (!end || end == -ENOENT)
			g_array_append_vals(all, values, count);
	}
	return all;
}

static void watch_all(struct capture *capture)
{
	g_autoptr(GArray) all = read_times(capture);

	for (guint i = 0; i < all->len; i++)
		long_waits_watch(((struct waits *)capture->state)->long_waits,
				 &g_array_index(all, struct thread_times, i).slice, 0);
}

static void start(struct capture *capture)
{
	capture->bpf->bss->recording_began = g_get_monotonic_time() * 1000;

	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) nothing = kernel_iterate(capture->bpf->progs.begin_all_times, 1, &error);

	capture->bpf->bss->recording_began = 0;
	if (error)
		g_async_queue_push(
			capture->notes,
			g_strdup_printf("warning: threads count only once they have run: %s",
					error->message));
	watch_all(capture);
	long_waits_start(((struct waits *)capture->state)->long_waits);
}

static void on_record(struct capture *capture, const void *record, G_GNUC_UNUSED size_t size)
{
	struct waits *waits = capture->state;
	const struct raw_slice *slice = record;

	if (slice->news == SLICE_ENDED)
		accounts_add_slice(waits->accounts, slice);
	else if (slice->news == SLICE_TO_WATCH)
		long_waits_watch(waits->long_waits, slice, slice->start + WATCH_NS);
	else
		accounts_close(waits->accounts, record, slice->start);
}

static void stop(struct capture *capture)
{
	u64 lost = kernel_control(capture->bpf)->lost[LOST_THREAD];

	long_waits_finish(((struct waits *)capture->state)->long_waits);
	if (lost)
		g_async_queue_push(
			capture->notes,
			g_strdup_printf(
				"warning: a thread could not be followed %llu times, so some time is missing: there is room for %d at once",
				lost, MAX_THREADS));
}

static void settle(struct capture *capture)
{
	struct waits *waits = capture->state;

	if (waits->closed)
		return;

	u64 now = (capture->stop_time ?: g_get_monotonic_time()) * 1000;

	/* Every slice that ended before now. */
	capture_read_ring(capture);

	g_autoptr(GArray) all = read_times(capture);

	waits->closed = capture->stop_time;
	for (guint i = 0; i < all->len; i++)
		(waits->closed ? accounts_close : accounts_settle)(
			waits->accounts, &g_array_index(all, struct thread_times, i), now);
}

static void annotate(struct capture *capture, struct profile *profile)
{
	struct waits *waits = capture->state;

	accounts_take_gvl_events(waits->accounts, profile);
	if (waits->timeline)
		raw_timeline_take(waits->timeline, profile);
}

static void hold(struct capture *capture)
{
	struct waits *waits = capture->state;
	g_autoptr(GArray) all = read_times(capture);

	for (guint i = 0; i < all->len; i++) {
		const struct raw_slice *slice = &g_array_index(all, struct thread_times, i).slice;

		store_hold(capture->store, slice->stack, slice->subject);
	}
	accounts_hold(waits->accounts);
	long_waits_hold(waits->long_waits);
}

static void release(struct capture *capture)
{
	g_autofree struct waits *waits = capture->state;

	if (!waits)
		return;
	g_clear_pointer(&waits->accounts, accounts_free);
	g_clear_pointer(&waits->timeline, raw_timeline_free);
	g_clear_pointer(&waits->long_waits, long_waits_free);
}

#define HOOKS(event)                                                                               \
	.has_frequency = true, .with_timeline = &(event), .configure = configure,                  \
	.attach_file = compile_file, .attach = attach, .start = start, .on_record = on_record,     \
	.stop = stop, .settle = settle, .annotate = annotate, .release = release,                  \
	.name_leaf = name_wait, .hold = hold, .forgets = FORGETS_STACKS

#define TIME_VALUES .values = { { "time", "microseconds" }, { "waits", "count" } }

const struct event_type wall_event = {
	.name = "wall",
	TIME_VALUES,
	.when_empty = "the target was gone before it had waited, or met a tick of the clock",
	HOOKS(wall_event),
};

const struct event_type offcpu_event = {
	.name = "offcpu",
	TIME_VALUES,
	.when_empty = "no thread left the CPU",
	HOOKS(offcpu_event),
};

const struct event_type gvl_event = {
	.name = "gvl",
	TIME_VALUES,
	.when_empty =
		"no Ruby or Python thread waited for its interpreter's lock; -e wall shows what they did",
	HOOKS(gvl_event),
};

const struct event_type lock_event = {
	.name = "lock",
	TIME_VALUES,
	.when_empty = "no thread had to sleep for a lock; -e wall shows what they did",
	HOOKS(lock_event),
};

const struct event_type cpu_timeline_event = {
	.name = "cpu",
	.values = { { "samples", "count" } },
	.when_empty = "the target used too little CPU; record for longer, or raise -F",
	HOOKS(cpu_timeline_event),
};
