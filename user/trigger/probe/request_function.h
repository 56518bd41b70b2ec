/* The probes of --request-function, which go in beside those of any event. */
#pragma once

#include "trigger/probe/plan.h"

#define REQUEST_FUNCTION_PROGRAM "on_request_call"

/* Adds the points of the native functions whose whole name matches. It warns of any that it cannot
 * follow. */
void find_request_functions(const struct probe_search *search, const struct code_file *file,
			    struct elf_file *elf, GArray *points);
