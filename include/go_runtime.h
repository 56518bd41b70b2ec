/*
 * How Go's runtime changes stacks. A thread, an m, has a system stack, that of its g0, and runs one
 * goroutine at a time, its curg.
 */
#pragma once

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
	/* gogo: the caller is the goroutine that is about to go on. */
	GO_RESUME,
	/* asmcgocall: two slots hold the goroutine, and the frame's distance from stack.hi. */
	GO_CALL_OF_C,
	/* cgocallback has a frame on each stack. Its caller is that of the one on the system's. */
	GO_CALLBACK_ON_GOROUTINE,
	GO_CALLBACK_ON_SYSTEM,
	/* A signal handler made up the call, so the caller was stopped at the return address. */
	GO_INJECTED,
};
