/* wholestack record */
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/session.h"
#include "cli/stats.h"
#include "cli/view_options.h"
#include "output/output_file.h"

#define TIDY_EVERY G_TIME_SPAN_SECOND
/* While each time finds work. */
#define BUSY_TIDY_EVERY (250 * G_TIME_SPAN_MILLISECOND)

struct record {
	struct session session;
	struct view_options view;
	struct outputs outputs;
	struct output_file *stats_file;
};

static void record_clear(struct record *record)
{
	g_clear_pointer(&record->stats_file, output_file_free);
	outputs_clear(&record->outputs);
	view_options_clear(&record->view);
	session_clear(&record->session);
}

typedef struct record Record;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Record, record_clear)

static bool parse(struct record *record, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[-- COMMAND...]");
	g_autofree char *stats = NULL;
	gboolean timeline = false;
	const GOptionEntry entries[] = {
		{ "timeline", 0, 0, G_OPTION_ARG_NONE, &timeline,
		  "Also keep when each thread did what, for -f time and -f trace", NULL },
		{ "stats", 0, 0, G_OPTION_ARG_FILENAME, &stats,
		  "Write counts of samples and losses, and the profiler's cost, as JSON", "FILE" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(
		context,
		"Take stacks from every process, or from a target, until -d, Ctrl-C or its exit.");
	g_option_context_set_description(
		context, "Examples:\n"
			 "  sudo wholestack record -d 10 | flamegraph.pl > out.svg\n"
			 "  sudo wholestack record -p 4312 --threads -o puma.folded\n"
			 "  sudo wholestack record -e usdt:ruby:raise -- ruby app.rb\n");
	add_view_options(context, &record->view);
	add_output_options(context, &record->outputs);
	add_options(context, entries);
	if (!session_parse(&record->session, context, argc, argv, error) ||
	    !outputs_open(&record->outputs, error))
		return false;
	request_following(&record->session.request, &record->view,
			  outputs_need_requests(&record->outputs));
	return (!(timeline || outputs_need_timeline(&record->outputs)) ||
		request_timeline(&record->session.request, error)) &&
	       (!stats || (record->stats_file = output_file_open(stats, error)));
}

static bool needs_lines(const struct record *record)
{
	return record->view.lines || outputs_keep_lines(&record->outputs);
}

static bool write_results(struct record *record, GError **error)
{
	g_autoptr(Profile) profile =
		recording_take_last_profile(record->session.recording, needs_lines(record));
	bool written = outputs_write(&record->outputs, profile, &record->view, error);
	struct recording_stats stats = recording_stats(record->session.recording);

	print_runtime_warnings(record->session.recording);
	print_stats(&stats, profile);
	if (!record->stats_file)
		return written;
	write_stats(&stats, profile, output_file_stream(record->stats_file));

	GError *cause = NULL;

	written &= output_file_commit(record->stats_file, &cause);
	add_failure(error, cause);
	return written;
}

int record_command(int argc, char **argv, GError **error)
{
	g_auto(Record) record = { .outputs.saves_by_default = true };
	struct session *session = &record.session;

	if (!parse(&record, argc, argv, error) ||
	    !session_fork(session, outputs_use_stdout(&record.outputs) && !isatty(STDOUT_FILENO),
			  error) ||
	    !session_start(session, error))
		return ERROR_FAILED;
	if (!session->launch)
		say("recording; %s ends it%s", isatty(STDERR_FILENO) ? "Ctrl-C" : "SIGINT",
		    session->duration ? " early" : "");

	gint64 pause;

	do {
		print_notes(session->recording);
		pause = recording_tidy(session->recording, needs_lines(&record)) ? BUSY_TIDY_EVERY
										 : TIDY_EVERY;
	} while (session_run(session, g_get_monotonic_time() + pause, -1));
	if (!recording_conclude(session->recording, error))
		return ERROR_FAILED;
	return write_results(&record, error) ? session_finish(session) : ERROR_FAILED;
}
