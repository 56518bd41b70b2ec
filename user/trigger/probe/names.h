/* Matching what the user wrote against the names of files and probes. */
#pragma once

#include "trigger/probe/plan.h"

/* The event names no file, or this one: by a path, its name, or its name up to a . or a -. */
bool is_event_file(const struct probe_search *search, const struct code_file *file);

/* Those few of the names that are nearest to the wanted one, as "a, b, c"; NULL if none is near. */
char *near_names(const char *wanted, const GPtrArray *names);
