/*
 * The kernel's counts of an address space's pages, by MM_ANONPAGES and its kin. Each is a shared
 * number plus parts that have not been added to it yet. Up to Linux 6.1 each thread has a part,
 * which it adds every 64 faults. From 6.2 each CPU has one, which it adds when it reaches 32 pages
 * or more either way.
 */
#pragma once

#include "sample/target.h"

/* Only its own place in memory is of use. */
DEFINE_MAP(cpu_marker, BPF_MAP_TYPE_PERCPU_ARRAY, 0, u32, sizeof(u64), 1);

static __always_inline bool counts_by_cpu(void)
{
	return bpf_core_field_exists(((struct mm_struct *)0)->rss_stat[0].counters);
}

static __always_inline bool counts_by_thread(void)
{
	return bpf_core_field_exists(((struct mm_struct___6_1 *)0)->rss_stat);
}

static __always_inline u64 kernel_word(u64 address)
{
	u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

static __always_inline s32 kernel_int(u64 address)
{
	s32 number = 0;

	bpf_probe_read_kernel(&number, sizeof(number), (const void *)address);
	return number;
}

static __always_inline struct percpu_counter *cpu_counter(u64 mm, u32 member)
{
	return (void *)(mm + bpf_core_field_offset(struct mm_struct, rss_stat) +
			(u64)member * bpf_core_type_size(struct percpu_counter));
}

static __always_inline s64 shared_pages(u64 mm, u32 member)
{
	if (counts_by_thread())
		return (s64)kernel_word(mm +
					bpf_core_field_offset(struct mm_struct___6_1, rss_stat) +
					member * sizeof(long));
	if (!counts_by_cpu())
		return 0;

	struct percpu_counter *counter = cpu_counter(mm, member);

	return BPF_CORE_READ(counter, count);
}

/*
 * What turns a per-CPU pointer into this CPU's address. Not every kernel has a symbol for it, but a
 * map of ours has both the pointer and the address.
 */
static __always_inline u64 cpu_offset(void)
{
	u64 *offset = bpf_map_lookup_elem(&cpu_marker, &(u32){ 0 });

	if (offset && !*offset)
		*offset = (u64)untracked((void *)offset) -
			  kernel_word((u64)untracked((void *)&cpu_marker) +
				      bpf_core_field_offset(struct bpf_array, pptrs));
	return offset ? *offset : 0;
}

/* Only if counts_by_cpu. */
static __always_inline s32 this_cpus_pages(u64 mm, u32 member)
{
	struct percpu_counter *counter = cpu_counter(mm, member);

	return kernel_int((u64)BPF_CORE_READ(counter, counters) + cpu_offset());
}

/* 0 where threads have no parts. */
static __always_inline s32 this_threads_pages(u32 member)
{
	if (!bpf_core_field_exists(((struct task_struct___6_1 *)0)->rss_stat))
		return 0;
	return kernel_int(bpf_get_current_task() +
			  bpf_core_field_offset(struct task_struct___6_1, rss_stat.count) +
			  member * sizeof(int));
}
