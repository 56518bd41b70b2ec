/*
 * The timeline in the JSON of Chrome's trace events, which Perfetto opens. Each thread has two
 * tracks: its stacks as a flame chart, and its states. Boxes on one track must nest, and a call
 * lasts through many states.
 */
#include <inttypes.h>

#include "format/format.h"
#include "format/json.h"
#include "profile/states.h"
#include "profile/timeline.h"
#include "view/lens.h"

enum {
	/* A shorter wait begins no box of the flame chart: those would be most of the file. */
	MIN_STACK_NS = 100000,
	/* With no stack for longer, a frame that is seen again may well be another call. */
	MAX_UNSEEN_NS = 100000000,
	/* Added to a thread's id for its track of states. The kernel's ids are all lower. */
	STATE_TRACK = 1 << 22,
};

/* One call of the flame chart, or a state. Equal names have one address. */
struct box {
	const char *name;
	const char *category;
};

struct chart {
	enum thread_state state;
	/* The view's options leave it out. */
	bool dropped;
	bool sampled;
	const struct box *state_box;
	GArray *boxes; /* struct box, root first */
};

/* A box is written when its length is known, but ahead of its children: so they wait in here. */
struct drawn {
	struct box box;
	int64_t start_ns;
	int64_t end_ns;
};

struct trace {
	const struct view *view;
	FILE *out;
	/* By the id of a sample, and of a frame. Made when they are first needed. */
	struct chart *charts;
	const char **names;
	GStringChunk *texts;
	/* The time of each of the profile's threads. */
	uint64_t *by_name;
	int64_t origin_ns;

	bool has_events;

	/* The track being written, and where it has got to. */
	uint32_t pid, tid;
	int64_t end_ns;
	/* struct drawn, and the indexes of those that reach the end, outermost first. */
	GArray *drawn;
	GArray *open;
};

static const struct box states[THREAD_STATES] = {
	[STATE_RUNNING] = { "running", "state" }, [STATE_RUNNABLE] = { "runnable", "state" },
	[STATE_SLEEP] = { "sleep", "state" },     [STATE_IO] = { "io", "state" },
	[STATE_LOCK] = { "lock wait", "state" },  [STATE_GVL] = { "gvl wait", "state" },
};
static const struct box collecting = { "gc", "state" };
/* Between slices: runs and waits that were too many and too brief to be recorded one by one. */
static const struct box not_itemised = { "not itemised", "state" };

static struct box frame_box(struct trace *trace, uint32_t id)
{
	static const char *const categories[] = {
		[FRAME_LANGUAGE] = "language",
		[FRAME_NATIVE] = "native",
		[FRAME_KERNEL] = "kernel",
		[FRAME_MARK] = "mark",
	};
	struct lens *lens = trace->view->lens;

	if (!trace->names[id])
		trace->names[id] =
			g_string_chunk_insert_const(trace->texts, lens_frame_text(lens, id));
	return (struct box){ trace->names[id], categories[lens_frame(lens, id)->kind] };
}

static const struct chart *chart_of(struct trace *trace, const struct slice *slice)
{
	const struct profile *profile = trace->view->profile;
	const struct stack *stack = profile_stack(profile, slice->stack);
	struct chart *chart =
		&trace->charts[profile_find_sample(profile, slice->thread, slice->stack)->id];

	if (chart->boxes)
		return chart;

	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	chart->dropped = lens_select(trace->view->lens, slice->thread, stack, ids) != LENS_KEPT;
	chart->state = state_of_leaf(
		stack->depth ? profile_frame(profile, stack->frames[stack->depth - 1]) : NULL);
	chart->boxes = g_array_new(FALSE, FALSE, sizeof(struct box));
	chart->state_box = chart->state == STATE_RUNNING && stack_has_mark(profile, stack, "[gc]")
				   ? &collecting
				   : &states[chart->state];
	chart->sampled = !stack_has_mark(profile, stack, "[not sampled]");
	if (!chart->sampled)
		return chart;
	lens_keep_leaves(trace->view->lens, ids);
	for (guint i = 0; i < ids->len; i++) {
		struct box box = frame_box(trace, g_array_index(ids, uint32_t, i));

		g_array_append_val(chart->boxes, box);
	}
	return chart;
}

