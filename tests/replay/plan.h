/*
 * How a runtime is recorded and judged: tests/replay/runtimes/RUNTIME.txt. A line is a keyword, a
 * regular expression that picks runs by their VERSION/RUN@PROCESSOR, and a value up to the end of
 * the line.
 *
 *   run    A name, and a shell command that starts $INTERPRETER among the runtime's test programs.
 *          The program is stopped at each line that it writes with a " (" in it: its own backtrace,
 *          as NAME (FILE:LINE);... from the root, unbuffered.
 *   omit   A pattern for what our language frames have and that backtrace has not.
 *   names  A pattern that some stop's language frames match, without their lines.
 *   order  A pattern that some stop's frames match, native ones included.
 *          G_MESSAGES_DEBUG=all prints every stop in that form.
 *
 * One line is different: `debian VERSION INTERPRETER` adds the build that builds.txt leaves out.
 */
#pragma once

#include "base/failure.h"

/* The RUNTIME-VERSION of each build that must have a replay. */
GStrv plan_builds(void);
/* The values of the keyword's lines that hold for this run. */
GStrv plan_values(const char *build, const char *run, const char *keyword);
/* The values of the run lines that hold for the build, each as its name and its command. */
GPtrArray *plan_runs(const char *build);
