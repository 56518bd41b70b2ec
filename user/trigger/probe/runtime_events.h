/* The plan of an event whose probes are in runtimes, each of which finds its own by the event's
 * name. */
#pragma once

#include "runtime/probes.h"
#include "trigger/probe/plan.h"

bool find_in_runtimes(const struct probe_search *search, struct code_file *file,
		      struct elf_file *elf, GArray *points, GError **error);
bool explain_in_runtimes(const struct probe_search *search, const GPtrArray *files, GError **error);
