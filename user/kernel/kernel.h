/*
 * The BPF object in the kernel. Only this folder knows libbpf and the skeleton: the rest ask for
 * programs, maps and variables by their names in bpf/, and a name that is not there is a bug.
 * Once it is loaded, any thread may use it, but only its maker may attach programs.
 */
#pragma once

#include "machine/target.h"

struct kernel;

/* Checks the target and the machine. The interval and the style are those of struct settings. */
struct kernel *kernel_open(const struct target *target, u32 interval, u32 argument_style,
			   GError **error);
/* Detaches everything that was attached through it. */
void kernel_free(struct kernel *kernel);

/* Before the load. Other programs are not loaded, and a map whose size stays 0 is not made. */
void kernel_use_program(struct kernel *kernel, const char *name);
void kernel_size_map(struct kernel *kernel, const char *name, u32 entries);
/* It must be called. The rate is that of samples on each CPU, or 0 if there is no telling. */
void kernel_size_for_rate(struct kernel *kernel, u32 rate);
/* After that: more room in the counts, for samples that come in bursts. */
void kernel_widen_counts(struct kernel *kernel, u32 times);

/* Loads the maps and most programs, and starts following the target's processes. */
bool kernel_load(struct kernel *kernel, GError **error);
/* Waits for the rest, which must be done before an event's programs are attached. */
bool kernel_finish_loading(struct kernel *kernel, GError **error);

/* A variable of that type; an event's own are static. One that is const there can be set only
 * before the load. */
#define kernel_variable(kernel, type, name)                                                        \
	((volatile type *)kernel_find_variable(kernel, name, sizeof(type)))
void *kernel_find_variable(const struct kernel *kernel, const char *name, size_t size);

volatile struct control *kernel_control(const struct kernel *kernel);

/* To the tracepoint in its section's name. Programs run in the order that they were attached. */
bool kernel_attach(struct kernel *kernel, const char *program, GError **error);
/* Takes the descriptor, which may be -1. If it fails, errno says why. */
bool kernel_attach_to_perf_event(struct kernel *kernel, const char *program, int fd);

bool kernel_map_get(const struct kernel *kernel, const char *map, const void *key, void *value);
bool kernel_map_put(const struct kernel *kernel, const char *map, const void *key,
		    const void *value);
void kernel_map_delete(const struct kernel *kernel, const char *map, const void *key);
/* All the values of a hash map. */
GArray *kernel_map_values(const struct kernel *kernel, const char *map);

/* Has each stack and symbol sent again when it is next met. */
void kernel_forget_sent(struct kernel *kernel);

struct kernel_cost {
	u64 map_bytes;
	/* Of the event's programs. Both stay 0 unless something has BPF statistics switched on. */
	u64 runs;
	u64 run_ns;
	/* Those that walks took from an earlier walk. */
	u64 reused_frames;
};

struct kernel_cost kernel_measure_cost(const struct kernel *kernel);
