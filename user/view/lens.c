#include "view/lens.h"

#include "profile/states.h"
#include "view/request_lens.h"

/* A frame, a process or a thread as it is shown. */
struct shown {
	bool is_known;
	bool focused, ignored;
	const char *text;
};

struct lens {
	const struct profile *profile;
	const struct view_options *options;
	GRegex *serials;
	GStringChunk *texts;
	/* By frame id. A frame that is not renamed is the profile's. */
	const struct frame **frames;
	struct arena renamed;
	struct shown *shown_frames;
	/* By thread id: its process, and itself. */
	struct shown (*shown_tasks)[2];
	struct programs *programs;
	GArray *scratch;
	/* NULL unless the profile has requests. */
	struct request_lens *requests;
	uint32_t frame_count;
};

static bool shows_requests(const struct lens *lens)
{
	return lens->requests && lens->options->requests;
}

static uint32_t first_request_frame(const struct lens *lens)
{
	return lens->profile->frames->len + 1;
}

struct lens *lens_new(const struct profile *profile, const struct view_options *options)
{
	static const struct frame no_own_code = { FRAME_MARK, 0, "[no own code]", "", "", "" };
	struct lens lens = {
		profile,
		options,
		options->stable_names ? serials_pattern() : NULL,
		g_string_chunk_new(1 << 16),
		.shown_tasks = g_malloc0_n(profile->threads->len, sizeof(*lens.shown_tasks)),
		.scratch = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
	};

	if (profile->requests)
		lens.requests = request_lens_new(profile, options, &lens);

	const GPtrArray *added = shows_requests(&lens) ? request_lens_frames(lens.requests) : NULL;

	lens.frame_count = first_request_frame(&lens) + (added ? added->len : 0);
	lens.frames = g_new0(const struct frame *, lens.frame_count);
	lens.shown_frames = g_new0(struct shown, lens.frame_count);
	lens.frames[profile->frames->len] = &no_own_code;
	for (guint i = 0; added && i < added->len; i++)
		lens.frames[first_request_frame(&lens) + i] = added->pdata[i];
	return g_memdup2(&lens, sizeof(lens));
}

void lens_free(struct lens *lens)
{
	g_clear_pointer(&lens->serials, g_regex_unref);
	g_clear_pointer(&lens->programs, programs_free);
	g_clear_pointer(&lens->requests, request_lens_free);
	g_string_chunk_free(lens->texts);
	g_free(lens->frames);
	arena_clear(&lens->renamed);
	g_free(lens->shown_frames);
	g_free(lens->shown_tasks);
	g_array_unref(lens->scratch);
	g_free(lens);
}

uint32_t lens_frame_count(const struct lens *lens)
{
	return lens->frame_count;
}

const char *lens_endpoint(const struct lens *lens, uint32_t thread)
{
	return lens->requests ? request_lens_endpoint(lens->requests, thread) : NULL;
}

bool lens_picks_thread(const struct lens *lens, uint32_t thread)
{
	return !lens->requests || request_lens_picks(lens->requests, thread);
}

GPtrArray *lens_slowest(const struct lens *lens, guint count)
{
	return lens->requests ? request_lens_slowest(lens->requests, count) : g_ptr_array_new();
}

const struct programs *lens_programs(struct lens *lens)
{
	if (!lens->programs)
		lens->programs = programs_new(lens->profile, lens->options->own_match);
	return lens->programs;
}

/* A pattern that gives up on a text, as one that backtracks without end does, leaves it as it is.
 */
static const char *replace(struct lens *lens, const char *text, const GRegex *pattern,
			   const char *replacement)
{
	g_autofree char *changed =
		pattern && g_regex_match(pattern, text, 0, NULL)
			? g_regex_replace(pattern, text, -1, 0, replacement, 0, NULL)
			: NULL;

	return g_string_chunk_insert_const(lens->texts, changed ?: text);
}

const char *lens_renamed(struct lens *lens, const char *name)
{
	const GArray *renamings = lens->options->renamings;

	for (guint i = 0; renamings && i < renamings->len; i++) {
		const struct renaming *renaming = &g_array_index(renamings, struct renaming, i);

		name = replace(lens, name, renaming->pattern, renaming->replacement);
	}
	return name;
}

static const struct frame *rename_frame(struct lens *lens, const struct frame *frame)
{
	/* One's own function is one function, however it was compiled at the time. */
	unsigned dropped =
		lens->options->own && frame->kind == FRAME_LANGUAGE ? FRAME_JIT | FRAME_INLINED : 0;

	if (!lens->serials && !lens->options->renamings && !(frame->flags & dropped))
		return frame;

	struct frame *copy = arena_take(&lens->renamed, sizeof(*copy));

	*copy = *frame;
	copy->flags &= ~dropped;
	if (lens->serials || lens->options->renamings)
		copy->name = replace(lens, lens_renamed(lens, frame->name), lens->serials, "");
	if (lens->serials) {
		copy->file = replace(lens, frame->file, lens->serials, "");
		copy->path = replace(lens, frame->path, lens->serials, "");
	}
	return copy;
}

const struct frame *lens_frame(struct lens *lens, uint32_t id)
{
	if (!lens->frames[id])
		lens->frames[id] = rename_frame(lens, profile_frame(lens->profile, id));
	return lens->frames[id];
}

