#include "cli/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/options.h"
#include "cli/view_options.h"
#include "runtime/probes.h"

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

/* A command must not inherit it, or its reader would wait for that command's end. */
static bool take_ready_fd(struct session *session, const char *text, GError **error)
{
	guint64 fd;

	session->ready_fd = -1;
	if (!text)
		return true;
	if (!g_ascii_string_to_unsigned(text, 10, STDERR_FILENO + 1, G_MAXINT, &fd, NULL) ||
	    fcntl((int)fd, F_SETFD, FD_CLOEXEC) ||
	    (fcntl((int)fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return misused(
			error,
			"--ready-fd takes a descriptor above 2 that is open for writing, as in --ready-fd 3 3>FILE, not '%s'",
			text);
	session->ready_fd = (int)fd;
	return true;
}

bool session_parse(struct session *session, GOptionContext *context, int argc, char **argv,
		   GError **error)
{
	g_autofree char *duration = NULL;
	g_autofree char *ready_fd = NULL;
	g_autofree char *function = NULL;
	const GOptionEntry entries[] = {
		{ "duration", 'd', 0, G_OPTION_ARG_STRING, &duration,
		  "Stop after TIME: 30, 30s, 500ms, 5m", "TIME" },
		{ "request-function", 0, 0, G_OPTION_ARG_STRING, &function,
		  "Take each outermost call of a matching function for a request", "RE" },
		{ "ready-fd", 0, 0, G_OPTION_ARG_STRING, &ready_fd,
		  "Write a line to descriptor N, and close it, once stacks are being taken", "N" },
		G_OPTION_ENTRY_NULL,
	};

	add_target_options(context, &session->request);
	add_event_options(context, &session->request);
	add_options(context, entries);
	session->command = split_command(&argc, argv);
	if (!parse_options(context, &argc, &argv, error))
		return false;
	if (argc > 1)
		return misused(error, "'%s' is not an option: put -- before a command to run",
			       argv[1]);
	if (session->command && !*session->command)
		return misused(error, "nothing follows --: give a command to run");
	return take_ready_fd(session, ready_fd, error) &&
	       (!function ||
		parse_pattern("--request-function", function, &session->request.function, error)) &&
	       request_finish(&session->request, session->command, error) &&
	       (!duration || parse_duration("-d", duration, &session->duration, error));
}

bool session_fork(struct session *session, bool stdout_is_data, GError **error)
{
	struct target *target = &session->request.target;

	if (!session->command)
		return true;
	target->expected_files = launch_expected_files(session->command);
	for (guint i = 0; i < session->request.event_count; i++) {
		g_autofree char *change = runtimes_enable_event(session->request.events[i].name,
								target->expected_files);

		if (change)
			say("%s", change);
	}
	session->launch = launch_new(session->command, stdout_is_data, error);
	if (session->launch)
		g_array_append_val(target->pids, session->launch->pid);
	return session->launch;
}

static int catch_signals(void)
{
	struct sigaction hang_up;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* A lost connection should not lose the recording. Under nohup it goes on. */
	if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* A reader that has gone away is no reason to lose the recording. */
static void say_ready(int fd)
{
	static const char line[] = "recording\n";

	(void)!write(fd, line, strlen(line));
	close(fd);
}

static void for_each_recording(const struct session *session, void (*call)(struct recording *))
{
	for (struct recording *const *recording = session->recordings; *recording; recording++)
		call(*recording);
}

static void free_recordings(struct session *session)
{
	for_each_recording(session, recording_free);
	memset(session->recordings, 0, sizeof(session->recordings));
}

bool session_start(struct session *session, GError **error)
{
	const struct request *request = &session->request;

	session->signals = catch_signals();
	for (guint i = 0; i < request->event_count; i++) {
		session->recordings[i] =
			recording_new(&request->target, &request->events[i], error);
		if (!session->recordings[i])
			return false;
	}
	for_each_recording(session, recording_start);
	if (session->launch && !launch_release(session->launch, error))
		return false;
	if (session->ready_fd >= 0)
		say_ready(session->ready_fd);
	session->end = session->duration ? g_get_monotonic_time() + session->duration : G_MAXINT64;
	return true;
}

enum {
	SIGNALS,
	COMMAND,
	INPUT,
	RECORDS,
	WATCHED = RECORDS + MAX_EVENTS
};

static void watch(const struct session *session, int input, struct pollfd fds[WATCHED])
{
	fds[SIGNALS] = (struct pollfd){ session->signals, POLLIN };
	fds[COMMAND] = (struct pollfd){ session->launch ? session->launch->exit_fd : -1, POLLIN };
	fds[INPUT] = (struct pollfd){ input, POLLIN };
	for (int i = 0; i < MAX_EVENTS; i++)
		fds[RECORDS + i] = (struct pollfd){
			session->recordings[i] ? recording_fd(session->recordings[i]) : -1, POLLIN
		};
}

bool session_run(struct session *session, gint64 until, int input)
{
	struct pollfd fds[WATCHED];
	bool paused = false;

	watch(session, input, fds);
	while (g_get_monotonic_time() < session->end && !fds[SIGNALS].revents &&
	       !fds[COMMAND].revents && !recording_target_exited(session->recording)) {
		if (paused)
			return true;

		gint64 left = MIN(until, session->end) - g_get_monotonic_time();
		int timeout = (int)CLAMP(left / 1000 + 1, 0, G_MAXINT);

		/* A signal, such as that of a resized terminal, may have something for the caller.
		 */
		paused = (poll(fds, WATCHED, timeout) < 0 && errno == EINTR && input >= 0) ||
			 fds[INPUT].revents || g_get_monotonic_time() >= until;
		for_each_recording(session, recording_poll);
	}
	for_each_recording(session, recording_stop);
	return false;
}

/* A terminal sends its signals to the command too. Those sent to the profiler are passed on. */
static void take_signal(const struct session *session)
{
	struct signalfd_siginfo signal;

	if (read(session->signals, &signal, sizeof(signal)) == sizeof(signal) &&
	    signal.ssi_code != SI_KERNEL)
		kill(session->launch->pid, (int)signal.ssi_signo);
}

int session_finish(struct session *session)
{
	struct pollfd fds[WATCHED];

	free_recordings(session);
	if (!session->launch)
		return 0;
	watch(session, -1, fds);
	while (poll(fds, WATCHED, -1) < 0 || !fds[COMMAND].revents)
		if (fds[SIGNALS].revents)
			take_signal(session);
	return launch_wait(session->launch);
}

void session_clear(struct session *session)
{
	free_recordings(session);
	g_clear_pointer(&session->launch, launch_free);
	request_clear(&session->request);
}
