/* The system calls of x86-64 that move a descriptor's bytes, or wait for it. */
#pragma once

#include <asm/unistd_64.h>

#include "arch_task.h"

enum transfer_kind {
	TRANSFER_NONE,
	TRANSFER_READ,
	TRANSFER_WRITE,
	TRANSFER_CLOSE,
	/* The second argument says which direction. */
	TRANSFER_SHUTDOWN,
	/* The second argument says at which level it sets one. */
	TRANSFER_OPTION,
};

/* What the second argument is. */
enum transfer_form {
	FORM_BUFFER,
	FORM_VECTOR,
	FORM_MESSAGE,
	/* The bytes never pass through user space. */
	FORM_UNSEEN,
};

struct transfer {
	u32 kind, form;
	u32 fd, flags;
	u64 second;
};

static __always_inline const struct pt_regs *call_registers(struct task_struct *task)
{
	return (const struct pt_regs *)bpf_task_pt_regs(task);
}

/* The system call that has these registers. This is all that a bystander pays for most of them. */
static __always_inline struct transfer transfer_of(const struct pt_regs *at)
{

#define TRANSFER(kind, form, fd, flags)                                                            \
	((u16)at->cs == CODE_SEGMENT_32_BIT ? (struct transfer){ TRANSFER_NONE }                   \
					    : (struct transfer){ kind, form, fd, flags, at->si })
	switch (at->orig_ax) {
	case __NR_read:
		return TRANSFER(TRANSFER_READ, FORM_BUFFER, at->di, 0);
	case __NR_readv:
		return TRANSFER(TRANSFER_READ, FORM_VECTOR, at->di, 0);
	case __NR_recvfrom:
		return TRANSFER(TRANSFER_READ, FORM_BUFFER, at->di, at->r10);
	case __NR_recvmsg:
		return TRANSFER(TRANSFER_READ, FORM_MESSAGE, at->di, at->dx);
	case __NR_write:
	case __NR_sendto:
		return TRANSFER(TRANSFER_WRITE, FORM_BUFFER, at->di, 0);
	case __NR_writev:
		return TRANSFER(TRANSFER_WRITE, FORM_VECTOR, at->di, 0);
	case __NR_sendmsg:
		return TRANSFER(TRANSFER_WRITE, FORM_MESSAGE, at->di, 0);
	case __NR_sendfile:
		return TRANSFER(TRANSFER_WRITE, FORM_UNSEEN, at->di, 0);
	case __NR_splice:
		return TRANSFER(TRANSFER_WRITE, FORM_UNSEEN, at->dx, 0);
	case __NR_close:
		return TRANSFER(TRANSFER_CLOSE, FORM_UNSEEN, at->di, 0);
	case __NR_shutdown:
		return TRANSFER(TRANSFER_SHUTDOWN, FORM_UNSEEN, at->di, 0);
	case __NR_setsockopt:
		return TRANSFER(TRANSFER_OPTION, FORM_UNSEEN, at->di, 0);
	default:
		return (struct transfer){ TRANSFER_NONE };
	}
#undef TRANSFER
}

/* Other calls whose first argument is a descriptor that they may wait for. */
static __always_inline bool waits_for_first_argument(s64 call)
{
	switch (call) {
	case __NR_connect:
	case __NR_pread64:
	case __NR_pwrite64:
	case __NR_preadv:
	case __NR_pwritev:
	case __NR_fsync:
	case __NR_fdatasync:
	case __NR_ftruncate:
	case __NR_fallocate:
	case __NR_flock:
	case __NR_fcntl:
	case __NR_getdents64:
		return true;
	default:
		return false;
	}
}
