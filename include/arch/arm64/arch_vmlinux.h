/* The part of vmlinux.h that is particular to arm64. */
#pragma once

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pt_regs {
	unsigned long long regs[31];
	unsigned long long sp, pc, pstate, orig_x0;
	int syscallno;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};

struct mm_struct___size {
	unsigned long task_size;
};

#pragma clang attribute pop
