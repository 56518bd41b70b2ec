#include "cli/request_options.h"

#include "cli/command.h"
#include "cli/options.h"
#include "event/list.h"

enum {
	DEFAULT_FREQUENCY = 99,
	/* The kernel's usual limit. Up to ten times as much is lowered to it; more is taken for a
	 * slip. */
	MAX_FREQUENCY = 100000,
	MAX_ARGUMENT = 64,
	MAX_PID = 1 << 22,
};

void add_target_options(GOptionContext *context, struct request *request)
{
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &request->pid_lists,
		  "These processes and their descendants", "PID[,PID]" },
		{ "cgroup", 0, 0, G_OPTION_ARG_FILENAME, &request->target.cgroup,
		  "A cgroup v2 subtree: a container or a systemd unit", "PATH" },
		G_OPTION_ENTRY_NULL,
	};

	add_options(context, entries);
}

void add_event_options(GOptionContext *context, struct request *request)
{
	bool many = request->takes_many_events;
	g_autofree char *events =
		g_strdup_printf("When to take a stack (default cpu)%s: %s",
				many ? "; may be repeated" : "", event_type_list());
	const GOptionEntry entries[] = {
		{ "event", 'e', 0, many ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_FILENAME,
		  many ? (void *)&request->event_names : (void *)&request->event.name,
		  g_intern_string(events), "EVENT" },
		{ "frequency", 'F', 0, G_OPTION_ARG_STRING, &request->frequency,
		  "Samples a second on each CPU (default 99)", "HZ" },
		{ "interval", 'i', 0, G_OPTION_ARG_STRING, &request->interval,
		  "Take about one probe hit in N, and scale the counts back up", "N" },
		{ "arg", 0, 0, G_OPTION_ARG_STRING, &request->argument,
		  "Show a probe's Nth argument as the leaf: a number, or :hex, or :str for a string",
		  "N[:str]" },
		{ "live", 0, 0, G_OPTION_ARG_NONE, &request->event.keeps_live,
		  "With -e alloc or malloc, show what has not been freed at the end" },
		G_OPTION_ENTRY_NULL,
	};

	add_options(context, entries);
}

static bool parse_number(const char *option, const char *text, u32 max, u32 *number, GError **error)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(text, 10, 1, max, &value, NULL))
		return misused(error, "%s takes a number from 1 to %u, not '%s'", option, max,
			       text);
	*number = value;
	return true;
}

/* Spaces separate too, so that "$(pidof ruby)" works. */
static bool parse_pids(char **lists, GArray *pids, GError **error)
{
	g_autofree char *joined = g_strjoinv(",", lists);
	g_auto(GStrv) words = g_strsplit_set(joined, ", \n", 0);

	for (char **word = words; *word; word++) {
		u32 pid;

		if (!**word)
			continue;
		if (!parse_number("-p", *word, MAX_PID, &pid, error))
			return false;
		g_array_append_val(pids, pid);
	}
	return pids->len || misused(error, "-p was given no pid: is the process running?");
}

static bool finish_target(struct request *request, bool has_command, GError **error)
{
	struct target *target = &request->target;

	if (!!request->pid_lists + !!target->cgroup + has_command > 1)
		return misused(
			error,
			"there is more than one target: give only one of -p, --cgroup and -- COMMAND");
	target->kind = target->cgroup ? TARGET_CGROUP : TARGET_EVERYTHING;
	if (request->pid_lists || has_command) {
		target->kind = TARGET_PROCESSES;
		target->pids = g_array_new(FALSE, FALSE, sizeof(u32));
		target->awaits_exec = has_command;
	}
	return !request->pid_lists || parse_pids(request->pid_lists, target->pids, error);
}

static bool parse_argument(const char *text, struct event *event, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", 2);
	const char *style = parts[0] ? parts[1] : NULL;

	event->argument_style = !style                      ? SHOW_NUMBER
				: g_str_equal(style, "hex") ? SHOW_HEX
				: g_str_equal(style, "str") ? SHOW_TEXT
							    : SHOW_NOTHING;
	if (!event->argument_style)
		return misused(error, "--arg takes N, N:hex or N:str, not '%s'", text);
	return parse_number("--arg", parts[0] ?: "", MAX_ARGUMENT, &event->argument, error);
}

static bool parse_frequency(const char *text, struct event *event, GError **error)
{
	if (!parse_number("-F", text, 10 * MAX_FREQUENCY - 1, &event->frequency, error))
		return false;
	if (event->frequency > MAX_FREQUENCY)
		say("warning: -F %u is past what the kernel allows: sampling at %d Hz",
		    event->frequency, MAX_FREQUENCY);
	event->frequency = MIN(event->frequency, MAX_FREQUENCY);
	return true;
}

