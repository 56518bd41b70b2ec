/*
 * A row of an unwind table for the places where Go's runtime changes stacks. A thread, an m, has a
 * system stack, that of its g0, and runs one goroutine at a time, its curg.
 */
#pragma once

#include "arch_unwind.h"

/* The same from Go 1.18 to 1.26. A file's code is checked against them. */
enum {
	GO_G_STACK_LO = 0,
	GO_G_STACK_HI = 8,
	GO_G_M = 48,
	GO_G_SCHED = 56,
	GO_GOBUF_PC = 8,
	GO_M_G0 = 0,
};

enum go_step {
	/* systemstack: the frame is at curg.sched.sp. */
	GO_SYSTEM_STACK,
	/* mcall, morestack: the caller is curg.sched, until the thread gives that goroutine up. */
	GO_SCHEDULER,
	/* A plain frame, of a function that changes curg, or where that is to go on. */
	GO_NEXT_GOROUTINE,
	/* gogo: SP is already the goroutine's, and its pc is in a slot from BX, or for 0 in BX. */
	GO_RESUME,
	/* asmcgocall: a slot holds the frame's distance from stack.hi, and the next its goroutine.
	 */
	GO_CALL_OF_C,
	/* cgocallback has a frame on each stack. Its caller is that of the one on the system's. */
	GO_CALLBACK_ON_GOROUTINE,
	GO_CALLBACK_ON_SYSTEM,
	/* A signal handler made up the call, so the caller was stopped at the return address. */
	GO_INJECTED,
};

union go_rule {
	struct {
		/*
		 * Where the current g is, from the thread pointer. With g_in_got, where that
		 * distance is kept, from the address that offset 0 has in the mapping of the code.
		 */
		s32 g_place;
		u8 kind : 4;
		u8 step : 3;
		u8 g_in_got : 1;
		/* From the frame's own SP to its return address. */
		u8 depth_words;
		/* m.curg */
		u8 curg_words;
		/* From SP for GO_CALL_OF_C, and from BX for GO_RESUME. */
		u8 slot_words;
	};
	u64 bits;
};
