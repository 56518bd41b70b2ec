/* wholestack agent: records without end, and hands a profile of each period to its destinations. */
#include <inttypes.h>
#include <malloc.h>

#include "agent/folder.h"
#include "agent/series.h"
#include "agent/server.h"
#include "agent/spool.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/session.h"
#include "cli/stats.h"

static const char description[] =
	"A token is a bearer token or USER:PASSWORD. Without a file, it is taken from\n"
	"WHOLESTACK_PYROSCOPE_TOKEN or WHOLESTACK_OTLP_TOKEN.\n\n"
	"Examples:\n"
	"  sudo wholestack agent --dir /var/lib/wholestack --max-age 7d\n"
	"  sudo wholestack agent --pyroscope http://localhost:4040 --label env=prod\n"
	"  sudo wholestack agent --otlp http://localhost:4318 -p 4312\n";

#define SHORTEST_PERIOD (100 * G_TIME_SPAN_MILLISECOND)
/* Each page that is given back costs a fault in the next period. */
#define TRIM_EVERY G_TIME_SPAN_MINUTE

enum {
	SERVERS = 2
};

static const struct protocol *const protocols[SERVERS] = { &pyroscope_protocol, &otlp_protocol };

/* As they were given. */
struct agent_options {
	char *period, *folder, *max_size, *max_age, *spool_size, *flush_time, *ca_file;
	char *urls[SERVERS], *token_files[SERVERS];
	char **labels, **headers;
	gboolean lines, requests;
};

struct agent {
	struct session session;
	struct agent_options options;
	gint64 period, flush_time;
	uint64_t spool_bytes;
	GString *labels;
	/* Until they move into their spools. */
	GQueue destinations;
	GPtrArray *spools;

	int64_t elapsed_ns;
	GHashTable *said;
	uint64_t dropped_when_said;
};

static void agent_clear(struct agent *agent)
{
	struct agent_options *options = &agent->options;
	char *texts[] = { options->period,         options->folder,        options->max_size,
			  options->max_age,        options->spool_size,    options->flush_time,
			  options->ca_file,        options->urls[0],       options->urls[1],
			  options->token_files[0], options->token_files[1] };

	for (struct destination *unused; (unused = g_queue_pop_head(&agent->destinations));)
		unused->free(unused);
	g_ptr_array_unref(agent->spools);
	session_clear(&agent->session);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_strfreev(options->labels);
	g_strfreev(options->headers);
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
		{ "dir", 0, 0, G_OPTION_ARG_FILENAME, &options->folder,
		  "Keep a file for each period in DIR", "DIR" },
		{ "max-size", 0, 0, G_OPTION_ARG_STRING, &options->max_size,
		  "Delete the oldest files past SIZE in all (default 1G)", "SIZE" },
		{ "max-age", 0, 0, G_OPTION_ARG_STRING, &options->max_age,
		  "Delete files older than TIME, such as 12h or 7d", "TIME" },
		{ "pyroscope", 0, 0, G_OPTION_ARG_STRING, &options->urls[0],
		  "Push to the Pyroscope server at URL", "URL" },
		{ "pyroscope-token-file", 0, 0, G_OPTION_ARG_FILENAME, &options->token_files[0],
		  "Read its token from FILE", "FILE" },
		{ "otlp", 0, 0, G_OPTION_ARG_STRING, &options->urls[1],
		  "Push to the OTLP/HTTP receiver at URL", "URL" },
		{ "otlp-token-file", 0, 0, G_OPTION_ARG_FILENAME, &options->token_files[1],
		  "Read its token from FILE", "FILE" },
		{ "header", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->headers,
		  "Add a header to every request; may be repeated", "NAME:VALUE" },
		{ "ca-file", 0, 0, G_OPTION_ARG_FILENAME, &options->ca_file,
		  "Trust the TLS certificates in FILE", "FILE" },
		{ "spool-size", 0, 0, G_OPTION_ARG_STRING, &options->spool_size,
		  "Hold up to SIZE for a destination that is away (default 32M)", "SIZE" },
		{ "flush-time", 0, 0, G_OPTION_ARG_STRING, &options->flush_time,
		  "At the end, keep delivering for up to TIME (default 10s)", "TIME" },
		G_OPTION_ENTRY_NULL,
	};

	add_options(context, entries);
}

/* 500K, 32M, 1.5G: in powers of 1024. */
static bool parse_size(const char *option, const char *text, uint64_t *bytes, GError **error)
{
	static const char units[] = "KMGT";
	char *suffix;
	double number = g_ascii_strtod(text, &suffix);
	const char *unit = *suffix ? strchr(units, g_ascii_toupper(*suffix)) : NULL;

	if (unit)
		number *= (double)(1ULL << 10 * (unit - units + 1));
	if (!g_regex_match_simple("^([KMGT]i?)?B?$", suffix, G_REGEX_CASELESS, 0) ||
	    !(number >= 1 && number < 1e18))
		return misused(error, "%s takes a size such as 500K, 32M or 1G, not '%s'", option,
			       text);
	*bytes = (uint64_t)number;
	return true;
}

static bool add_destination(struct agent *agent, struct destination *destination)
{
	if (destination)
		g_queue_push_tail(&agent->destinations, destination);
	return destination;
}

