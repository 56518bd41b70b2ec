#include "format/pprof/pprof.h"

#include <string.h>

#define CLASS_PREFIX "wholestack:"

/* Saved files hold these words: add to them, and never change one. */
static const char *const kind_names[] = {
	[FRAME_LANGUAGE] = "language",
	[FRAME_NATIVE] = "native",
	[FRAME_KERNEL] = "kernel",
	[FRAME_MARK] = "mark",
};

static const struct {
	unsigned flag;
	const char *name;
} flag_names[] = {
	{ FRAME_INTERPRETER, "interpreter" }, { FRAME_JIT, "jit" },
	{ FRAME_INLINED, "inlined" },         { FRAME_NEEDS_FILE, "needs-file" },
	{ FRAME_UNSHOWN, "unshown" },
};

char *pprof_spell_class(const struct frame *frame)
{
	GString *text = g_string_new(CLASS_PREFIX);

	g_string_append(text, kind_names[frame->kind]);
	for (size_t i = 0; i < G_N_ELEMENTS(flag_names); i++)
		if (frame->flags & flag_names[i].flag)
			g_string_append_printf(text, "+%s", flag_names[i].name);
	/* pprof and Pyroscope take mappings with one build id for one mapping, whatever the file.
	 */
	g_string_append(text, "+in:");
	g_string_append_uri_escaped(text, frame->module, NULL, FALSE);
	return g_string_free(text, FALSE);
}

void pprof_parse_class(const char *text, struct frame *frame)
{
	if (!g_str_has_prefix(text, CLASS_PREFIX))
		return;

	g_auto(GStrv) words = g_strsplit(text + strlen(CLASS_PREFIX), "+", 32);

	for (size_t i = 0; i < G_N_ELEMENTS(kind_names); i++)
		if (g_strcmp0(words[0], kind_names[i]) == 0)
			frame->kind = i;
	for (size_t i = 0; i < G_N_ELEMENTS(flag_names); i++)
		if (g_strv_contains((const char *const *)words, flag_names[i].name))
			frame->flags |= flag_names[i].flag;
}
