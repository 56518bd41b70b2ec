/* All that a walker needs from its surroundings: the kernel's helpers, or user/stack/host_walk.c.
 */
#pragma once

/*
 * Changes whenever a mapping of the address space does, or w->space_key, which it sets; 0 if that
 * cannot be told.
 */
u64 env_mappings_version(struct walk *w);
/* The same for one mapping, which may have been freed since it was found. */
u64 env_mapping_stamp(struct walk *w, u64 handle);
/* Fills in w->mapping and w->found. */
int env_find_mapping(struct walk *w, u64 address);
/* Copies what is known of the runtime in this file to w->runtime.raw, or leaves that alone. */
int env_load_runtime(struct walk *w, u64 file);
/* Hands over w->symbol. False if it was lost. */
int env_send_symbol(struct walk *w);

#define ALWAYS_INLINE inline __attribute__((always_inline))

#ifdef __bpf__

#include "prelude.h"

DEFINE_ARRAY(shared_cache, struct cache_entry, CACHE_ENTRIES);
DEFINE_HASH(unwind_nodes, struct unwind_key, struct unwind_node, MAX_UNWIND_NODES);

#define ENV_IN_KERNEL true

/* Inlining would undo the point of a function that is verified once. */
#define WALKER __attribute__((noinline))

/* Hides a value from the optimiser, which would drop a bound that the verifier needs to see. */
#define opaque(value)                                                                              \
	({                                                                                         \
		u64 hidden = (value);                                                              \
		asm volatile("" : "+r"(hidden));                                                   \
		hidden;                                                                            \
	})

static inline bool env_read(__attribute__((unused)) struct walk *w, void *to, u64 bytes,
			    u64 address)
{
	return bpf_probe_read_user(to, bytes, (const void *)address) == 0;
}

/* For more than the compiler will copy. */
#define env_copy_items(to, from, count) bpf_probe_read_kernel(to, (count) * sizeof(*(to)), from)

static inline const struct unwind_node *env_unwind_node(struct walk *w, u32 index)
{
	return bpf_map_lookup_elem(&unwind_nodes, &(struct unwind_key){ w->mapping.file, index });
}

static inline struct cache_entry *env_cache_entry(__attribute__((unused)) struct walk *w, u32 index)
{
	return bpf_map_lookup_elem(&shared_cache, &index);
}

/* Defines name(w, limit), which calls step(w) until it gives STEP_DONE, at most limit times. */
#define DEFINE_LOOP(name, step)                                                                    \
	static long name##_turn(__attribute__((unused)) u32 turn, struct walk **w)                 \
	{                                                                                          \
		return step(*w) == STEP_ON ? 0 : 1;                                                \
	}                                                                                          \
	static __always_inline void name(struct walk *w, u32 limit)                                \
	{                                                                                          \
		bpf_loop(limit, name##_turn, &w, 0);                                               \
	}

#else

#define ENV_IN_KERNEL false
#define WALKER
#define opaque(value) ((u64)(value))
#define env_copy_items(to, from, count) __builtin_memcpy(to, from, (count) * sizeof(*(to)))

bool env_read(struct walk *w, void *to, u64 bytes, u64 address);
const struct unwind_node *env_unwind_node(struct walk *w, u32 index);
struct cache_entry *env_cache_entry(struct walk *w, u32 index);

#define DEFINE_LOOP(name, step)                                                                    \
	static void name(struct walk *w, u32 limit)                                                \
	{                                                                                          \
		while (limit-- && step(w) == STEP_ON)                                              \
			;                                                                          \
	}

#endif

#define env_copy(to, from) env_copy_items(to, from, 1)

/* An index that the verifier knows to be below size, which is a power of two. */
#define bounded(index, size) (opaque(index) & ((size)-1))
