/* -e tracepoint:GROUP:NAME */

#include <unistd.h>

#include "kernel/tracefs.h"
#include "trigger/hits.h"
#include "trigger/probe/names.h"

static bool explain(int tracefs, const char *wanted, GError **error)
{
	g_autofree char *text = tracefs_read(tracefs, "available_events");
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

	g_autofree char *near =
		near_names(wanted, &(GPtrArray){ (gpointer *)lines, g_strv_length(lines) });

	return failed(error, "this kernel has no tracepoint %s: %s%s", wanted,
		      near ? "the nearest are " : "'perf list tracepoint' lists those that it has",
		      near ?: "");
}

static u32 fetch_number(const GMatchInfo *match, int group)
{
	g_autofree char *text = g_match_info_fetch(match, group);

	return strtoul(text, NULL, 10);
}

static bool describe_field(const GMatchInfo *match, struct event *event, GError **error)
{
	g_autofree char *declaration = g_match_info_fetch(match, 1);

	*(struct probe_argument *)event->details =
		(struct probe_argument){ fetch_number(match, 2),
					 .bytes = MIN(fetch_number(match, 3), sizeof(u64)),
					 .is_signed = fetch_number(match, 4) };
	if (!strchr(declaration, '['))
		return true;
	if (!strstr(declaration, "char") || g_str_has_prefix(declaration, "__rel_loc"))
		return failed(error, "field %u of %s is %s, which --arg cannot show",
			      event->argument, event->name, declaration);
	event->argument_style =
		g_str_has_prefix(declaration, "__data_loc") ? SHOW_LOCATED_TEXT : SHOW_FIELD_TEXT;
	return true;
}

/* Fields count from the first of the tracepoint's own; for a system call, as its arguments do. */
static bool find_field(int tracefs, const char *group, const char *name, struct event *event,
		       GError **error)
{
	g_autofree char *path = g_strdup_printf("events/%s/%s/format", group, name);
	g_autofree char *format = tracefs_read(tracefs, path);
	g_autoptr(GRegex) form =
		g_regex_new("field:(?![^;]*(?:common_|__syscall_nr))([^;]+);\\s*offset:(\\d+);"
			    "\\s*size:(\\d+);\\s*signed:(\\d)",
			    G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GString) fields = g_string_new(NULL);
	u32 count = 0;

	for (g_regex_match(form, format ?: "", 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *declaration = g_match_info_fetch(match, 1);

		if (++count == event->argument)
			return describe_field(match, event, error);
		g_string_append_printf(fields, "%s%u %s", count > 1 ? ", " : "", count,
				       declaration);
	}
	return failed(error, "%s has no field %u: it has %s", event->name, event->argument,
		      count ? fields->str : "none");
}

static bool parse(struct event *event, GError **error)
{
	if (!g_regex_match_simple("^tracepoint:[\\w-]+:\\w+$", event->name, G_REGEX_RAW, 0))
		return misused(error, "'%s' names no tracepoint: write %s", event->name,
			       event->type->usage);

	g_auto(GStrv) parts = g_strsplit(event->name, ":", 3);
	int tracefs = tracefs_open(error);

	if (tracefs < 0)
		return false;
	event->counter.config = tracefs_event_id(tracefs, parts[1], parts[2]);
	/* Where the field that --arg names is. */
	event->details = g_new0(struct probe_argument, 1);

	bool found = event->counter.config ? !event->argument || find_field(tracefs, parts[1],
									    parts[2], event, error)
					   : explain(tracefs, strchr(event->name, ':') + 1, error);

	close(tracefs);
	return found;
}

static void configure(const struct event *event, struct kernel *kernel)
{
	*kernel_variable(kernel, struct probe_argument, "tracepoint_field") =
		*(struct probe_argument *)event->details;
}

const struct event_type tracepoint_event = {
	.name = "tracepoint:",
	.usage = "tracepoint:GROUP:NAME",
	.values = { { "hits", "count" } },
	.interval = 1,
	.has_arguments = true,
	.forgets = FORGETS_STACKS_AND_FILES,
	.when_empty = "the tracepoint never fired while a thread of the target was running",
	.trigger = &tracepoint_trigger,
	.program = "on_tracepoint",
	.parse = parse,
	.configure = configure,
	.name_leaf = name_argument,
};
