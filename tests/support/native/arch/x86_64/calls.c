#include "support/native/calls.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "support/suite.h"

enum {
	BREAKPOINT = 0xcc,
	RETURN = 0xc3,
	REP_RETURN = 0xc3f3,
	/* With which Go resumes a goroutine. */
	JUMP_TO_BX = 0xe3ff,
	SYSTEM_CALL = 0x050f,
	MAX_INSTRUCTION_BYTES = 15,
};

/* A passing check of libcheck's costs a system call, and there are many steps. */
static void read_registers(struct calls *calls)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, calls->tid, NULL, &r))
		ck_abort_msg("the program is gone");
	calls->registers = (struct registers){
		.pc = r.rip,
		.general = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			     r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
		.thread_pointer = r.fs_base,
		.interrupted = true,
	};
}

struct calls calls_begin(int tid)
{
	struct calls calls = { tid, .open = g_array_new(FALSE, FALSE, sizeof(struct open_call)) };

	read_registers(&calls);
	return calls;
}

static u64 peek(const struct calls *calls, u64 address)
{
	return ptrace(PTRACE_PEEKDATA, calls->tid, address, NULL);
}

/* Gives the signal that stopped it. */
static int resume(struct calls *calls, enum __ptrace_request how, long signal)
{
	int status = 0;

	ptrace(how, calls->tid, NULL, signal);
	if (waitpid(calls->tid, &status, __WALL) != calls->tid || !WIFSTOPPED(status))
		ck_abort_msg("the program ended with status %#x", status);
	read_registers(calls);
	return WSTOPSIG(status);
}

static void push(struct calls *calls, u64 return_address, bool is_interrupted)
{
	g_array_append_vals(calls->open, &(struct open_call){ return_address, is_interrupted }, 1);
}

static void return_to_pc(struct calls *calls)
{
	for (guint i = calls->open->len; i--;) {
		if (g_array_index(calls->open, struct open_call, i).return_address ==
		    calls->registers.pc) {
			g_array_set_size(calls->open, i);
			return;
		}
	}
}

static bool is_signal_return(const struct registers *before, u64 code)
{
	return (u16)code == SYSTEM_CALL && before->general[REGISTER_AX] == SYS_rt_sigreturn;
}

static void note_instruction(struct calls *calls, const struct registers *before, u64 code)
{
	u64 sp = calls->registers.general[REGISTER_SP];

	if ((u8)code == RETURN || (u16)code == REP_RETURN || (u16)code == JUMP_TO_BX ||
	    is_signal_return(before, code)) {
		return_to_pc(calls);
	} else if (sp == before->general[REGISTER_SP] - 8) {
		u64 top = peek(calls, sp), length = top - before->pc;

		if (length && length <= MAX_INSTRUCTION_BYTES && top != calls->registers.pc &&
		    ends_in_call(peek(calls, top - 8)))
			push(calls, top, false);
	}
}

bool calls_step(struct calls *calls)
{
	struct registers before = calls->registers;
	u64 code = peek(calls, before.pc);

	if ((u8)code == BREAKPOINT)
		return false;

	int signal = resume(calls, PTRACE_SINGLESTEP, 0);

	if (calls->registers.pc != before.pc)
		note_instruction(calls, &before, code);
	/* Signals that keep coming would leave so slow a thread no time for anything else. */
	if (signal == SIGTRAP || calls->has_left_handler) {
		calls->has_left_handler = signal == SIGTRAP && is_signal_return(&before, code);
		return true;
	}
	push(calls, calls->registers.pc, true);
	if (resume(calls, PTRACE_SINGLESTEP, signal) != SIGTRAP)
		ck_abort_msg("signal %d did not lead to a handler", signal);
	push(calls, peek(calls, calls->registers.general[REGISTER_SP]), false);
	return true;
}

/* The processor's own breakpoint, which no other thread meets. */
static void set_breakpoint(const struct calls *calls, u64 address)
{
	ck_assert_int_eq(
		ptrace(PTRACE_POKEUSER, calls->tid, offsetof(struct user, u_debugreg[0]), address),
		0);
	ck_assert_int_eq(ptrace(PTRACE_POKEUSER, calls->tid, offsetof(struct user, u_debugreg[7]),
				(long)(address != 0)),
			 0);
}

void calls_finish(struct calls *calls)
{
	set_breakpoint(
		calls,
		g_array_index(calls->open, struct open_call, calls->open->len - 1).return_address);
	for (int signal = 0; signal != SIGTRAP;)
		signal = resume(calls, PTRACE_CONT, signal);
	set_breakpoint(calls, 0);
	return_to_pc(calls);
}

void hold_sleeping_thread(int tid)
{
	struct user_regs_struct r;

	for (;; g_usleep(100)) {
		ck_assert_int_eq(ptrace(PTRACE_SEIZE, tid, NULL, NULL), 0);
		ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
		ck_assert_int_eq(waitpid(tid, NULL, __WALL), tid);
		ck_assert_int_eq(ptrace(PTRACE_GETREGS, tid, NULL, &r), 0);
		if (r.orig_rax == SYS_nanosleep || r.orig_rax == SYS_restart_syscall)
			return;
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
	}
}
