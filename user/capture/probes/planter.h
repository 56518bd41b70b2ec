/*
 * Finds an event's probes in every file of code that the target has or comes to have, and plants
 * them. After the start it works on a thread of its own. It is the state of the capture.
 */
#pragma once

#include "capture/probes/meter.h"
#include "native/probe_point.h"

struct bpf_program;

/* What is particular to an event. */
struct probe_plan {
	/* Adds the file's struct probe_point, if any. False if it ought to have some, and has none.
	 */
	bool (*find)(struct capture *capture, struct code_file *file, struct elf_file *elf,
		     GArray *points, GError **error);
	/*
	 * Sets the error that says why none of these struct code_file has a probe. True if code
	 * that the target loads later might.
	 */
	bool (*explain)(const struct capture *capture, const GPtrArray *files, GError **error);
};

/* For configure: switches on the event's program, and what planting needs. */
void planter_configure(const struct event *event, struct wholestack_bpf *bpf,
		       struct bpf_program *program);
/* For attach. */
bool planter_attach(struct capture *capture, const struct probe_plan *plan,
		    const struct bpf_program *program, GError **error);
/* For a plan's functions: whether any file has been given probes so far. */
bool planter_has_probes(const struct capture *capture);
void planter_stop(struct capture *capture);
bool planter_conclude(struct capture *capture, GError **error);
void planter_release(struct capture *capture);

/* The hooks of an event that plants probes. */
#define PLANTER_HOOKS                                                                              \
	.poll = meter_poll, .stop = planter_stop, .conclude = planter_conclude,                    \
	.release = planter_release
