/* -e usdt:[FILE:]PROVIDER:NAME, and usdt:[FILE:]PROVIDER:BEGIN..END */
#include "elf/usdt.h"
#include "trigger/probe/names.h"
#include "trigger/probe/probe_attach.h"
#include "wholestack.skel.h"

static const struct event_type pair_event;

static bool parse(struct event *event, G_GNUC_UNUSED const struct target *target, GError **error)
{
	g_autoptr(GRegex) form = g_regex_new(
		"^usdt:(?:(.+):)?([^:/]+):([^:/.]+)(?:\\.\\.([^:/.]+))?$", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(form, event->name, 0, &match))
		return misused(error, "'%s' names no probe: write %s", event->name,
			       event->type->usage);
	event->file = g_match_info_fetch(match, 1);
	event->provider = g_match_info_fetch(match, 2);
	event->probe = g_match_info_fetch(match, 3);
	if (!*event->file)
		g_clear_pointer(&event->file, g_free);
	if (g_match_info_get_match_count(match) <= 4)
		return true;
	event->end_probe = g_match_info_fetch(match, 4);
	event->type = &pair_event;
	return !g_str_equal(event->probe, event->end_probe) ||
	       misused(error, "%s begins and ends at the same probe: name two", event->name);
}

static struct bpf_program *program_of(const struct event *event, const struct wholestack_bpf *bpf)
{
	return event->end_probe ? bpf->progs.on_pair : bpf->progs.on_probe;
}

static void configure(const struct event *event, struct wholestack_bpf *bpf)
{
	probe_attach_configure(event, bpf, program_of(event, bpf));
}

/* Probes that are there, but fire only if the target has switched them on, or never. */
static const char *why_silent(const struct event *event)
{
	static const struct {
		const char *pattern, *cause;
	} causes[] = {
		{ "ruby:method__*", "Ruby fires this probe only while a TracePoint for :call or "
				    ":return is enabled; -e calls -- COMMAND enables one" },
		{ "hotspot:method__entry", "the JVM needs -XX:+DTraceMethodProbes for this probe" },
		{ "hotspot:method__return",
		  "the JVM needs -XX:+DTraceMethodProbes for this probe" },
		{ "hotspot:object__alloc", "the JVM needs -XX:+DTraceAllocProbes for this probe; "
					   "-e alloc needs no flag" },
		{ "hotspot:monitor__*", "the JVM needs -XX:+DTraceMonitorProbes for this probe" },
		{ "python:function__entry",
		  "Python 3.11 fires this probe only while its line probe is enabled, as -e calls has it" },
	};
	g_autofree char *name = g_strconcat(event->provider, ":", event->probe, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
		if (g_pattern_match_simple(causes[i].pattern, name))
			return causes[i].cause;
	return event->type->when_empty;
}

static bool find(struct capture *capture, struct code_file *file, struct elf_file *elf,
		 GArray *points, GError **error)
{
	const struct event *event = capture->event;

	if (!is_event_file(capture, file))
		return true;
	if (!usdt_add_points(elf, event->provider, event->probe,
			     event->end_probe ? PROBE_BEGIN : PROBE_HIT,
			     (unsigned[PROBE_ARGUMENTS]){ event->argument }, points, error))
		return false;

	guint begins = points->len;

	if (event->end_probe)
		usdt_add_points(elf, event->provider, event->end_probe, PROBE_END, NULL, points,
				NULL);
	/* Half a pair is none. */
	if (event->end_probe && (!begins || points->len == begins))
		g_array_set_size(points, 0);
	return true;
}

/* Each as PROVIDER:NAME. */
static GPtrArray *list_probes(const struct capture *capture, const GPtrArray *files)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < files->len; i++) {
		const struct code_file *file = files->pdata[i];
		g_autoptr(ElfFile) elf =
			is_event_file(capture, file) ? elf_file_open(file->fd, NULL) : NULL;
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

		if (file->runtime && g_ascii_strcasecmp(file->runtime->name, event->provider) == 0)
			return file;
	}
	return NULL;
}

static bool explain(const struct capture *capture, const GPtrArray *files, GError **error)
{
	const struct event *event = capture->event;
	g_autoptr(GPtrArray) names = list_probes(capture, files);
	g_autofree char *provider = g_strconcat(event->provider, ":", NULL);
	g_autofree char *begin = g_strconcat(provider, event->probe, NULL);
	bool has_begin = g_ptr_array_find_with_equal_func(names, begin, g_str_equal, NULL);
	bool has_provider = g_ptr_array_find_with_equal_func(names, provider, has_prefix, NULL);
	g_autofree char *missing =
		g_strconcat(provider, has_begin ? event->end_probe : event->probe, NULL);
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

static bool attach(struct capture *capture, GError **error)
{
	static const struct probe_plan plan = { find, explain };

	capture->when_empty = why_silent(capture->event);
	return probe_attach_start(capture, &plan, program_of(capture->event, capture->bpf), error);
}

const struct event_type usdt_event = {
	.name = "usdt:",
	.usage = "usdt:[FILE:]PROVIDER:NAME[..END]",
	.values = { { "hits", "count" } },
	.interval = 1,
	.has_arguments = true,
	.forgets = FORGETS_STACKS,
	.when_empty = "the probe never fired: the target did not run the code that holds it",
	.parse = parse,
	.configure = configure,
	.attach = attach,
	PROBE_HOOKS,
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
	.configure = configure,
	.attach = attach,
	PROBE_HOOKS,
	.name_leaf = name_argument,
};
