/* What alloc, gc and calls share: their probes are in runtimes, and each runtime finds its own. */
#pragma once

#include "runtime/probes.h"
#include "trigger/probe/probe_attach.h"

/* For attach. */
bool attach_runtime_event(struct capture *capture, const struct bpf_program *program,
			  GError **error);
