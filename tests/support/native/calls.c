#include "support/native/calls.h"

#include <signal.h>
#include <sys/wait.h>

#include "arch_steps.h"
#include "support/suite.h"

/* A passing check of libcheck's costs a system call, and there are many steps. */
static void read_registers(struct calls *calls)
{
	struct ptrace_registers stopped;

	if (!ptrace_read_registers(calls->tid, &stopped))
		ck_abort_msg("the program is gone");
	calls->registers = registers_in_system_call(&stopped);
	calls->registers.in_system_call = false;
}

struct calls calls_begin(int tid)
{
	struct calls calls = { tid, .open = g_array_new(FALSE, FALSE, sizeof(struct open_call)) };

	read_registers(&calls);
	return calls;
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

static void note_instruction(struct calls *calls, const struct registers *before, u64 code)
{
	if (may_return(code) || is_signal_return(before, code))
		return_to_pc(calls);
	else if (has_called(calls->tid, before, &calls->registers))
		push(calls, return_address_at_entry(calls->tid, &calls->registers), false);
}

static void run_to(struct calls *calls, u64 address)
{
	ck_assert(set_breakpoint(calls->tid, address));
	for (int signal = 0; signal != SIGTRAP;)
		signal = resume(calls, PTRACE_CONT, signal);
	ck_assert(set_breakpoint(calls->tid, 0));
}

bool calls_step(struct calls *calls)
{
	struct registers before = calls->registers;
	u64 code = ptrace(PTRACE_PEEKDATA, calls->tid, before.pc, NULL);

	if (is_breakpoint(code))
		return false;
	if (unsteppable_bytes(code)) {
		run_to(calls, before.pc + unsteppable_bytes(code));
		return true;
	}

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
	push(calls, return_address_at_entry(calls->tid, &calls->registers), false);
	return true;
}

void calls_finish(struct calls *calls)
{
	run_to(calls,
	       g_array_index(calls->open, struct open_call, calls->open->len - 1).return_address);
	return_to_pc(calls);
}

void hold_sleeping_thread(int tid)
{
	struct ptrace_registers stopped;

	for (;; g_usleep(100)) {
		ck_assert_int_eq(ptrace(PTRACE_SEIZE, tid, NULL, NULL), 0);
		ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
		ck_assert_int_eq(waitpid(tid, NULL, __WALL), tid);
		ck_assert(ptrace_read_registers(tid, &stopped));
		if (stopped_system_call(&stopped) == SYS_nanosleep ||
		    stopped_system_call(&stopped) == SYS_restart_syscall)
			return;
		ptrace(PTRACE_DETACH, tid, NULL, NULL);
	}
}
