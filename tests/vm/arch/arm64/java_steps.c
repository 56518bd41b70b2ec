/*
 * Stress.java, one instruction at a time. An emulator takes interrupts only where a block of code
 * begins, so its samples never find a frame half made.
 */
#include <signal.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include "arch_steps.h"
#include "replay/stop_walker.h"
#include "support/runtime/java.h"
#include "walk/dispatch.h"

enum {
	/* Of 1,000 turns each. The program reads its clock before every round. */
	ROUNDS_TO_COMPILE = 3,
	/* The first turns of a round, of which the first throws and hashes. */
	STEPS = 12000,
	/* HWCAP_ATOMICS */
	HAS_ATOMICS = 1 << 8,
};

#define EARLY "-Xbatch '-XX:CompileCommand=option,Stress*::*,double,CompileThresholdScaling,0.05' "

/* The launcher's own thread only waits for the next, which runs main. */
static int main_thread(int pid)
{
	return (int)strtol(run_ok("ls /proc/%d/task | sort -n | sed -n 2p", pid).out, NULL, 10);
}

/* Passes on the JVM's own signals, until it stops for the tracer. */
static void resume(int tid, enum __ptrace_request how, struct ptrace_registers *registers)
{
	int status = 0;

	for (long signal = 0; signal != SIGTRAP; signal = WSTOPSIG(status)) {
		ptrace(how, tid, NULL, signal);
		if (waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status))
			ck_abort_msg("the JVM ended with status %#x", status);
	}
	if (!ptrace_read_registers(tid, registers))
		ck_abort_msg("the JVM is gone");
}

static int stop_before_round(struct child *java, struct ptrace_registers *registers)
{
	ck_assert_str_eq(child_read_line(java), "ready");

	int tid = main_thread(java->pid);

	ck_assert_int_eq(ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_EXITKILL), 0);
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	ck_assert_int_eq(waitpid(tid, NULL, __WALL), tid);
	ck_assert(fputc('\n', java->in) != EOF && !fflush(java->in));
	/* It stops on the way into a system call and out of it. Harness.ready has the first. */
	for (int stops = 0; stops < 2 * (ROUNDS_TO_COMPILE + 2);) {
		resume(tid, PTRACE_SYSCALL, registers);
		stops += stopped_system_call(registers) == SYS_clock_gettime;
	}
	return tid;
}

struct stepping {
	struct stop_walker *walker;
	struct stopped_thread thread;
	struct runtime_place runtimes[MAX_RUNTIMES];
	/* By the ids of stacks. Naming one takes far longer than walking it. */
	GHashTable *names;
	GString *folded;
};

static void add_stack(struct stepping *stepping)
{
	struct walk *w = host_walk_begin(stepping->walker->host, stepping->thread.process);

	w->stack.registers = registers_in_system_call(&stepping->thread.registers);
	w->stack.registers.in_system_call = false;
	memcpy(w->hints, stepping->runtimes, sizeof(w->hints));
	walk_user_stack(w);
	walk_seal(w);

	gpointer id = GSIZE_TO_POINTER(w->stack.id);

	if (!g_hash_table_contains(stepping->names, id)) {
		g_auto(SpelledStack) stack = stop_walker_spell(stepping->walker, &w->stack);

		g_hash_table_insert(stepping->names, id, g_steal_pointer(&stack.names));
	}

	const char *names = g_hash_table_lookup(stepping->names, id);
	u64 pc = stepping->thread.registers.user.pc;

	g_debug("%llx %08x %s", pc,
		(u32)ptrace(PTRACE_PEEKDATA, stepping->thread.process->tid, pc, NULL), names);
	g_string_append_printf(stepping->folded, "java;%s 1\n", names);
}

/* Each place in generated code is walked once, and so is the start of each native call from it. */
static void take_steps(struct stepping *stepping, int tid)
{
	const struct ptrace_registers *now = &stepping->thread.registers;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	bool was_generated = false;

	for (int i = 0; i < STEPS; i++) {
		resume(tid, PTRACE_SINGLESTEP, &stepping->thread.registers);

		const struct process_mapping *mapping =
			ranges_find(stepping->thread.process->mappings, now->user.pc);
		bool is_generated = !mapping || mapping->file == NO_FILE;
		u64 place = hash_mix(now->user.pc, now->user.general[REGISTER_SP]);

		if ((is_generated || was_generated) &&
		    g_hash_table_add(seen, GSIZE_TO_POINTER(place)))
			add_stack(stepping);
		was_generated = is_generated;
	}
}

static char *step_through_round(const char *flags)
{
	struct child java = child_start("%s Stress 1000", java_command(TEST_JAVA, flags));
	g_autoptr(StopWalker) walker = stop_walker_new();
	g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct stepping stepping = { walker, .names = names, .folded = g_string_new(NULL) };
	int tid = stop_before_round(&java, &stepping.thread.registers);
	g_autoptr(Process) process = stepping.thread.process = process_open(tid, NULL);

	ck_assert_ptr_nonnull(stop_walker_check(walker, &stepping.thread, NULL));
	host_walk_find_runtimes(walker->catalog, process, stepping.runtimes);
	host_walk_remember(walker->host);
	take_steps(&stepping, tid);
	ptrace(PTRACE_DETACH, tid, NULL, NULL);
	child_finish(&java, SIGKILL);
	return g_string_free(stepping.folded, FALSE);
}

START_TEST(every_instruction_has_its_callers)
{
	g_autofree char *flags = g_strconcat(EARLY, stress_modes[_i], NULL);

	ck_assert_msg(
		getauxval(AT_HWCAP) & HAS_ATOMICS,
		"an exclusive load and store cannot be stepped through: use a newer processor");

	g_autofree char *folded = step_through_round(flags);
	const char *marked = folded_select(folded, "^java;\\[");

	for (const char *name = "IVLHES"; *name; name++)
		ck_assert_int_gt(folded_sum(folded, g_strdup_printf("\\.a%cA?$", *name)), 0);
	ck_assert_msg(!*marked, "%.3000s", marked);
	assert_stress_callers(folded);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_instruction_has_its_callers, 0,
			    G_N_ELEMENTS(stress_modes));
}
