/* Timer interrupts for the events that sample. */
#pragma once

#include <bpf/libbpf.h>

#include "capture/event_type.h"

/* Runs the program at the event's frequency on every online CPU that is not idle. */
bool attach_clocks(struct capture *capture, const struct bpf_program *program, GError **error);
