/* wholestack agent: records without end, and hands a profile of each period to its destinations. */
#include <malloc.h>

#include "agent/metrics.h"
#include "agent/series.h"
#include "cli/command.h"
#include "cli/destinations.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/session.h"
#include "cli/stats.h"

static const char description[] =
	"A token is a bearer token or USER:PASSWORD. Without a file, it is taken from\n"
	"WHOLESTACK_PYROSCOPE_TOKEN or WHOLESTACK_OTLP_TOKEN. Headers may be in\n"
	"WHOLESTACK_PYROSCOPE_HEADERS and WHOLESTACK_OTLP_HEADERS, as NAME=VALUE,NAME=VALUE.\n\n"
	"Examples:\n"
	"  sudo wholestack agent --dir /var/lib/wholestack --max-age 7d\n"
	"  sudo wholestack agent --pyroscope http://localhost:4040 --label env=prod -e cpu -e offcpu\n"
	"  sudo wholestack agent --otlp http://localhost:4318 -p 4312\n";

#define SHORTEST_PERIOD (100 * G_TIME_SPAN_MILLISECOND)

enum {
	/* Each page that is given back costs a fault in the next period. */
	PERIODS_BETWEEN_TRIMS = 6
};

/* As they were given. */
struct agent_options {
	char *period, *pod_logs, *metrics;
	char **labels;
	gboolean lines, requests;
};

struct agent {
	struct session session;
	struct agent_options options;
	gint64 period;
	GString *labels;
	struct destinations destinations;
	/* NULL without --metrics. */
	struct metrics *metrics;

	GHashTable *said;
	/* These two are by event. */
	int64_t elapsed_ns[MAX_EVENTS];
	uint64_t dropped_when_said[MAX_EVENTS];
};

static void agent_clear(struct agent *agent)
{
	g_clear_pointer(&agent->metrics, metrics_free);
	destinations_clear(&agent->destinations);
	session_clear(&agent->session);
	g_free(agent->options.period);
	g_free(agent->options.pod_logs);
	g_free(agent->options.metrics);
	g_strfreev(agent->options.labels);
	g_string_free(agent->labels, TRUE);
	g_hash_table_unref(agent->said);
}

typedef struct agent Agent;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Agent, agent_clear)

static void add_agent_options(GOptionContext *context, struct agent_options *options)
{
	const GOptionEntry entries[] = {
		{ "period", 0, 0, G_OPTION_ARG_STRING, &options->period,
		  "Close a profile every TIME (default 10s)", "TIME" },
		{ "label", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->labels,
		  "Add a label to every sample; may be repeated", "KEY=VALUE" },
		{ "lines", 0, 0, G_OPTION_ARG_NONE, &options->lines,
		  "Read DWARF for the lines of native frames too", NULL },
		{ "requests", 0, 0, G_OPTION_ARG_NONE, &options->requests,
		  "Follow HTTP and FastCGI requests, and label samples with their endpoint", NULL },
		{ "pod-logs", 0, 0, G_OPTION_ARG_FILENAME, &options->pod_logs,
		  "Find the names of Kubernetes pods in DIR (default /var/log/pods)", "DIR" },
		{ "metrics", 0, 0, G_OPTION_ARG_STRING, &options->metrics,
		  "Serve the agent's own counters to Prometheus, at /metrics", "HOST:PORT" },
		G_OPTION_ENTRY_NULL,
	};

	add_options(context, entries);
}

static bool parse(struct agent *agent, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[-- COMMAND...]");
	const struct agent_options *options = &agent->options;

	g_option_context_set_summary(context, "Record without end, to files or a server.");
	g_option_context_set_description(context, description);
	add_agent_options(context, &agent->options);
	add_destination_options(context, &agent->destinations);
	if (!session_parse(&agent->session, context, argc, argv, error) ||
	    !parse_duration("--period", options->period ?: "10s", &agent->period, error) ||
	    !series_parse_labels(options->labels, agent->labels, error))
		return false;
	for (guint i = 0; i < agent->session.request.event_count; i++)
		agent->session.request.events[i].requests =
			(struct following){ options->requests || agent->session.request.function,
					    MAX_ENDPOINT_LABELS, agent->session.request.function };
	if (agent->period < SHORTEST_PERIOD)
		return misused(error, "--period must be 100ms or more");
	if (options->pod_logs && !g_file_test(options->pod_logs, G_FILE_TEST_IS_DIR))
		return failed(error, "--pod-logs takes a folder, and %s is none",
			      options->pod_logs);
	return (!options->metrics || (agent->metrics = metrics_open(options->metrics, error))) &&
	       destinations_open(&agent->destinations, &agent->session.request, agent->labels->str,
				 error);
}

