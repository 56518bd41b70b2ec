/* What every header that both BPF and user space compile starts from. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s16 s16;
typedef __s32 s32;
typedef __s64 s64;

/* Folds two values into a 64-bit hash. Stacks, names and files are known by such hashes. */
static inline __attribute__((always_inline)) u64 hash_pair(u64 hash, u64 first, u64 second)
{
	hash = (hash ^ first) * 0x9e3779b97f4a7c15ULL;
	hash = (hash ^ hash >> 32 ^ second) * 0xd6e8feb86659fd93ULL;
	return (hash ^ hash >> 29) + 1;
}

static inline __attribute__((always_inline)) u64 hash_mix(u64 hash, u64 value)
{
	return hash_pair(hash, value, 0);
}