static void write_time(const struct trace *trace, const char *key, int64_t ns)
{
	fprintf(trace->out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void write_event(struct trace *trace, char phase, const char *name)
{
	fprintf(trace->out,
		"%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"name\":", trace->has_events ? "," : "",
		phase, trace->pid, trace->tid);
	trace->has_events = true;
	json_write_string(name, trace->out);
}

static void write_name(struct trace *trace, const char *what, const char *name)
{
	g_autofree char *text = printable(name);

	write_event(trace, 'M', what);
	fputs(",\"args\":{\"name\":", trace->out);
	json_write_string(text, trace->out);
	fputs("}}", trace->out);
}

static void flush(struct trace *trace)
{
	for (guint i = 0; i < trace->drawn->len; i++) {
		const struct drawn *drawn = &g_array_index(trace->drawn, struct drawn, i);

		write_event(trace, 'X', drawn->box.name);
		fprintf(trace->out, ",\"cat\":\"%s\"", drawn->box.category);
		write_time(trace, "ts", drawn->start_ns - trace->origin_ns);
		write_time(trace, "dur", drawn->end_ns - drawn->start_ns);
		fputc('}', trace->out);
	}
	g_array_set_size(trace->drawn, 0);
}

static struct drawn *open_box(const struct trace *trace, guint depth)
{
	return &g_array_index(trace->drawn, struct drawn, g_array_index(trace->open, guint, depth));
}

/* How many of these boxes are open at the track's end. */
static guint count_open(const struct trace *trace, const struct box *boxes, guint count)
{
	guint shared = 0;

	while (shared < MIN(count, trace->open->len) &&
	       open_box(trace, shared)->box.name == boxes[shared].name)
		shared++;
	return shared;
}

static void close_boxes(struct trace *trace, guint kept)
{
	g_array_set_size(trace->open, kept);
	if (!kept)
		flush(trace);
}

/* The boxes that are already open grow, over any gap before the start. */
static void draw(struct trace *trace, const struct box *boxes, guint count, int64_t start_ns,
		 int64_t end_ns)
{
	/* Slices overlap only if recordings of the same time were merged. */
	if (end_ns <= trace->end_ns)
		return;
	close_boxes(trace, count_open(trace, boxes, count));
	for (guint i = 0; i < trace->open->len; i++)
		open_box(trace, i)->end_ns = end_ns;
	for (guint i = trace->open->len; i < count; i++) {
		struct drawn drawn = { boxes[i], MAX(start_ns, trace->end_ns), end_ns };

		g_array_append_val(trace->open, trace->drawn->len);
		g_array_append_val(trace->drawn, drawn);
	}
	trace->end_ns = end_ns;
}

static int64_t end_of(const struct slice *slice)
{
	return slice->start_ns + slice->duration_ns;
}

/* The end of a run goes to its last tick. */
static const struct chart *chart_at(struct trace *trace, const struct slice *slices, guint index)
{
	const struct chart *chart = chart_of(trace, &slices[index]);

	if (!index || chart->sampled || chart->state != STATE_RUNNING ||
	    slices[index].start_ns > end_of(&slices[index - 1]))
		return chart;

	const struct chart *previous = chart_of(trace, &slices[index - 1]);

	return previous->state == STATE_RUNNING ? previous : chart;
}

static void draw_states(struct trace *trace, const struct slice *slices, guint count)
{
	for (guint i = 0; i < count; i++) {
		const struct chart *chart = chart_at(trace, slices, i);

		draw(trace, &not_itemised, 1, trace->end_ns, slices[i].start_ns);
		draw(trace, chart->state_box, !chart->dropped, slices[i].start_ns,
		     end_of(&slices[i]));
	}
}

/* A frame stays one box while successive stacks hold it. A slice without a stack says nothing. */
static void draw_stacks(struct trace *trace, const struct slice *slices, guint count)
{
	/* Since the last stack. A thread that waits for a CPU stays where it is. */
	int64_t runnable_ns = 0;

	for (guint i = 0; i < count; i++) {
		const struct slice *slice = &slices[i];
		const struct chart *chart = chart_at(trace, slices, i);
		const struct box *boxes = (const struct box *)chart->boxes->data;
		guint depth = chart->dropped ? 0 : chart->boxes->len;

		if (!chart->sampled) {
			runnable_ns += chart->state == STATE_RUNNABLE ? slice->duration_ns : 0;
			continue;
		}
		if (slice->start_ns - trace->end_ns - runnable_ns > MAX_UNSEEN_NS)
			close_boxes(trace, 0);
		runnable_ns = 0;
		if (chart->state != STATE_RUNNING && slice->duration_ns < MIN_STACK_NS)
			depth = count_open(trace, boxes, depth);
		draw(trace, boxes, depth, slice->start_ns, end_of(slice));
	}
}

/* A thread may have had several names. */
static uint32_t longest_named(struct trace *trace, const struct slice *slices, guint count)
{
	uint32_t longest = slices->thread;

	for (const struct slice *slice = slices; slice < slices + count; slice++) {
		trace->by_name[slice->thread] += slice->duration_ns;
		if (trace->by_name[slice->thread] > trace->by_name[longest])
			longest = slice->thread;
	}
	return longest;
}

static void begin_track(struct trace *trace, uint32_t tid, const char *name, int64_t start_ns)
{
	trace->tid = tid;
	trace->end_ns = start_ns;
	write_name(trace, "thread_name", name);
}

static void write_thread(struct trace *trace, const struct slice *slices, guint count)
{
	const struct thread *thread =
		profile_thread(trace->view->profile, longest_named(trace, slices, count));
	g_autofree char *states_name = g_strdup_printf("%s %u: state", thread->name, thread->tid);

	trace->pid = thread->pid;
	begin_track(trace, thread->tid, thread->name, slices->start_ns);
	write_name(trace, "process_name", thread->process_name);
	draw_stacks(trace, slices, count);
	close_boxes(trace, 0);
	begin_track(trace, thread->tid + STATE_TRACK, states_name, slices->start_ns);
	draw_states(trace, slices, count);
	close_boxes(trace, 0);
}

static void write_tracks(struct trace *trace)
{
	const struct profile *profile = trace->view->profile;
	g_autoptr(GArray) sorted = slices_by_thread(profile);
	const struct slice *slices = (const struct slice *)sorted->data;

	trace->origin_ns = INT64_MAX;
	for (guint i = 0; i < sorted->len; i++)
		trace->origin_ns = MIN(trace->origin_ns, slices[i].start_ns);
	for (guint first = 0, i = 1; i <= sorted->len && !ferror(trace->out); i++) {
		if (i < sorted->len && slices_share_thread(profile, &slices[first], &slices[i]))
			continue;
		write_thread(trace, slices + first, i - first);
		first = i;
	}
}

static bool write_trace(const struct view *view, FILE *out, GError **error)
{
	const struct profile *profile = view->profile;

	if (!profile->slices->len && profile->samples->len)
		return failed(error, "the profile has no timeline: record it with --timeline");

	g_autofree struct chart *charts = g_new0(struct chart, profile->samples->len);
	g_autofree const char **names = g_new0(const char *, lens_frame_count(view->lens));
	g_autofree uint64_t *by_name = g_new0(uint64_t, profile->threads->len);
	g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(guint));
	g_autoptr(GArray) drawn = g_array_new(FALSE, FALSE, sizeof(struct drawn));
	struct trace trace = { view,  out,     charts,       names,
			       texts, by_name, .open = open, .drawn = drawn };

	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
	write_tracks(&trace);
	fputs("\n]}\n", out);
	for (guint i = 0; i < profile->samples->len; i++)
		g_clear_pointer(&charts[i].boxes, g_array_unref);
	return true;
}

const struct format trace_format = {
	.name = "trace",
	.patterns = { "*.trace.json" },
	.needs_timeline = true,
	.write = write_trace,
};
