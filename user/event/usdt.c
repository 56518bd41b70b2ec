/* -e usdt:[FILE:]PROVIDER:NAME, and usdt:[FILE:]PROVIDER:BEGIN..END */
#include "elf/usdt.h"
#include "event/usdt.h"
#include "runtime/probes.h"
#include "trigger/probe/names.h"
#include "trigger/probe/plan.h"

static const struct event_type pair_event;

/* The event's details. The strings are interned. */
struct usdt_names {
	const char *provider, *probe;
	/* The second of a pair, or NULL. */
	const char *end_probe;
};

static const struct usdt_names *names_of(const struct event *event)
{
	return event->details;
}

/* NULL if the group is empty. */
static const char *fetch(const GMatchInfo *match, int group)
{
	g_autofree char *text = g_match_info_fetch(match, group);

	return text && *text ? g_intern_string(text) : NULL;
}

static bool parse(struct event *event, GError **error)
{
	g_autoptr(GRegex) form = g_regex_new(
		"^usdt:(?:(.+):)?([^:/]+):([^:/.]+)(?:\\.\\.([^:/.]+))?$", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(form, event->name, 0, &match))
		return misused(error, "'%s' names no probe: write %s", event->name,
			       event->type->usage);

	struct usdt_names names = { fetch(match, 2), fetch(match, 3), fetch(match, 4) };
	g_autofree char *probe = g_strconcat(names.provider, ":", names.probe, NULL);

	event->file = g_strdup(fetch(match, 1));
	event->details = g_memdup2(&names, sizeof(names));
	event->when_empty = runtimes_explain_silence(probe);
	if (names.end_probe)
		event->type = &pair_event;
	return names.probe != names.end_probe ||
	       misused(error, "%s begins and ends at the same probe: name two", event->name);
}

static bool find(const struct probe_search *search, struct code_file *file, struct elf_file *elf,
		 GArray *points, GError **error)
{
	const struct event *event = search->event;

	if (!is_event_file(search, file))
		return true;
	if (!usdt_add_points(elf, names_of(event)->provider, names_of(event)->probe,
			     names_of(event)->end_probe ? PROBE_BEGIN : PROBE_HIT,
			     (unsigned[PROBE_ARGUMENTS]){ event->argument }, points, error))
		return false;

	guint begins = points->len;

	if (names_of(event)->end_probe)
		usdt_add_points(elf, names_of(event)->provider, names_of(event)->end_probe,
				PROBE_END, NULL, points, NULL);
	/* Half a pair is none. */
	if (names_of(event)->end_probe && (!begins || points->len == begins))
		g_array_set_size(points, 0);
	return true;
}

/* Each as PROVIDER:NAME. */
static GPtrArray *list_probes(const struct probe_search *search, const GPtrArray *files)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < files->len; i++) {
		const struct code_file *file = files->pdata[i];
		g_autoptr(ElfFile) elf =
			is_event_file(search, file) ? elf_file_open(file->fd, NULL) : NULL;
		g_autoptr(GArray) notes = elf ? usdt_notes(elf) : NULL;

		for (guint at = 0; notes && at < notes->len; at++) {
			const struct usdt_note *note = &g_array_index(notes, struct usdt_note, at);

			g_ptr_array_add(names, g_strconcat(note->provider, ":", note->name, NULL));
		}
	}
	return names;
}

static gboolean has_prefix(gconstpointer name, gconstpointer prefix)
{
	return g_str_has_prefix(name, prefix);
}

/* A runtime that is loaded will bring no more probes. */
static const struct code_file *find_provider_runtime(const struct event *event,
						     const GPtrArray *files)
{
	for (guint i = 0; i < files->len; i++) {
		const struct code_file *file = files->pdata[i];

		if (file->runtime &&
		    g_ascii_strcasecmp(file->runtime->name, names_of(event)->provider) == 0)
			return file;
	}
	return NULL;
}

static bool explain(const struct probe_search *search, const GPtrArray *files, GError **error)
{
	const struct event *event = search->event;
	g_autoptr(GPtrArray) names = list_probes(search, files);
	g_autofree char *provider = g_strconcat(names_of(event)->provider, ":", NULL);
	g_autofree char *begin = g_strconcat(provider, names_of(event)->probe, NULL);
	bool has_begin = g_ptr_array_find_with_equal_func(names, begin, g_str_equal, NULL);
	bool has_provider = g_ptr_array_find_with_equal_func(names, provider, has_prefix, NULL);
	g_autofree char *missing = g_strconcat(
		provider, has_begin ? names_of(event)->end_probe : names_of(event)->probe, NULL);
	g_autofree char *near = near_names(missing, names);
	const struct code_file *runtime = has_provider ? NULL : find_provider_runtime(event, files);

	if (near)
		return failed(error, "%s has no probe %s: the nearest are %s",
			      event->file ?: "the target", missing, near);
	if (runtime && !event->file)
		return failed(error,
			      "%s has no probe %s: it was built without USDT probes; -e alloc, gc "
			      "and calls, and uprobe:FILE:SYMBOL, may work all the same",
			      runtime->path, missing);
	(void)failed(error, "%s has no probe %s: 'wholestack probes' lists those that there are",
		     event->file ?: "the target", missing);
	return !has_provider && !(event->file && g_file_test(event->file, G_FILE_TEST_EXISTS));
}

static const struct probe_plan plan = { find, explain };

const struct event_type usdt_event = {
	.name = "usdt:",
	.usage = "usdt:[FILE:]PROVIDER:NAME[..END]",
	.values = { { "hits", "count" } },
	.interval = 1,
	.has_arguments = true,
	.forgets = FORGETS_STACKS,
	.when_empty = "the probe never fired: the target did not run the code that holds it",
	.trigger = &probe_trigger,
	.program = "on_usdt",
	.plan = &plan,
	.parse = parse,
	.name_leaf = name_argument,
};

static const struct event_type pair_event = {
	.name = "usdt:",
	.values = { { "time", "microseconds" },
		    { "hits", "count" },
		    { "whole_time", "microseconds" } },
	.interval = 1,
	.has_arguments = true,
	.when_empty = "no thread fired the first probe and then the second",
	.trigger = &probe_trigger,
	.program = "on_pair",
	.plan = &plan,
	.name_leaf = name_argument,
};
