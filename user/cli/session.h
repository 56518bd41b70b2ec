/* A recording as a command runs it: with the COMMAND to launch, and the signals that end it. */
#pragma once

#include "cli/request_options.h"
#include "record/launch.h"
#include "record/recording.h"

/* Starts zeroed. */
struct session {
	struct request request;
	gint64 duration; /* microseconds; 0 for no limit */
	char **command;

	struct launch *launch;
	/* One for each of the request's events, and then NULL. */
	union {
		struct recording *recording;
		struct recording *recordings[MAX_EVENTS + 1];
	};
	int signals;
	/* -1, or where a line is written once stacks are being taken. */
	int ready_fd;
	/* On the monotonic clock. */
	gint64 end;
};

/* Adds the TARGET, EVENT and -d options to the context, and parses everything. */
bool session_parse(struct session *session, GOptionContext *context, int argc, char **argv,
		   GError **error);
/* Forks the command, if there is one, so call it before any thread starts. */
bool session_fork(struct session *session, bool stdout_is_data, GError **error);
/* From here on SIGINT and SIGTERM end the recording, and not the program. */
bool session_start(struct session *session, GError **error);
/*
 * Records until that time on the monotonic clock, or until input (-1 for none) is readable.
 * False once the recording is over, and then it has been stopped.
 */
bool session_run(struct session *session, gint64 until, int input);
/* Detaches, and waits for the command, which may outlast the recording. The exit status. */
int session_finish(struct session *session);
void session_clear(struct session *session);

typedef struct session Session;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)
