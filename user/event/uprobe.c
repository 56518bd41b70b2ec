/* -e uprobe:FILE:SYMBOL, and uprobe:FILE:SYMBOL..return */
#include "event/uprobe.h"
#include "elf/calls/sites.h"
#include "trigger/probe/names.h"
#include "trigger/probe/plan.h"

#define TIMED "..return"

static const struct event_type timed_event;

static const char *function_of(const struct event *event)
{
	return event->details;
}

static bool parse(struct event *event, GError **error)
{
	bool is_timed = g_str_has_suffix(event->name, TIMED);
	g_autofree char *place =
		g_strndup(event->name, strlen(event->name) - (is_timed ? strlen(TIMED) : 0));
	g_auto(GStrv) parts = g_strsplit(place, ":", 3);

	if (g_strv_length(parts) < 3 || !*parts[1] || !*parts[2])
		return misused(error, "'%s' names no function: write %s", event->name,
			       event->type->usage);
	event->file = g_strdup(parts[1]);
	event->details = g_strdup(parts[2]);
	if (is_timed)
		event->type = &timed_event;
	return !event->argument || function_argument(event->argument).place ||
	       misused(error, "argument %u of a function is not in a register: --arg takes 1 to %d",
		       event->argument, ARGUMENT_REGISTERS);
}

/* The user may write a name as the symbol has it, or as a stack would show it. */
static bool demangles(const struct event *event)
{
	return !g_str_has_prefix(function_of(event), "_Z") &&
	       !g_str_has_prefix(function_of(event), "_R");
}

struct finder {
	const struct event *event;
	struct elf_file *code;
	GArray *points;
	GError **error;
};

static bool add_if_wanted(void *context, const struct named_function *function)
{
	const struct finder *self = context;
	const struct event *event = self->event;
	struct probe_argument argument = function_argument(event->argument);

	if (!g_str_equal(function->name, function_of(event)))
		return true;
	if (function->symbol->type == STT_GNU_IFUNC)
		return failed(self->error,
			      "%s in %s only chooses an implementation at load time: probe "
			      "the one that a CPU profile shows",
			      function->name, event->file);
	if (event->type != &timed_event) {
		add_point(self->points, function->symbol->address,
			  (struct probe_site){ PROBE_HIT, .arguments = { argument } });
		return true;
	}
	if (add_call_sites(self->code, function->symbols, function->symbol, argument, self->points,
			   self->error))
		return true;
	g_prefix_error(self->error, "%s in %s can be counted, without " TIMED ", but not timed: ",
		       function->name, event->file);
	return false;
}

static bool find(const struct probe_search *search, struct code_file *file, struct elf_file *elf,
		 GArray *points, GError **error)
{
	return !is_event_file(search, file) ||
	       for_each_function(file, elf, demangles(search->event), add_if_wanted,
				 &(struct finder){ search->event, elf, points, error });
}

static bool add_name(void *names, const struct named_function *function)
{
	g_ptr_array_add(names, g_strdup(function->name));
	return true;
}

static bool explain(const struct probe_search *search, const GPtrArray *files, GError **error)
{
	const struct event *event = search->event;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	const struct code_file *named = NULL;

	for (guint i = 0; i < files->len; i++) {
		if (!is_event_file(search, files->pdata[i]))
			continue;
		named = files->pdata[i];

		g_autoptr(ElfFile) elf = elf_file_open(named->fd, NULL);

		if (elf)
			for_each_function(named, elf, demangles(event), add_name, names);
	}
	if (!named) {
		(void)failed(
			error,
			"the target has loaded no %s: give a path, or a name from /proc/PID/maps",
			event->file);
		return true;
	}

	g_autofree char *near = near_names(function_of(event), names);

	return failed(error, "%s has no function %s: %s%s", named->path, function_of(event),
		      near ? "the nearest are " : "if it is stripped, install its debug symbols",
		      near ?: "");
}

static void warn_of_untimed(struct kernel *kernel, G_GNUC_UNUSED struct sample_store *store,
			    struct feedback *feedback)
{
	if (!feedback)
		return;

	struct call_totals totals = *kernel_variable(kernel, struct call_totals, "call_totals");
	u64 ended = totals.returned + totals.jumped_away;

	if (totals.jumped_away)
		feedback_note(
			feedback,
			"warning: %llu of %llu calls are timed only up to a tail call into another file or through a pointer: time the function that they jump to as well",
			totals.jumped_away, totals.begun);
	if (totals.begun > ended)
		feedback_note(
			feedback,
			"%llu of %llu calls have no time: an exception or a longjmp left them, or they had not returned by the end; --value calls shows them too",
			totals.begun - ended, totals.begun);
}

static const struct probe_plan plan = { find, explain };

const struct event_type uprobe_event = {
	.name = "uprobe:",
	.usage = "uprobe:FILE:SYMBOL[" TIMED "]",
	.values = { { "hits", "count" } },
	.interval = 1,
	.has_arguments = true,
	.forgets = FORGETS_STACKS,
	.when_empty =
		"the probe never fired: the function was not called, or was inlined where it was",
	.trigger = &probe_trigger,
	.program = "on_uprobe",
	.plan = &plan,
	.parse = parse,
	.name_leaf = name_argument,
};

static const struct event_type timed_event = {
	.name = "uprobe:",
	.values = { { "time", "microseconds" }, { "calls", "count" }, { "returns", "count" } },
	.interval = 1,
	.has_arguments = true,
	.when_empty =
		"no call began and returned: the function was not called, or was inlined where it was",
	.trigger = &probe_trigger,
	.program = "on_timed_call",
	.plan = &plan,
	.collect = warn_of_untimed,
	.name_leaf = name_argument,
};
