/* -e uprobe:FILE:SYMBOL, and uprobe:FILE:SYMBOL..return */
#include "event/uprobe.h"
#include "elf/calls/sites.h"
#include "elf/symbols.h"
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

/* Without its version; and as a stack would show it, if the user wrote such a name. */
static char *spell(const struct event *event, const struct elf_symbol *symbol)
{
	g_autofree char *bare = g_strndup(symbol->name, strcspn(symbol->name, "@"));

	return g_str_has_prefix(function_of(event), "_Z") ||
			       g_str_has_prefix(function_of(event), "_R")
		       ? g_steal_pointer(&bare)
		       : demangle(bare);
}

static bool add_function(const struct event *event, struct elf_file *code, const GArray *symbols,
			 const struct elf_symbol *symbol, GArray *points, GError **error)
{
	struct probe_argument argument = function_argument(event->argument);

	if (event->type != &timed_event) {
		add_point(points, symbol->address,
			  (struct probe_site){ PROBE_HIT, .arguments = { argument } });
		return true;
	}
	if (add_call_sites(code, symbols, symbol, argument, points, error))
		return true;
	g_prefix_error(error, "%s in %s can be counted, without " TIMED ", but not timed: ",
		       function_of(event), event->file);
	return false;
}

/* Adds the points of the functions with that name, or else the names of all functions. */
static bool search_symbols(const struct event *event, struct elf_file *code, struct elf_file *elf,
			   GArray *points, GPtrArray *names, GError **error)
{
	const GArray *symbols = code && elf ? elf_file_symbols(elf) : NULL;

	for (guint i = 0; symbols && i < symbols->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);

		if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC)
			continue;

		g_autofree char *name = spell(event, symbol);

		if (names)
			g_ptr_array_add(names, g_steal_pointer(&name));
		else if (!g_str_equal(name, function_of(event)) || strstr(symbol->name, ".cold"))
			continue;
		else if (symbol->type == STT_GNU_IFUNC)
			return failed(error,
				      "%s in %s only chooses an implementation at load time: probe "
				      "the one that a CPU profile shows",
				      name, event->file);
		else if (!add_function(event, code, symbols, symbol, points, error))
			return false;
	}
	return true;
}

static bool search_both(const struct event *event, const struct code_file *file, GArray *points,
			GPtrArray *names, GError **error)
{
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);
	g_autoptr(ElfFile) debug = file->debug_fd < 0 ? NULL : elf_file_open(file->debug_fd, NULL);

	return search_symbols(event, elf, elf, points, names, error) &&
	       search_symbols(event, elf, debug, points, names, error);
}

static bool find(const struct probe_search *search, struct code_file *file,
		 G_GNUC_UNUSED struct elf_file *elf, GArray *points, GError **error)
{
	return !is_event_file(search, file) ||
	       search_both(search->event, file, points, NULL, error);
}

static bool explain(const struct probe_search *search, const GPtrArray *files, GError **error)
{
	const struct event *event = search->event;
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	const struct code_file *named = NULL;

	for (guint i = 0; i < files->len; i++)
		if (is_event_file(search, files->pdata[i]))
			search_both(event, named = files->pdata[i], NULL, names, NULL);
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