/* Takes the text. */
static struct shown show(struct lens *lens, char *text, const struct frame *frame)
{
	const struct view_options *options = lens->options;
	struct label label = { text, frame };
	struct shown shown = { true, options->focus && label_matches(&label, options->focus),
			       options->ignore && label_matches(&label, options->ignore),
			       g_string_chunk_insert(lens->texts, text) };

	g_free(text);
	return shown;
}

static const struct shown *shown_frame(struct lens *lens, uint32_t id)
{
	if (!lens->shown_frames[id].is_known)
		lens->shown_frames[id] =
			show(lens, view_spell_frame(lens_frame(lens, id), lens->options),
			     lens_frame(lens, id));
	return &lens->shown_frames[id];
}

static struct shown show_task(struct lens *lens, const char *name, uint32_t id)
{
	if (!*name)
		return (struct shown){ true };

	const char *renamed = lens_renamed(lens, name);
	g_autofree char *text =
		lens->options->pids ? g_strdup_printf("%s/%u", renamed, id) : g_strdup(renamed);

	return show(lens, printable(text), NULL);
}

static const struct shown *shown_tasks(struct lens *lens, uint32_t id)
{
	const struct thread *thread = profile_thread(lens->profile, id);
	struct shown *tasks = lens->shown_tasks[id];

	if (!tasks->is_known) {
		tasks[0] = show_task(lens, thread->process_name, thread->pid);
		tasks[1] = show_task(lens, lens->options->threads ? thread->name : "", thread->tid);
	}
	return tasks;
}

const char *lens_frame_text(struct lens *lens, uint32_t id)
{
	return shown_frame(lens, id)->text;
}

const char *lens_process_text(struct lens *lens, uint32_t thread)
{
	return shown_tasks(lens, thread)[0].text;
}

const char *lens_thread_text(struct lens *lens, uint32_t thread)
{
	return shown_tasks(lens, thread)[1].text;
}

static bool has_filters(const struct lens *lens)
{
	return lens->options->focus || lens->options->ignore;
}

/* Drops the frames that are not the program's own, and says so if that is all of them. */
static bool keep_own(struct lens *lens, uint32_t thread, GArray *array)
{
	const struct programs *programs = lens_programs(lens);
	const struct program *program = program_of(programs, thread);
	uint32_t *ids = (uint32_t *)array->data;
	guint count = 0;
	bool has_own = false;

	for (guint i = 0; i < array->len; i++) {
		bool is_own = frame_is_own(programs, program, ids[i]);

		if (is_own || profile_frame(lens->profile, ids[i])->kind == FRAME_MARK)
			ids[count++] = ids[i];
		has_own |= is_own;
	}
	g_array_set_size(array, count);
	return has_own;
}

static bool is_root_mark(const struct frame *frame)
{
	return frame->flags & FRAME_REQUEST || frame_marks_incomplete_stack(frame);
}

static guint count_root_marks(struct lens *lens, const GArray *ids)
{
	guint marks = 0;

	while (marks < ids->len &&
	       is_root_mark(lens_frame(lens, g_array_index(ids, uint32_t, marks))))
		marks++;
	return marks;
}

static void add_matches(struct shown *sum, const struct shown *one)
{
	sum->focused |= one->focused;
	sum->ignored |= one->ignored;
}

enum lens_verdict lens_select(struct lens *lens, uint32_t thread, const struct stack *stack,
			      GArray *ids)
{
	uint32_t no_own_code = lens->profile->frames->len;
	struct shown sum = { .focused = !lens->options->focus };

	view_select_frames(lens->profile, stack, lens->options, g_array_set_size(ids, 0));
	for (int i = 0; has_filters(lens) && i < 2; i++)
		add_matches(&sum, &shown_tasks(lens, thread)[i]);
	for (guint i = 0; has_filters(lens) && i < ids->len; i++)
		add_matches(&sum, shown_frame(lens, g_array_index(ids, uint32_t, i)));
	if (lens->options->own && !keep_own(lens, thread, ids)) {
		g_array_insert_val(ids, count_root_marks(lens, ids), no_own_code);
		add_matches(&sum, shown_frame(lens, no_own_code));
	}
	if (shows_requests(lens)) {
		uint32_t request =
			first_request_frame(lens) + request_lens_frame_of(lens->requests, thread);

		g_array_prepend_val(ids, request);
		add_matches(&sum, shown_frame(lens, request));
	}
	sum.focused &= lens_picks_thread(lens, thread);
	return sum.ignored ? LENS_IGNORED : sum.focused ? LENS_KEPT : LENS_OUT_OF_FOCUS;
}

void lens_keep_leaves(struct lens *lens, GArray *ids)
{
	unsigned depth = lens->options->depth;
	guint marks = depth ? count_root_marks(lens, ids) : 0;

	if (depth && ids->len - marks > depth)
		g_array_remove_range(ids, marks, ids->len - marks - depth);
}

bool lens_keeps(struct lens *lens, uint32_t thread, const struct stack *stack)
{
	return lens_picks_thread(lens, thread) &&
	       (!has_filters(lens) || lens_select(lens, thread, stack, lens->scratch) == LENS_KEPT);
}
