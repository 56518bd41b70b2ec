/* A row of an unwind table for the places where Go's runtime changes stacks. */
#pragma once

#include "arch.h"
#include "arch_unwind.h"
#include "go_runtime.h"

enum {
	/* A function that asks for more stack passes its own return address in this. */
	GO_MORESTACK_LINK = 3,
	/* asyncPreempt leaves by a jump through this. */
	GO_TEMPORARY = 27,
	GO_G = REGISTER_X28,
	/* Before it makes up a call, a signal handler saves LR in so much more stack. */
	GO_INJECTED_BYTES = 16,
	/* cgocallback's savedsp, from SP. */
	GO_CALLBACK_LINK = 16,
};

enum {
	/* One more step, for code that calls the vDSO on the system stack. FP stays in the frame.
	 */
	GO_BY_FRAME_POINTER = GO_INJECTED + 1
};

union go_rule {
	struct {
		u64 kind : 4;
		u64 step : 4;
		/* m.curg */
		u64 curg_words : 8;
		/* gobuf.lr */
		u64 link_words : 8;
		/* GO_CALL_OF_C: from SP to the goroutine, which the distance follows. */
		u64 slot_words : 8;
		/* The size of the frame. If it has one, the return address is at its bottom. */
		u64 depth_words : 16;
		/*
		 * The caller's SP and LR are in registers: morestack has not yet saved them, or
		 * gogo or asyncPreempt has already restored them.
		 */
		u64 in_registers : 1;
	};
	u64 bits;
};
