/* What alloc, gc and calls share: their probes are in runtimes, and each runtime finds its own. */
#pragma once

#include "capture/probes/planter.h"
#include "runtime/probes.h"

/* For attach. */
bool attach_runtime_event(struct capture *capture, const struct bpf_program *program,
			  GError **error);
