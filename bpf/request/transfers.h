/* The system calls that move a descriptor's bytes, or wait for it. */
#pragma once

#include "arch_call_numbers.h"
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

/* The system call that has these registers. This is all that a bystander pays for most of them. */
static __always_inline struct transfer transfer_of(const struct pt_regs *at)
{
#define TRANSFER(kind, form, fd, flags)                                                            \
	(is_32_bit(at) ? (struct transfer){ TRANSFER_NONE }                                        \
		       : (struct transfer){ kind, form, fd, flags, call_argument(at, 2) })
	switch (call_number(at)) {
	case CALL_NUMBER(read):
		return TRANSFER(TRANSFER_READ, FORM_BUFFER, call_argument(at, 1), 0);
	case CALL_NUMBER(readv):
		return TRANSFER(TRANSFER_READ, FORM_VECTOR, call_argument(at, 1), 0);
	case CALL_NUMBER(recvfrom):
		return TRANSFER(TRANSFER_READ, FORM_BUFFER, call_argument(at, 1),
				call_argument(at, 4));
	case CALL_NUMBER(recvmsg):
		return TRANSFER(TRANSFER_READ, FORM_MESSAGE, call_argument(at, 1),
				call_argument(at, 3));
	case CALL_NUMBER(write):
	case CALL_NUMBER(sendto):
		return TRANSFER(TRANSFER_WRITE, FORM_BUFFER, call_argument(at, 1), 0);
	case CALL_NUMBER(writev):
		return TRANSFER(TRANSFER_WRITE, FORM_VECTOR, call_argument(at, 1), 0);
	case CALL_NUMBER(sendmsg):
		return TRANSFER(TRANSFER_WRITE, FORM_MESSAGE, call_argument(at, 1), 0);
	case CALL_NUMBER(sendfile):
		return TRANSFER(TRANSFER_WRITE, FORM_UNSEEN, call_argument(at, 1), 0);
	case CALL_NUMBER(splice):
		return TRANSFER(TRANSFER_WRITE, FORM_UNSEEN, call_argument(at, 3), 0);
	case CALL_NUMBER(close):
		return TRANSFER(TRANSFER_CLOSE, FORM_UNSEEN, call_argument(at, 1), 0);
	case CALL_NUMBER(shutdown):
		return TRANSFER(TRANSFER_SHUTDOWN, FORM_UNSEEN, call_argument(at, 1), 0);
	case CALL_NUMBER(setsockopt):
		return TRANSFER(TRANSFER_OPTION, FORM_UNSEEN, call_argument(at, 1), 0);
	default:
		return (struct transfer){ TRANSFER_NONE };
	}
#undef TRANSFER
}

/* Other calls whose first argument is a descriptor that they may wait for. */
static __always_inline bool waits_for_first_argument(s64 call)
{
	switch (call) {
	case CALL_NUMBER(connect):
	case CALL_NUMBER(pread64):
	case CALL_NUMBER(pwrite64):
	case CALL_NUMBER(preadv):
	case CALL_NUMBER(pwritev):
	case CALL_NUMBER(fsync):
	case CALL_NUMBER(fdatasync):
	case CALL_NUMBER(ftruncate):
	case CALL_NUMBER(fallocate):
	case CALL_NUMBER(flock):
	case CALL_NUMBER(fcntl):
	case CALL_NUMBER(getdents64):
		return true;
	default:
		return false;
	}
}
