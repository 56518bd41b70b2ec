/* Learns the target as it is before the first sample, and plants the event's probes in it. */
#pragma once

#include "capture/kernel.h"
#include "stack/layout_check.h"

struct survey {
	struct wholestack_bpf *bpf;
	const struct target *target;
	const struct event *event;
	struct catalog *catalog;
	struct layout_checker *checker;
	/* Probes are added to it. */
	GPtrArray *triggers;
};

bool survey_target(const struct survey *survey, GError **error);
