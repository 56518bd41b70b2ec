/* Which frames of a stack a view shows, and how it spells them. */
#include "view/view.h"

#include <string.h>

#include "profile/states.h"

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

bool view_frame_is_nameless(const struct frame *frame, const struct view_options *options)
{
	return options->frames == VIEW_MIXED && frame->flags & FRAME_INTERPRETER &&
	       strstr(frame->name, "+0x");
}

static bool is_shown(const struct frame *frame, bool hides_interpreter,
		     const struct view_options *options)
{
	if (frame->kind == FRAME_MARK)
		return !(frame->flags & FRAME_UNSHOWN);
	if (frame->kind == FRAME_LANGUAGE)
		return options->frames != VIEW_NATIVE;
	if (options->frames == VIEW_LANGUAGE ||
	    (options->skips_nameless && view_frame_is_nameless(frame, options)))
		return false;
	/* Inlined native functions come from the same DWARF as lines, and appear with them. */
	if (frame->flags & FRAME_INLINED && !options->lines)
		return false;
	return !(options->frames == VIEW_MIXED && (hides_interpreter || options->charges_lines) &&
		 frame->flags & FRAME_INTERPRETER);
}

/* A mark that says what became of the code above it, such as [new String] or [sleep]. */
static bool is_annotation(const struct frame *frame)
{
	static const char *const work[] = { "[gc]", "[marking]", "[sweeping]", NULL };

	return frame->kind == FRAME_MARK && !g_strv_contains(work, frame->name) &&
	       !frame_marks_incomplete_stack(frame);
}

void view_select_frames(const struct profile *profile, const struct stack *stack,
			const struct view_options *options, GArray *ids)
{
	uint32_t depth = stack->depth, language_end = depth;
	guint count = ids->len;

	while (language_end &&
	       profile_frame(profile, stack->frames[language_end - 1])->kind != FRAME_LANGUAGE)
		language_end--;
	while (options->charges_lines && language_end &&
	       is_annotation(profile_frame(profile, stack->frames[depth - 1])))
		depth--;
	g_array_set_size(ids, count + depth);
	for (uint32_t i = 0; i < depth; i++)
		if (is_shown(profile_frame(profile, stack->frames[i]),
			     language_end && (i < language_end || options->hides_stubs), options))
			g_array_index(ids, uint32_t, count++) = stack->frames[i];
	g_array_set_size(ids, count);
}

bool label_matches(const struct label *label, const GRegex *pattern)
{
	return g_regex_match(pattern, label->text, 0, NULL) ||
	       (label->frame && g_regex_match(pattern, label->frame->name, 0, NULL));
}
