/* Plays a replay through today's code, and holds each stack against the runtime's own backtrace. */
#pragma once

#include "base/failure.h"

/* The error says what differed, and how to record the build again. */
bool replay_judge(const char *build, GVariant *replay, GError **error);
/* The same for the build's file, which must be there. */
bool replay_judge_file(const char *build, GError **error);
