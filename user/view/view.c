#include "view/view.h"

#include <string.h>

#include "profile/requests.h"
#include "view/lens.h"
#include "view/row_sort.h"

#define NO_LABEL UINT32_MAX

enum {
	/* A process and a thread, or a process and the label of an empty stack. */
	MAX_ADDED_LABELS = 2
};

/* A label while the view is built. Only those that end up in a row are kept. */
struct draft {
	struct label label;
	/* What keeps labels of the same text apart; "" and 0 unless the view is split. */
	const char *path;
	uint32_t line;
	bool is_task;
	uint32_t id;
};

struct builder {
	struct view *view;
	GHashTable *draft_set;
	GPtrArray *drafts;
	/* Draft ids by frame id, and for each thread id those of its process and of itself. */
	uint32_t *frame_labels;
	uint32_t (*task_labels)[2];
	uint32_t no_frames_label;
	GArray *frames;
	GArray *labels;
	/* By draft id: whether a row holds it. */
	bool *used;
};

static guint draft_hash(gconstpointer key)
{
	const struct draft *draft = key;

	return g_str_hash(draft->label.text) + draft->line;
}

static int compare_functions(const struct draft *a, const struct draft *b)
{
	return strcmp(a->label.text, b->label.text) ?: strcmp(a->path, b->path) ?: ORDER(a->is_task, b->is_task);
}

static gint compare_drafts(gconstpointer left, gconstpointer right)
{
	const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;

	return compare_functions(a, b) ?: ORDER(a->line, b->line);
}

static gboolean draft_equal(gconstpointer a, gconstpointer b)
{
	return compare_drafts(&a, &b) == 0;
}

static struct draft *draft_at(const struct builder *builder, uint32_t id)
{
	return builder->drafts->pdata[id];
}

static uint32_t add_label(struct builder *builder, const char *text, const struct frame *frame)
{
	const struct view_options *options = &builder->view->options;
	bool split = frame && options->split & SPLIT_LINES;
	struct draft draft = { .label = { text, frame },
			       .path = split ? frame_source(frame) : "",
			       .line = split ? frame->line : 0,
			       .is_task = !frame && options->split,
			       .id = builder->drafts->len };

	if (!text)
		return NO_LABEL;

	struct draft *known = g_hash_table_lookup(builder->draft_set, &draft);

	if (known)
		return known->id;
	known = g_memdup2(&draft, sizeof(draft));
	g_hash_table_add(builder->draft_set, known);
	g_ptr_array_add(builder->drafts, known);
	return draft.id;
}

static void add_labels(struct builder *builder)
{
	static const struct frame no_frames = { FRAME_MARK, 0, "[no frames]", "", "", "" };
	struct lens *lens = builder->view->lens;

	for (guint i = 0; i < lens_frame_count(lens); i++)
		builder->frame_labels[i] =
			add_label(builder, lens_frame_text(lens, i), lens_frame(lens, i));
	for (guint i = 0; i < builder->view->profile->threads->len; i++) {
		builder->task_labels[i][0] = add_label(builder, lens_process_text(lens, i), NULL);
		builder->task_labels[i][1] = add_label(builder, lens_thread_text(lens, i), NULL);
	}
	builder->no_frames_label = add_label(builder, no_frames.name, &no_frames);
}

/* The labels of the thread and of the builder's frames. They last until the next call. */
static struct stack spell_stack(struct builder *builder, uint32_t thread)
{
	GArray *room = g_array_set_size(builder->labels, builder->frames->len + MAX_ADDED_LABELS);
	uint32_t *labels = (uint32_t *)room->data;
	uint32_t depth = 0;

	for (int i = 0; i < 2; i++)
		if (builder->task_labels[thread][i] != NO_LABEL)
			labels[depth++] = builder->task_labels[thread][i];
	for (guint i = 0; i < builder->frames->len; i++)
		labels[depth++] =
			builder->frame_labels[g_array_index(builder->frames, uint32_t, i)];
	if (!depth)
		labels[depth++] = builder->no_frames_label;
	return (struct stack){ depth, labels };
}

static void mark_own_labels(const struct builder *builder, uint32_t thread)
{
	const struct programs *programs = lens_programs(builder->view->lens);
	const struct program *program = program_of(programs, thread);

	for (guint i = 0; i < builder->frames->len; i++) {
		uint32_t id = g_array_index(builder->frames, uint32_t, i);

		if (id < builder->view->profile->frames->len && frame_is_own(programs, program, id))
			draft_at(builder, builder->frame_labels[id])->label.is_own = true;
	}
}

static void add_row(struct builder *builder, const struct sample *sample, const struct stack *stack)
{
	struct view *view = builder->view;
	unsigned count = view->profile->value_count;
	struct view_row *row =
		arena_take(&view->row_storage, sizeof(*row) + count * sizeof(int64_t) +
						       stack->depth * sizeof(uint32_t));
	uint32_t *labels = (uint32_t *)(row->values + count);

	for (uint32_t i = 0; i < stack->depth; i++) {
		labels[i] = stack->frames[i];
		builder->used[labels[i]] = true;
	}
	row->stack = (struct stack){ stack->depth, labels };
	row->thread = view->options.split & SPLIT_THREADS ? sample->thread : 0;
	row->value = sample->values[view->value_index];
	memcpy(row->values, sample->values, count * sizeof(int64_t));
	g_ptr_array_add(view->rows, row);
	view->sample_rows[sample->id] = row;
	view->total += row->value;
	view->depth = MAX(view->depth, stack->depth);
}

