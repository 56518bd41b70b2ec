/* What the files of this folder share of the BPF object. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "kernel/kernel.h"
/* The skeleton has a field for each variable that is not static, and needs their types. */
#include "probe.h"
#include "request.h"
#include "thread_times.h"

#include "wholestack.skel.h"

struct kernel {
	struct wholestack_bpf *bpf;
	const struct target *target;
	GPtrArray *links;
	/* See verifier.h. */
	GPtrArray *verifications;
	/* The map of that name, once it is loaded. */
	volatile struct slot_turn *slot_turns;
	/* The descriptors in the map of that name. */
	GArray *cpu_rings;
	u32 cpu_ring_bytes;
	/* With so many, a counts map is emptied early. */
	u32 crowded_keys;
};

struct bpf_program *kernel_program(const struct kernel *kernel, const char *name);
struct bpf_map *kernel_map(const struct kernel *kernel, const char *name);

/* Runs a program of bpf/sample that takes these for its context. */
bool kernel_run(const struct bpf_program *program, u64 first, u64 second, u64 third);

/* The id of the file that this process has mapped at the address, or NO_FILE. */
u64 kernel_identify_address(const struct kernel *kernel, u64 space, u64 address);

/* sizes.c */
void size_slots(struct wholestack_bpf *bpf);
/* After the load. If it fails, errno says why. */
bool make_cpu_rings(struct kernel *kernel);

/* maps.c */
bool map_put(const struct bpf_map *map, const void *key, const void *value);
/* Gives each batch of a hash map's entries to the function, and with `removes` deletes them. */
void map_read(const struct bpf_map *map, bool removes,
	      void (*take)(void *context, const void *keys, const void *values, u32 count),
	      void *context);