static bool open_folder(struct agent *agent, GError **error)
{
	const struct agent_options *options = &agent->options;
	uint64_t max_bytes = 0;
	gint64 max_age = 0;

	if (!options->folder)
		return !(options->max_size || options->max_age) ||
		       misused(error, "--max-size and --max-age are limits for --dir");
	return parse_size("--max-size", options->max_size ?: "1G", &max_bytes, error) &&
	       (!options->max_age ||
		parse_duration("--max-age", options->max_age, &max_age, error)) &&
	       add_destination(agent, folder_open(options->folder, max_bytes, max_age, error));
}

static bool open_servers(struct agent *agent, GError **error)
{
	const struct agent_options *options = &agent->options;

	for (int i = 0; i < SERVERS; i++) {
		struct server_options server = { options->urls[i], options->token_files[i],
						 options->ca_file, options->headers };

		if (server.token_file && !server.url)
			return misused(error, "--%s-token-file needs --%s URL", protocols[i]->name,
				       protocols[i]->name);
		if (server.url &&
		    !add_destination(agent, server_open(protocols[i], &server, error)))
			return false;
	}
	return true;
}

static bool parse(struct agent *agent, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[-- COMMAND...]");
	const struct agent_options *options = &agent->options;

	g_option_context_set_summary(context, "Record without end, to files or a server.");
	g_option_context_set_description(context, description);
	add_agent_options(context, &agent->options);
	if (!session_parse(&agent->session, context, argc, argv, error) ||
	    !parse_duration("--period", options->period ?: "10s", &agent->period, error) ||
	    !parse_duration("--flush-time", options->flush_time ?: "10s", &agent->flush_time,
			    error) ||
	    !parse_size("--spool-size", options->spool_size ?: "32M", &agent->spool_bytes, error) ||
	    !series_parse_labels(options->labels, agent->labels, error))
		return false;
	agent->session.request.event.requests =
		(struct following){ options->requests, MAX_ENDPOINT_LABELS };
	if (agent->period < SHORTEST_PERIOD)
		return misused(error, "--period must be 100ms or more");
	return open_servers(agent, error) && open_folder(agent, error) &&
	       (agent->destinations.length ||
		misused(error, "say where profiles go: give --dir, --pyroscope or --otlp"));
}

/* The summary comes only at the end, which may be months away. */
static void say_what_is_new(struct agent *agent)
{
	g_auto(GStrv) warnings = recording_warnings(agent->session.recording);
	struct recording_stats stats = recording_stats(agent->session.recording);

	print_notes(agent->session.recording);
	for (char **warning = warnings; *warning; warning++)
		if (g_hash_table_add(agent->said, g_strdup(*warning)))
			say("warning: %s", *warning);
	if (samples_dropped(&stats) > 2 * agent->dropped_when_said) {
		agent->dropped_when_said = samples_dropped(&stats);
		say("warning: %" PRIu64 " samples dropped so far: lower -F, or raise -i",
		    agent->dropped_when_said);
	}
}

static struct profile *close_period(struct agent *agent)
{
	g_autoptr(Profile) taken =
		recording_take_profile(agent->session.recording, agent->options.lines);
	struct profile *labelled = series_label(taken, agent->labels->str);

	warn_of_values_left_out(taken);
	agent->elapsed_ns += taken->duration_ns;
	for (guint i = 0; i < agent->spools->len; i++)
		spool_add(agent->spools->pdata[i], labelled);
	say_what_is_new(agent);
	return labelled;
}

static void run(struct agent *agent)
{
	gint64 end = g_get_monotonic_time() + agent->period;

	while (session_run(&agent->session, end, -1)) {
		profile_free(close_period(agent));
		/* Or the busiest period so far would set the agent's size for good. */
		if (end / TRIM_EVERY != (end - agent->period) / TRIM_EVERY)
			malloc_trim(0);
		/* After a suspension, the periods that were missed are not made up for. */
		while (end <= g_get_monotonic_time())
			end += agent->period;
	}

	g_autoptr(Profile) last = close_period(agent);
	struct recording_stats stats = recording_stats(agent->session.recording);

	last->duration_ns = agent->elapsed_ns;
	print_stats(&stats, last);
}

/* False if a destination was failing at the end. */
static bool flush(const struct agent *agent)
{
	gint64 deadline = g_get_monotonic_time() + agent->flush_time;
	bool flushed = true;

	for (guint i = 0; i < agent->spools->len; i++)
		spool_close(agent->spools->pdata[i], deadline);
	for (guint i = 0; i < agent->spools->len; i++) {
		struct spool_account account = spool_finish(agent->spools->pdata[i]);

		say("%s: %" PRIu64 " profiles delivered, %" PRIu64 " refused, %" PRIu64 " given up",
		    spool_name(agent->spools->pdata[i]), account.delivered, account.refused,
		    account.abandoned);
		flushed &= !account.failing;
	}
	return flushed;
}

int agent_command(int argc, char **argv, GError **error)
{
	g_auto(Agent) agent = {
		.labels = g_string_new(NULL),
		.spools = g_ptr_array_new_with_free_func((GDestroyNotify)spool_free),
		.said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};

	if (!parse(&agent, argc, argv, error) || !session_fork(&agent.session, false, error) ||
	    !session_start(&agent.session, error))
		return ERROR_FAILED;
	/* Only now, since the command must be forked before any thread starts. */
	for (struct destination *next; (next = g_queue_pop_head(&agent.destinations));)
		g_ptr_array_add(agent.spools, spool_new(next, agent.spool_bytes, say));
	run(&agent);

	bool flushed = flush(&agent);

	if (!recording_conclude(agent.session.recording, error))
		return ERROR_FAILED;
	return session_finish(&agent.session) ?: flushed ? 0 : ERROR_FAILED;
}
