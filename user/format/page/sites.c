#include "format/page/sites.h"

#include <string.h>

#include "format/page/text.h"
#include "profile/languages.h"

struct function {
	char *name;
	const char *kind;
	/* Its source file, as shown and in full, or else its library. */
	const char *file, *path;
};

static bool is_language(const char *module)
{
	for (const struct language *language = languages; language->name; language++)
		if (g_str_equal(module, language->name))
			return true;
	return false;
}

/* What a frame is coloured and hidden by. Another tool's profile names no language. */
static const char *kind_of(const struct frame *frame, const struct view_options *options)
{
	static const char *const kinds[] = {
		[FRAME_LANGUAGE] = "code",
		[FRAME_NATIVE] = "native",
		[FRAME_KERNEL] = "kernel",
		[FRAME_MARK] = "mark",
	};

	if (view_frame_is_nameless(frame, options))
		return "stripped";
	if (frame->flags & FRAME_REQUEST)
		return "request";
	if (frame->kind == FRAME_LANGUAGE && *frame->module &&
	    !frame->module[strspn(frame->module, G_CSET_a_2_z)])
		return frame->module;
	/* A runtime's own generated code, such as a lambda's glue, goes with its language. */
	if (frame->flags & FRAME_JIT)
		return is_language(frame->module) ? frame->module : "jit";
	return kinds[frame->kind];
}

/* Whether the nearest caller in its language, if it has one, is at another place. */
static bool differs_from_caller(const struct view *view, const struct stack *stack, uint32_t at)
{
	const struct frame *frame = view_label(view, stack->frames[at])->frame;

	while (at--) {
		const struct frame *caller = view_label(view, stack->frames[at])->frame;

		if (caller && caller->kind == FRAME_LANGUAGE &&
		    g_str_equal(caller->module, frame->module))
			return caller->line != frame->line ||
			       !g_str_equal(caller->path, frame->path);
	}
	return false;
}

/*
 * A method that is written in C has its caller's place, but is one function wherever it is used.
 * It has no first line, but neither has a compiled template. The caller frees the array, by label.
 */
static bool *find_builtins(const struct view *view)
{
	bool *builtins = g_new0(bool, view->labels->len + 1), has_any = false;

	for (guint i = 0; i < view->labels->len; i++) {
		const struct frame *frame = view_label(view, i)->frame;

		builtins[i] = frame && frame->kind == FRAME_LANGUAGE &&
			      is_language(frame->module) && frame->line && !frame->first_line &&
			      !(frame->flags & FRAME_NEEDS_FILE);
		has_any |= builtins[i];
	}
	/* Without SPLIT_LINES a label has the place of only one of its frames. */
	has_any &= !!(view->options.split & SPLIT_LINES);
	for (guint i = 0; has_any && i < view->rows->len; i++) {
		const struct stack *stack = &view_row(view, i)->stack;

		for (uint32_t at = 0; at < stack->depth; at++)
			if (builtins[stack->frames[at]] && differs_from_caller(view, stack, at))
				builtins[stack->frames[at]] = false;
	}
	return builtins;
}

static struct function describe(const struct view *view, const struct label *label, bool is_builtin)
{
	const struct frame *frame = label->frame;
	struct view_options options = view->options;

	if (!frame)
		return (struct function){ g_strdup(label->text), "process", "", "" };
	/* The page adds the line itself, where it has the lines of a function apart. */
	options.lines &= !(options.split & SPLIT_LINES);

	struct function function = { view_spell_frame(frame, &options), kind_of(frame, &options),
				     frame->file, frame_source(frame) };

	if (!*frame->file || is_builtin)
		function.file = function.path = is_language(frame->module) ? "" : frame->module;
	return function;
}

/* The key's place among those of the table, which takes it. A new key comes last. */
static guint place_of(GHashTable *places, char *key, bool *is_new)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));

	*is_new = !place;
	place = place ?: g_hash_table_size(places) + 1;
	g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
	return place - 1;
}

/* Gives each label its function's id, and appends each function's first description. */
static void gather_functions(const struct view *view, const bool *builtins, guint *ids,
			     GArray *functions)
{
	g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < view->labels->len; i++) {
		struct function function = describe(view, view_label(view, i), builtins[i]);
		bool is_new = true;

		ids[i] = !(view->options.split & SPLIT_LINES)
				 ? i
				 : place_of(places,
					    g_strjoin("\n", function.name, function.kind,
						      function.path, NULL),
					    &is_new);
		if (is_new)
			g_array_append_val(functions, function);
		else
			g_free(function.name);
	}
}

/* Gives each function its file's id. */
static void write_files(const GArray *functions, guint *ids, FILE *out)
{
	g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	fputs(",\n\"files\":[", out);
	for (guint i = 0; i < functions->len; i++) {
		const struct function *function = &g_array_index(functions, struct function, i);
		bool is_new;

		ids[i] = place_of(places, g_strjoin("\n", function->file, function->path, NULL),
				  &is_new);
		if (!is_new)
			continue;
		page_write_text(i ? ",\n[" : "[", function->file, out);
		page_write_text(",", function->path, out);
		fputc(']', out);
	}
	fputc(']', out);
}

static void write_functions(const GArray *functions, FILE *out)
{
	g_autofree guint *files = g_new(guint, functions->len);

	write_files(functions, files, out);
	fputs(",\n\"functions\":[", out);
	for (guint i = 0; i < functions->len; i++) {
		const struct function *function = &g_array_index(functions, struct function, i);

		page_write_text(i ? ",\n[" : "[", function->name, out);
		fprintf(out, ",\"%s\",%u]", function->kind, files[i]);
	}
	fputc(']', out);
}

static void function_clear(gpointer function)
{
	g_free(((struct function *)function)->name);
}

void page_write_sites(const struct view *view, FILE *out)
{
	g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct function));
	g_autofree guint *ids = g_new(guint, view->labels->len);
	g_autofree bool *builtins = find_builtins(view);

	g_array_set_clear_func(functions, function_clear);
	gather_functions(view, builtins, ids, functions);
	write_functions(functions, out);
	fputs(",\n\"sites\":[", out);
	for (guint i = 0; i < view->labels->len; i++) {
		const struct frame *frame = view_label(view, i)->frame;
		bool has_line =
			frame && *frame->file && view->options.split & SPLIT_LINES && !builtins[i];

		fprintf(out, "%s%u,%u,%d", i ? "," : "", ids[i], has_line ? frame->line : 0,
			view_label(view, i)->is_own && !view->options.own);
	}
	fputc(']', out);
}
