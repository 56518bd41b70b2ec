/* What every event that counts hits shares: its threads' state, and warnings about its cost. */
#pragma once

#include "trigger/event.h"

struct bpf_program;

/* For configure: switches on the event's program, and the maps that bpf/probe/hit.h needs. */
void hit_cost_configure(const struct event *event, struct wholestack_bpf *bpf,
			struct bpf_program *program);
/* Warns, once, if the hits slow the target by more than a tenth. */
void hit_cost_poll(struct capture *capture);
/* The same, and warns of what there was no room for. */
void hit_cost_stop(struct capture *capture);

/* Adds a line to the capture's notes. */
void capture_note(struct capture *capture, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The leaf of --arg. */
name_leaf_function name_argument;
