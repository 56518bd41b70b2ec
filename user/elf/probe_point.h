/* Places in a file's code where a probe can be attached, and what a hit there means. */
#pragma once

#include "elf/elf_file.h"
#include "probe.h"

struct probe_point {
	/* At link time. A semaphore, unless 0, is raised for as long as the probe is attached. */
	u64 address;
	u64 semaphore;

	struct probe_site site;
};

/* Where a function finds its nth integer argument, from 1. Absent past those in registers. */
struct probe_argument function_argument(unsigned n);
struct probe_argument function_result(void);

static inline struct probe_argument constant_argument(s64 value)
{
	return (struct probe_argument){ value, ARGUMENT_CONSTANT, .bytes = sizeof(value) };
}

static inline struct probe_argument register_argument(u8 number)
{
	return (struct probe_argument){ 0, ARGUMENT_IN_REGISTER, number, .bytes = sizeof(u64) };
}

static inline void add_point(GArray *points, u64 address, struct probe_site site)
{
	g_array_append_val(points, ((struct probe_point){ .address = address, .site = site }));
}