static void add_sample(struct builder *builder, const struct sample *sample)
{
	struct view *view = builder->view;
	int64_t value = sample->values[view->value_index];

	if (!value && (!(view->options.split & SPLIT_VALUES) ||
		       sample_only_stands_for_requests(view->profile, sample)))
		return;
	view->unfiltered_total += value;
	if (lens_select(view->lens, sample->thread, profile_stack(view->profile, sample->stack),
			builder->frames) != LENS_KEPT)
		return;
	lens_keep_leaves(view->lens, builder->frames);
	if (view->options.split & SPLIT_OWN)
		mark_own_labels(builder, sample->thread);

	struct stack stack = spell_stack(builder, sample->thread);

	add_row(builder, sample, &stack);
}

/* Numbers the labels in the order of their text, so that rows compare as integers. */
static void keep_used_labels(struct builder *builder)
{
	struct view *view = builder->view;
	g_autofree uint32_t *new_ids = g_new(uint32_t, builder->drafts->len);
	const struct draft *last = NULL;

	g_ptr_array_sort(builder->drafts, compare_drafts);
	for (guint i = 0; i < builder->drafts->len; i++) {
		struct draft *draft = draft_at(builder, i);

		if (!builder->used[draft->id]) {
			g_free(draft);
			continue;
		}
		draft->label.function = new_ids[draft->id] = view->labels->len;
		if (last && compare_functions(last, draft) == 0)
			draft->label.function = last->label.function;
		g_ptr_array_add(view->labels, draft);
		last = draft;
	}
	for (guint i = 0; i < view->rows->len; i++) {
		const struct stack *stack = &view_row(view, i)->stack;

		for (uint32_t at = 0; at < stack->depth; at++)
			((uint32_t *)stack->frames)[at] = new_ids[stack->frames[at]];
	}
}

static bool rows_equal(const struct view_row *a, const struct view_row *b)
{
	return a->thread == b->thread && a->stack.depth == b->stack.depth &&
	       stack_shared_depth(&a->stack, &b->stack) == a->stack.depth;
}

static void merge_equal_rows(struct view *view)
{
	struct view_row **rows = (struct view_row **)view->rows->pdata;
	guint count = 0;

	sort_rows(rows, view->rows->len, view->labels->len);
	for (guint i = 0; i < view->rows->len; i++) {
		bool is_new = !count || !rows_equal(rows[count - 1], view_row(view, i));

		rows[i]->index = is_new ? count : count - 1;
		if (is_new) {
			rows[count++] = rows[i];
			continue;
		}
		rows[count - 1]->value += rows[i]->value;
		for (unsigned value = 0; value < view->profile->value_count; value++)
			rows[count - 1]->values[value] += rows[i]->values[value];
	}
	g_ptr_array_set_size(view->rows, (gint)count);
}

struct view *view_new_bare(const struct profile *profile, const struct view_options *options)
{
	struct view *view = g_new0(struct view, 1);

	view->profile = profile;
	view->options = *options;
	view->lens = lens_new(profile, &view->options);
	view->value_index =
		options->value ? MAX(profile_find_value(profile, options->value), 0) : 0;
	view->labels = g_ptr_array_new_with_free_func(g_free);
	view->rows = g_ptr_array_new();
	return view;
}

struct view *view_new(const struct profile *profile, const struct view_options *options)
{
	struct view *view = view_new_bare(profile, options);
	g_autoptr(GHashTable) draft_set = g_hash_table_new(draft_hash, draft_equal);
	g_autoptr(GPtrArray) drafts = g_ptr_array_new();
	g_autofree uint32_t *frame_labels = g_new(uint32_t, lens_frame_count(view->lens));
	g_autofree void *task_labels = g_new(uint32_t, 2 * profile->threads->len);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct builder builder = { view,        draft_set,        drafts,          frame_labels,
				   task_labels, .frames = frames, .labels = labels };

	view->sample_rows = g_new0(const struct view_row *, profile->samples->len);
	add_labels(&builder);
	builder.used = g_new0(bool, drafts->len);
	for (guint i = 0; i < profile->samples->len; i++)
		add_sample(&builder, profile_sample(profile, i));
	keep_used_labels(&builder);
	g_free(builder.used);
	merge_equal_rows(view);
	return view;
}

void view_free(struct view *view)
{
	g_ptr_array_unref(view->labels);
	g_ptr_array_unref(view->rows);
	arena_clear(&view->row_storage);
	g_free(view->sample_rows);
	lens_free(view->lens);
	g_free(view);
}

bool view_options_check(const struct view_options *options, const struct profile *profile,
			GError **error)
{
	if ((options->requests || view_picks_requests(options)) && !profile->requests)
		return failed(error, "the profile has no requests: record it with --requests");
	if (!options->value || profile_find_value(profile, options->value) >= 0)
		return true;

	g_autofree char *names = profile_list_values(profile);

	return misused(error, "--value %s: the %s event has only %s", options->value,
		       profile->event, names);
}

void view_options_clear(struct view_options *options)
{
	g_clear_pointer(&options->focus, g_regex_unref);
	g_clear_pointer(&options->ignore, g_regex_unref);
	g_clear_pointer(&options->function, g_regex_unref);
	g_clear_pointer(&options->own_match, g_regex_unref);
	g_clear_pointer(&options->request, g_regex_unref);
	g_clear_pointer(&options->renamings, g_array_unref);
	g_clear_pointer(&options->value, g_free);
}
