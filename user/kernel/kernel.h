/* The BPF object in the kernel: loading it, and every question and answer that is not a sample. */
#pragma once

#include "stack/catalog.h"
#include "trigger/request.h"

/* The skeleton, which only this folder may include. */
struct wholestack_bpf;
struct bpf_program;

/* Loads the programs that the event needs, and starts following the target's processes. */
struct wholestack_bpf *kernel_load(const struct target *target, const struct event *event,
				   GError **error);
void kernel_unload(struct wholestack_bpf *bpf);

volatile struct control *kernel_control(const struct wholestack_bpf *bpf);
struct catalog_hooks kernel_catalog_hooks(struct wholestack_bpf *bpf);

/* Runs a task iterator, and gives the elements that it wrote. */
GArray *kernel_iterate(const struct bpf_program *program, guint element_size, GError **error);
/* Has each stack and symbol sent again when it is next met. */
void kernel_forget_sent(struct wholestack_bpf *bpf);

/* Tracks the target's present processes, and gives each once, as a struct adopted_process. */
GArray *kernel_adopt_processes(struct wholestack_bpf *bpf, GError **error);
void kernel_set_runtime_address(struct wholestack_bpf *bpf, u32 key, u64 address);
/* The threads of one process of the target, as struct thread_snapshot; none once it is gone. */
GArray *kernel_snapshot_threads(struct wholestack_bpf *bpf, u32 pid);

struct kernel_cost {
	u64 map_bytes;
	/* Of the event's programs. Both stay 0 unless something has BPF statistics switched on. */
	u64 runs;
	u64 run_ns;
};

struct kernel_cost kernel_measure_cost(const struct wholestack_bpf *bpf);
