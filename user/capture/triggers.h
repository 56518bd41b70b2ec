/* Attaches the event's program. Each function adds its struct bpf_link to the array. */
#pragma once

#include "capture/kernel.h"

/* An array whose links are detached when it is freed. */
GPtrArray *triggers_new(void);

/* A clock on every online CPU. */
bool attach_clocks(struct wholestack_bpf *bpf, u32 frequency, GPtrArray *links, GError **error);
/* The probe's sites in one file, for one process. A file without that probe adds none. */
bool attach_usdt(struct wholestack_bpf *bpf, const struct event *event, u32 pid,
		 const struct code_file *file, GPtrArray *links, GError **error);
