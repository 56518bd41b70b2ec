/*
 * Finds an event's probes in every file of code that the target has or comes to have, and attaches
 * them. After the start it works on a thread of its own. It is the state of the capture.
 */
#pragma once

#include "elf/probe_point.h"
#include "trigger/hit_cost.h"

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

/* For configure: switches on the event's program, and what attaching needs. */
void probe_attach_configure(const struct event *event, struct wholestack_bpf *bpf,
			    struct bpf_program *program);
/* For attach. */
bool probe_attach_start(struct capture *capture, const struct probe_plan *plan,
			const struct bpf_program *program, GError **error);
/* For a plan's functions: whether any file has been given probes so far. */
bool probe_attach_has_probes(const struct capture *capture);
void probe_attach_stop(struct capture *capture);
bool probe_attach_conclude(struct capture *capture, GError **error);
void probe_attach_release(struct capture *capture);

/* The hooks of an event that attaches probes. */
#define PROBE_HOOKS                                                                                \
	.poll = hit_cost_poll, .stop = probe_attach_stop, .conclude = probe_attach_conclude,       \
	.release = probe_attach_release
