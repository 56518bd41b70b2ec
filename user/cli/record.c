/* wholestack record */
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/launch.h"
#include "cli/output_file.h"
#include "cli/outputs.h"
#include "cli/request_options.h"
#include "cli/summary.h"
#include "cli/view_options.h"

struct record {
	struct request request;
	struct view_options view;
	struct outputs outputs;
	gint64 duration; /* microseconds; 0 for no limit */
	char **command;

	struct output_file *stats_file;
	struct launch *launch;
	struct recording *recording;
	int signals;
};

static void record_clear(struct record *record)
{
	g_clear_pointer(&record->recording, recording_free);
	g_clear_pointer(&record->launch, launch_free);
	g_clear_pointer(&record->stats_file, output_file_free);
	outputs_clear(&record->outputs);
	view_options_clear(&record->view);
	request_clear(&record->request);
}

typedef struct record Record;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Record, record_clear)

/* Cuts the arguments at --, and gives what follows it, or NULL. */
static char **split_command(int *argc, char **argv)
{
	for (int i = 1; i < *argc; i++) {
		if (g_str_equal(argv[i], "--")) {
			*argc = i;
			argv[i] = NULL;
			return argv + i + 1;
		}
	}
	return NULL;
}

static bool parse(struct record *record, int argc, char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[-- COMMAND...]");
	g_autofree char *duration = NULL;
	g_autofree char *stats = NULL;
	const GOptionEntry entries[] = {
		{ "duration", 'd', 0, G_OPTION_ARG_STRING, &duration,
		  "Stop after TIME: 30, 30s, 500ms, 5m", "TIME" },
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
	add_target_options(context, &record->request);
	add_event_options(context, &record->request);
	add_output_options(context, &record->outputs);
	g_option_context_add_main_entries(context, entries, NULL);
	record->command = split_command(&argc, argv);
	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1)
		return misused(error, "'%s' is not an option: put -- before a command to run",
			       argv[1]);
	if (record->command && !*record->command)
		return misused(error, "nothing follows --: give a command to run");
	return request_finish(&record->request, record->command, error) &&
	       (!duration || parse_duration("-d", duration, &record->duration, error)) &&
	       outputs_open(&record->outputs, error) &&
	       (!stats || (record->stats_file = output_file_open(stats, error)));
}

static bool fork_command(struct record *record, GError **error)
{
	struct target *target = &record->request.target;
	bool stdout_is_data = outputs_use_stdout(&record->outputs) && !isatty(STDOUT_FILENO);

	target->expected_files = launch_expected_files(record->command[0]);
	record->launch = launch_new(record->command, stdout_is_data, error);
	if (record->launch)
		g_array_append_val(target->pids, record->launch->pid);
	return record->launch;
}

/* From here on these signals end the recording, and the profile is still written. */
static int catch_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* A terminal sends its signals to the command too. Those sent to the profiler are passed on. */
static void take_signal(const struct record *record)
{
	struct signalfd_siginfo signal;

	if (read(record->signals, &signal, sizeof(signal)) == sizeof(signal) && record->launch &&
	    signal.ssi_code != SI_KERNEL)
		kill(record->launch->pid, (int)signal.ssi_signo);
}

enum {
	SIGNALS,
	COMMAND,
	RECORDS,
	WATCHED
};

static void watch(const struct record *record, struct pollfd fds[WATCHED])
{
	fds[SIGNALS] = (struct pollfd){ record->signals, POLLIN };
	fds[COMMAND] = (struct pollfd){ record->launch ? record->launch->exit_fd : -1, POLLIN };
	fds[RECORDS] =
		(struct pollfd){ record->recording ? recording_fd(record->recording) : -1, POLLIN };
}

static void run_to_end(const struct record *record)
{
	gint64 end = record->duration ? g_get_monotonic_time() + record->duration : G_MAXINT64;
	struct pollfd fds[WATCHED];
	gint64 left;

	if (isatty(STDERR_FILENO) && !record->launch)
		say("recording; Ctrl-C ends it%s", record->duration ? " early" : "");
	watch(record, fds);
	while ((left = end - g_get_monotonic_time()) > 0 && !fds[SIGNALS].revents &&
	       !fds[COMMAND].revents && !recording_target_exited(record->recording)) {
		poll(fds, WATCHED, (int)MIN(left / 1000 + 1, RECORDING_POLL_MS));
		recording_poll(record->recording);
	}
	recording_stop(record->recording);
}

static bool write_results(struct record *record, GError **error)
{
	bool lines = record->view.lines || outputs_keep_lines(&record->outputs);
	g_autoptr(Profile) profile = recording_take_profile(record->recording, lines);
	bool written = outputs_write(&record->outputs, profile, &record->view, error);
	struct recording_stats stats = recording_stats(record->recording);

	print_runtime_warnings(record->recording);
	print_summary(&stats, profile);
	if (!record->stats_file)
		return written;
	write_stats(&stats, profile, output_file_stream(record->stats_file));
	return output_file_commit(record->stats_file, written ? error : NULL) && written;
}

/* The command may outlast the recording. It does so with nothing attached to it. */
static int wait_for_command(struct record *record)
{
	struct pollfd fds[WATCHED];

	g_clear_pointer(&record->recording, recording_free);
	watch(record, fds);
	while (poll(fds, WATCHED, -1) < 0 || !fds[COMMAND].revents)
		if (fds[SIGNALS].revents)
			take_signal(record);
	return launch_wait(record->launch);
}

int record_command(int argc, char **argv, GError **error)
{
	g_auto(Record) record = { .outputs.saves_by_default = true };

	if (!parse(&record, argc, argv, error) || (record.command && !fork_command(&record, error)))
		return ERROR_FAILED;
	record.signals = catch_signals();
	record.recording = recording_new(&record.request.target, &record.request.event, error);
	if (!record.recording)
		return ERROR_FAILED;
	recording_start(record.recording);
	if (record.launch && !launch_release(record.launch, error))
		return ERROR_FAILED;
	run_to_end(&record);
	if (!write_results(&record, error))
		return ERROR_FAILED;
	return record.launch ? wait_for_command(&record) : 0;
}
