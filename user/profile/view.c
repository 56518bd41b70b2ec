#include "profile/view.h"

#include <string.h>

#define NO_LABEL UINT32_MAX

struct builder {
	struct view *view;
	GHashTable *label_ids;  /* text to id */
	GHashTable *rows;       /* struct view_row, as a set of stacks */
	uint32_t *frame_labels; /* by frame id */
	GArray *frames;
	GArray *labels;
};

char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *out = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		GUnicodeType type = g_unichar_type(c);

		if (type == G_UNICODE_CONTROL)
			g_string_append_printf(out, "\\x%02x", c);
		else if (type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR)
			g_string_append_printf(out, "\\u%04x", c);
		else
			g_string_append_unichar(out, c);
	}
	return g_string_free(out, FALSE);
}

char *view_spell_frame(const struct frame *frame, const struct view_options *options)
{
	g_autoptr(GString) text = g_string_new(frame->name);

	if (*frame->file && options->lines && frame->line)
		g_string_append_printf(text, " (%s:%u)", frame->file, frame->line);
	else if (*frame->file && (options->lines || frame->flags & FRAME_NEEDS_FILE))
		g_string_append_printf(text, " (%s)", frame->file);

	if (frame->kind == FRAME_KERNEL)
		g_string_append(text, "_[k]");
	else if (frame->flags & FRAME_INLINED)
		g_string_append(text, "_[i]");
	else if (frame->flags & FRAME_JIT)
		g_string_append(text, "_[j]");
	return printable(text->str);
}

static bool is_shown(const struct frame *frame, bool above_language,
		     const struct view_options *options)
{
	if (frame->kind == FRAME_MARK)
		return true;
	if (frame->kind == FRAME_LANGUAGE)
		return options->frames != VIEW_NATIVE;
	if (options->frames == VIEW_LANGUAGE)
		return false;
	/* Inlined native functions come from the same DWARF as lines, and appear with them. */
	if (frame->flags & FRAME_INLINED && !options->lines)
		return false;
	return !(options->frames == VIEW_MIXED && above_language &&
		 frame->flags & FRAME_INTERPRETER);
}

void view_select_frames(const struct profile *profile, const struct stack *stack,
			const struct view_options *options, GArray *ids)
{
	uint32_t language_end = stack->depth;

	while (language_end &&
	       profile_frame(profile, stack->frames[language_end - 1])->kind != FRAME_LANGUAGE)
		language_end--;
	for (uint32_t i = 0; i < stack->depth; i++)
		if (is_shown(profile_frame(profile, stack->frames[i]), i < language_end, options))
			g_array_append_val(ids, stack->frames[i]);
}

/* Takes the text. */
static uint32_t add_label(struct builder *builder, char *text, const struct frame *frame)
{
	GPtrArray *labels = builder->view->labels;
	gpointer id;

	if (g_hash_table_lookup_extended(builder->label_ids, text, NULL, &id)) {
		g_free(text);
		return GPOINTER_TO_UINT(id);
	}
	g_hash_table_insert(builder->label_ids, text, GUINT_TO_POINTER(labels->len));
	g_ptr_array_add(labels, g_memdup2(&(struct label){ text, frame }, sizeof(struct label)));
	return labels->len - 1;
}

static void push_task(struct builder *builder, const char *name, uint32_t id)
{
	g_autofree char *text =
		builder->view->options.pids ? g_strdup_printf("%s/%u", name, id) : g_strdup(name);
	uint32_t label = add_label(builder, printable(text), NULL);

	g_array_append_val(builder->labels, label);
}

static void push_frame(struct builder *builder, uint32_t id)
{
	const struct view *view = builder->view;
	const struct frame *frame = profile_frame(view->profile, id);

	if (builder->frame_labels[id] == NO_LABEL)
		builder->frame_labels[id] =
			add_label(builder, view_spell_frame(frame, &view->options), frame);
	g_array_append_val(builder->labels, builder->frame_labels[id]);
}

static void add_row(struct builder *builder, int64_t value)
{
	struct stack stack = { builder->labels->len, (uint32_t *)builder->labels->data };
	struct view_row *row = g_hash_table_lookup(builder->rows, &stack);
	size_t size = stack.depth * sizeof(uint32_t);

	if (!row) {
		row = g_malloc0(sizeof(*row) + size);
		row->stack = (struct stack){ stack.depth, memcpy(row + 1, stack.frames, size) };
		g_hash_table_add(builder->rows, row);
		g_ptr_array_add(builder->view->rows, row);
	}
	row->value += value;
	builder->view->total += value;
}

static void add_sample(struct builder *builder, const struct sample *sample)
{
	const struct view *view = builder->view;
	const struct thread *thread = profile_thread(view->profile, sample->thread);

	g_array_set_size(builder->frames, 0);
	g_array_set_size(builder->labels, 0);
	if (*thread->process_name)
		push_task(builder, thread->process_name, thread->pid);
	if (view->options.threads && *thread->name)
		push_task(builder, thread->name, thread->tid);
	view_select_frames(view->profile, profile_stack(view->profile, sample->stack),
			   &view->options, builder->frames);
	for (guint i = 0; i < builder->frames->len; i++)
		push_frame(builder, g_array_index(builder->frames, uint32_t, i));
	if (builder->labels->len)
		add_row(builder, sample->values[0]);
}

static gint compare_rows(gconstpointer left, gconstpointer right, gpointer view)
{
	const struct stack *a = &(*(struct view_row *const *)left)->stack;
	const struct stack *b = &(*(struct view_row *const *)right)->stack;

	for (uint32_t i = 0; i < MIN(a->depth, b->depth); i++)
		if (a->frames[i] != b->frames[i])
			return strcmp(view_label(view, a->frames[i])->text,
				      view_label(view, b->frames[i])->text);
	return (a->depth > b->depth) - (a->depth < b->depth);
}

static void label_free(gpointer label)
{
	g_free(((struct label *)label)->text);
	g_free(label);
}

struct view *view_new(const struct profile *profile, const struct view_options *options)
{
	struct view *view = g_new0(struct view, 1);
	g_autoptr(GHashTable) label_ids = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) rows = g_hash_table_new(stack_hash, stack_equal);
	g_autofree uint32_t *frame_labels = g_new(uint32_t, profile->frames->len);
	g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct builder builder = { view, label_ids, rows, frame_labels, frames, labels };

	view->profile = profile;
	view->options = *options;
	view->labels = g_ptr_array_new_with_free_func(label_free);
	view->rows = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < profile->frames->len; i++)
		frame_labels[i] = NO_LABEL;
	for (guint i = 0; i < profile->samples->len; i++)
		add_sample(&builder, profile_sample(profile, i));
	g_ptr_array_sort_with_data(view->rows, compare_rows, view);
	return view;
}

void view_free(struct view *view)
{
	g_ptr_array_unref(view->labels);
	g_ptr_array_unref(view->rows);
	g_free(view);
}
