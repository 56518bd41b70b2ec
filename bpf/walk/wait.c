/* From a system call's arguments to the kind of wait, and on to the runtime. */
#include <linux/futex.h>

#include "walk/waits.h"

enum {
	/* A lock's word while it is held and has waiters, in glibc and in Rust. */
	LOCK_CONTENDED = 2,
	/* __owner in glibc's pthread_mutex_t, which __nusers follows. */
	MUTEX_OWNER = 8,
	MAX_TID = 1 << 22,
};

/* 0 unless a pthread mutex is there, and is held. */
static inline u32 mutex_owner(struct walk *w, u64 address)
{
	u64 words = read_u64(w, address + MUTEX_OWNER);

	return (u32)words < MAX_TID && (u32)(words >> 32) - 1 < MAX_TID ? words : 0;
}

static inline void inspect_futex(struct walk *w)
{
	const u64 *general = w->stack.registers.general;
	u64 address = general[FIRST_ARGUMENT];
	u32 value = general[THIRD_ARGUMENT];
	bool locks = false;

	switch (general[SECOND_ARGUMENT] & FUTEX_CMD_MASK & 0xff) {
	case FUTEX_WAIT:
		/* musl's condition variables wait for 2 as well, but not at a word's start. */
		locks = (value == LOCK_CONTENDED && address % 8 == 0) || value & FUTEX_WAITERS;
		break;
	case FUTEX_WAIT_BITSET:
		/* Condition variables and semaphores make the same call as a timed lock. */
		locks = (value == LOCK_CONTENDED || value & FUTEX_WAITERS) &&
			mutex_owner(w, address);
		break;
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
		locks = true;
		break;
	default:
		return;
	}
	w->wait.futex = address;
	if (!locks || !is_blocked(w->wait.state))
		return;
	w->wait.state = STATE_LOCK;
	w->wait.holder_tid = ENV_IN_KERNEL ? 0 : mutex_owner(w, address);
}

WALKER int inspect_wait(struct walk *w, u32 state, s64 call, u32 flags)
{
	if (!w)
		return 0;
	w->wait = (struct wait){ .state = state, .phase = GVL_NONE, .flags = flags };
	if (kind_of_call(call) == CALL_FUTEX)
		inspect_futex(w);
	return ask_runtime(HAS_WAITS, 0, inspect_wait, w);
}