/* Each begins as a copy of the first, which holds the options that need no parsing. */
static bool find_events(struct request *request, GError **error)
{
	g_autofree char *only = g_steal_pointer(&request->event.name);
	char *alone[] = { only ?: "cpu", NULL };

	for (char **name = request->event_names ?: alone; *name; name++) {
		const struct event_type *type = event_type_find(*name);

		if (g_strv_contains((const char *const *)name + 1, *name))
			continue;
		if (!type)
			return misused(error, "unknown event '%s': use one of %s", *name,
				       event_type_list());
		if (request->event_count == MAX_EVENTS)
			return misused(error, "-e may be given up to %d times", MAX_EVENTS);

		struct event *event = &request->events[request->event_count++];

		*event = request->event;
		event->name = g_strdup(*name);
		event->type = type;
	}
	return true;
}

/* An option goes to the events that take it, and there must be one. */
static bool check_event_options(const struct request *request, GError **error)
{
	const char *name = request->event.name;
	struct event_type any = { 0 };

	for (guint i = 0; i < request->event_count; i++) {
		const struct event_type *type = request->events[i].type;

		any.interval |= type->interval;
		any.has_frequency |= type->has_frequency;
		any.has_live |= type->has_live;
		any.has_arguments |= type->has_arguments;
	}
	if (!any.interval && request->interval)
		return misused(error, "-i is for probes, and %s takes no -i%s", name,
			       any.has_frequency ? ": set its rate with -F" : "");
	if (!any.has_frequency && request->frequency)
		return misused(error, "-F is for events with a timer, and %s has none%s", name,
			       any.interval ? ": thin it out with -i" : "");
	if (!any.has_live && request->event.keeps_live)
		return misused(error, "--live is for -e malloc and alloc, and not for %s", name);
	return any.has_arguments || !request->argument ||
	       misused(error, "--arg is for usdt:, uprobe: and tracepoint:, and not for %s", name);
}

static bool finish_event(const struct request *request, struct event *event, GError **error)
{
	const struct event_type *type = event->type;

	event->frequency = DEFAULT_FREQUENCY;
	event->interval = MAX(type->interval, 1);
	event->has_interval = request->interval && type->interval;
	event->keeps_live &= type->has_live;
	if (request->argument && type->has_arguments &&
	    !parse_argument(request->argument, event, error))
		return false;
	if (type->parse && !type->parse(event, error))
		return false;
	return (!request->frequency || !type->has_frequency ||
		parse_frequency(request->frequency, event, error)) &&
	       (!event->has_interval ||
		parse_number("-i", request->interval, G_MAXINT32, &event->interval, error));
}

bool request_finish(struct request *request, bool has_command, GError **error)
{
	bool done = finish_target(request, has_command, error) && find_events(request, error) &&
		    check_event_options(request, error);

	for (guint i = 0; done && i < request->event_count; i++)
		done = finish_event(request, &request->events[i], error);
	return done;
}

bool request_timeline(struct request *request, GError **error)
{
	struct event *event = &request->event;

	if (!event->type->with_timeline)
		return misused(error,
			       "%s cannot keep a timeline: use -e wall, cpu, offcpu, gvl or lock",
			       event->name);
	event->type = event->type->with_timeline;
	event->timeline = true;
	return true;
}

void request_following(struct request *request, struct view_options *view, bool anyway)
{
	view->requests |= request->function != NULL;
	request->event.requests =
		(struct following){ anyway || view->requests || view_picks_requests(view),
				    .function = request->function };
	if (request->function && request->event.type->with_timeline)
		request_timeline(request, NULL);
}

void request_clear(struct request *request)
{
	g_strfreev(request->pid_lists);
	g_free(request->frequency);
	g_free(request->interval);
	g_free(request->argument);
	g_clear_pointer(&request->function, g_regex_unref);
	g_clear_pointer(&request->target.pids, g_array_unref);
	g_strfreev(request->target.expected_files);
	g_free(request->target.cgroup);
	g_strfreev(request->event_names);
	for (guint i = 0; i < MAX_EVENTS; i++) {
		g_free(request->events[i].name);
		g_free(request->events[i].file);
		g_free(request->events[i].details);
	}
}

bool parse_duration(const char *option, const char *text, gint64 *duration, GError **error)
{
	static const struct {
		const char *suffix;
		gint64 microseconds;
	} units[] = {
		{ "", G_TIME_SPAN_SECOND },  { "ms", G_TIME_SPAN_MILLISECOND },
		{ "s", G_TIME_SPAN_SECOND }, { "m", G_TIME_SPAN_MINUTE },
		{ "h", G_TIME_SPAN_HOUR },   { "d", G_TIME_SPAN_DAY },
	};
	char *suffix;
	double number = g_ascii_strtod(text, &suffix);

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		double microseconds = number * (double)units[i].microseconds;

		if (g_str_equal(suffix, units[i].suffix) && microseconds >= 1 &&
		    microseconds < 1e17) {
			*duration = (gint64)microseconds;
			return true;
		}
	}
	return misused(error, "%s takes a time such as 30, 30s, 500ms or 5m, not '%s'", option,
		       text);
}
