/* Runs commands for tests. Everything returned lives until the test ends. */
#pragma once

#include <stdio.h>

#include "support/suite.h"

struct run {
	/* As a shell gives it: 128 plus the signal for a command that was killed. */
	int status;
	const char *out;
	const char *err;
};

/* Runs a shell command to its end. */
struct run run(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same, and the test fails unless the status is 0. */
struct run run_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A command in the background. It is killed, at the latest, when the test ends. */
struct child {
	int pid;
	FILE *in;
	FILE *out;
};

/* The shell execs the command, so the pid is the command's own. */
struct child child_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same with a pipe as descriptor 3. Waits until that is closed, and gives what came through. */
struct child child_start_piped(const char *command, const char **said);
/* Waits for the next line of its output. The test fails if there is none. */
const char *child_read_line(struct child *child);
/* Sends it an empty line, and waits for a line in answer. */
void child_step(struct child *child);
/* Sends the signal unless it is 0, closes its input, waits, and returns its status. */
int child_finish(struct child *child, int signal);

const char *read_file(const char *path);
void write_file(const char *path, const char *text);

/* The test fails, with the complaint, unless each of the lines is one of the others. */
void assert_lines_within(const char *lines, const char *others, const char *complaint);
