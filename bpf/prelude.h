/* What all BPF code starts from: the kernel's types and helpers, and the way to define a map. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* It is weak, so the linker makes one map of each name. Sizes of 0 are set by user space. */
#define DEFINE_MAP(name, map_type, flags, key_type, value_bytes, entries)                          \
	struct {                                                                                   \
		__uint(type, map_type);                                                            \
		__uint(map_flags, flags);                                                          \
		__uint(key_size, sizeof(key_type));                                                \
		__uint(value_size, value_bytes);                                                   \
		__uint(max_entries, entries);                                                      \
	} name __weak SEC(".maps")

#define DEFINE_ARRAY(name, value_type, entries)                                                    \
	DEFINE_MAP(name, BPF_MAP_TYPE_ARRAY, 0, u32, sizeof(value_type), entries)
#define DEFINE_HASH(name, key_type, value_type, entries)                                           \
	DEFINE_MAP(name, BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC, key_type, sizeof(value_type),       \
		   entries)
/* 0 if it cannot be read. */
static __always_inline u64 user_word(u64 address)
{
	u64 word = 0;

	bpf_probe_read_user(&word, sizeof(word), (const void *)address);
	return word;
}
