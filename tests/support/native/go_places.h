/* The places of tests/programs/native/switches, and the stacks that each must have. */
#pragma once

#include "support/suite.h"

/* As make builds it. */
#define PURE_GO BUILT_PROGRAM("native/pure/switches")
#define GO_WITH_C BUILT_PROGRAM("native/cgo/switches")

#define FROM_MAIN "runtime.goexit;runtime.main;main.main;main.visit;"
#define CALL_OF_C "main._Cfunc_enter_c;runtime.cgocall;runtime.asmcgocall;"
#define CALLBACK "crosscall2;runtime.cgocallback;.*main.backInGo;"

/* What a signal handler returns to. */
#ifdef __aarch64__
#define LIBC_SIGRETURN "__kernel_rt_sigreturn"
#define GO_SIGRETURN LIBC_SIGRETURN
#else
#define LIBC_SIGRETURN "__restore_rt"
#define GO_SIGRETURN "runtime.sigreturn\\w*"
#endif

struct place {
	const char *name;
	/* Some of its stacks are like this. */
	const char *stack;
};

/* Each ends in one without a name. The first needs the program to be built with cgo. */
extern const struct place places_in_c[], places_in_runtime[];

/* Names from the symbol table end in .abi0 where those from Go's own table do not. */
const char *plain_names(const char *folded);
void assert_some(const char *folded, const char *stack);

/* Adds to a shell script, which then spends so much CPU time in each place. */
void add_go_places(GString *script, const char *program, const struct place *places,
		   double seconds);
void assert_go_places(const char *folded, const struct place *places);

/* Where a system call is made on another stack than the goroutine's. */
enum late_place {
	LATE_ON_SYSTEM_STACK,
	LATE_IN_SIGNAL,
	LATE_IN_C,
	LATE_IN_CALLBACK,
	LATE_PLACES,
};

/* A sample of that call is finished after the process has ended. */
void assert_late_go_whole(const char *program, enum late_place place);

enum {
	STEPPED_PLACES = 7
};

/* These go an instruction at a time. The first needs cgo, and the last a program without it. */
void assert_go_steps_whole(const char *program, int place);
void assert_go_preemption_whole(const char *program);
void assert_go_clone_whole(const char *program);
