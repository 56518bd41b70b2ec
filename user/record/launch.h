/* The COMMAND of `record -- COMMAND`: forked early, and held until the recording has begun. */
#pragma once

#include "base/failure.h"

struct launch {
	int pid;
	/* Readable once it has exited. */
	int exit_fd;
	/* The launch's own. */
	int channel;
	const char *name;
	bool released;
};

/* Forks, so call it before any thread starts. Under sudo it will run as the invoking user. */
struct launch *launch_new(char **argv, bool stdout_to_stderr, GError **error);
/* Lets it exec. */
bool launch_release(struct launch *launch, GError **error);
/* Waits for it. Its exit status as a shell gives it. */
int launch_wait(struct launch *launch);
/* One that was never released exits without running anything. */
void launch_free(struct launch *launch);

/* The program, or its #! interpreter, and its libraries; also behind env, taskset and the like. */
char **launch_expected_files(char **argv);

typedef struct launch Launch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_free)