/* The summary comes only at the end, which may be months away. */
static void say_what_is_new(struct agent *agent, guint event)
{
	const struct recording *recording = agent->session.recordings[event];
	g_auto(GStrv) warnings = recording_warnings(recording);
	struct recording_stats stats = recording_stats(recording);

	print_notes(recording);
	for (char **warning = warnings; *warning; warning++)
		if (g_hash_table_add(agent->said, g_strdup(*warning)))
			say("warning: %s", *warning);
	if (samples_dropped(&stats) > 2 * agent->dropped_when_said[event]) {
		agent->dropped_when_said[event] = samples_dropped(&stats);
		say("warning: %llu samples dropped so far: lower -F, or raise -i",
		    samples_dropped(&stats));
	}
	if (agent->metrics) {
		stats.cost = kernel_measure_cost(recording_parts(recording).kernel);
		metrics_update(agent->metrics, agent->session.request.events[event].name, &stats);
	}
}

static struct profile *close_period(struct agent *agent, guint event)
{
	g_autoptr(Profile) taken =
		recording_take_profile(agent->session.recordings[event], agent->options.lines);
	struct profile *labelled = series_label(taken, agent->labels->str, agent->options.pod_logs);

	warn_of_values_left_out(taken);
	agent->elapsed_ns[event] += taken->duration_ns;
	destinations_add(&agent->destinations, event, labelled);
	say_what_is_new(agent, event);
	return labelled;
}

static void close_last_period(struct agent *agent, guint event)
{
	g_autoptr(Profile) last = close_period(agent, event);
	struct recording_stats stats = recording_stats(agent->session.recordings[event]);

	last->duration_ns = agent->elapsed_ns[event];
	if (agent->session.request.event_count > 1)
		say("for -e %s:", last->event);
	print_stats(&stats, last);
}

static void run(struct agent *agent)
{
	guint events = agent->session.request.event_count;
	gint64 end = g_get_monotonic_time() + agent->period;

	for (guint periods = 1; session_run(&agent->session, end, -1); periods++) {
		for (guint i = 0; i < events; i++)
			profile_free(close_period(agent, i));
		/* Or the busiest period so far would set the agent's size for good. */
		if (periods % PERIODS_BETWEEN_TRIMS == 0)
			malloc_trim(0);
		/* After a suspension, the periods that were missed are not made up for. */
		while (end <= g_get_monotonic_time())
			end += agent->period;
	}
	for (guint i = 0; i < events; i++)
		close_last_period(agent, i);
}

/* A counter that begins at 0 shows its first rise too. */
static void start_metrics(struct agent *agent)
{
	const struct request *request = &agent->session.request;

	for (guint i = 0; i < request->event_count; i++)
		metrics_update(agent->metrics, request->events[i].name,
			       &(struct recording_stats){ 0 });
	say("metrics are at %s", metrics_start(agent->metrics, agent->destinations.spools));
}

int agent_command(int argc, char **argv, GError **error)
{
	g_auto(Agent) agent = {
		.session.request.takes_many_events = true,
		.labels = g_string_new(NULL),
		.said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};

	if (!parse(&agent, argc, argv, error) || !session_fork(&agent.session, false, error) ||
	    !session_start(&agent.session, error))
		return ERROR_FAILED;
	/* Only now, since the command must be forked before any thread starts. */
	destinations_start(&agent.destinations);
	if (agent.metrics)
		start_metrics(&agent);
	run(&agent);

	bool flushed = destinations_flush(&agent.destinations);

	for (struct recording **recording = agent.session.recordings; *recording; recording++)
		if (!recording_conclude(*recording, error))
			return ERROR_FAILED;
	return session_finish(&agent.session) ?: flushed ? 0 : ERROR_FAILED;
}
