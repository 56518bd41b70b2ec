#include "support/native/go_places.h"

#include "support/native/stepper.h"
#include "support/recorded.h"

const struct place places_in_c[] = {
	{ "cgo", FROM_MAIN ".*" CALL_OF_C },
	{ "callback", FROM_MAIN ".*(" CALL_OF_C ".*" CALLBACK ".*){2}time.now;" },
	{ "thread", "^switches;[^;]*clone[^;]*;(?!.*runtime.goexit).*" CALLBACK },
	{ NULL },
};

const struct place places_in_runtime[] = {
	{ "vdso", FROM_MAIN "main.inVdso;.*time.now;" },
	{ "collector", "runtime.goexit;.*runtime.gcBgMarkWorker;runtime.systemstack;" },
	{ "growth", "runtime.goexit;main.growStack.func1;(main.descend;)+runtime.morestack;" },
	{ "scheduler", "^switches;runtime.mcall;runtime.gosched_m;.*runtime.schedule" },
	{ "signal", FROM_MAIN "main.signalSelf;.*;" GO_SIGRETURN ";runtime.sigtramp" },
	{ "fault", FROM_MAIN "main.fault;runtime.sigpanic;" },
	{ "exec", FROM_MAIN "main.startProcess;.*;syscall.rawVforkSyscall;" },
	{ "http", "runtime.goexit;.*net/http.\\(\\*conn\\).serve;" },
	{ NULL },
};

static const struct place stepped_places[STEPPED_PLACES] = {
	{ "vdso",
	  FROM_MAIN "main.inVdso;.*time.now;(runtime.walltime;)?[^;]*(clock_gettime|vdso)" },
	{ "system", FROM_MAIN "main.onSystemStack;.*;runtime.systemstack;.*mheap" },
	{ "growth", FROM_MAIN ".*main.outgrow;runtime.morestack;runtime.newstack;.*copystack" },
	{ "scheduler", FROM_MAIN ".*runtime.mcall;runtime.gosched_m" },
	{ "signal",
	  FROM_MAIN "main.signalSelf;.*;" LIBC_SIGRETURN ";runtime.sigtramp;.*sighandler" },
	{ "cgo", FROM_MAIN ".*" CALL_OF_C },
	{ "callback", FROM_MAIN ".*(" CALL_OF_C ".*" CALLBACK ".*){2}" CALL_OF_C },
};

const char *plain_names(const char *folded)
{
	g_auto(GStrv) parts = g_strsplit(folded, ".abi0", 0);
	g_autofree char *joined = g_strjoinv("", parts);

	return g_intern_string(joined);
}

void assert_some(const char *folded, const char *stack)
{
	ck_assert_msg(folded_sum(plain_names(folded), stack), "no '%s' in: %.3000s", stack, folded);
}

void add_go_places(GString *script, const char *program, const struct place *places, double seconds)
{
	for (; places->name; places++)
		g_string_append_printf(script, " && %s %s %g", program, places->name, seconds);
}

void assert_go_places(const char *folded, const struct place *places)
{
	for (; places->name; places++)
		assert_some(folded, places->stack);
}

static const struct {
	const char *call;
	struct place place;
} late_places[LATE_PLACES] = {
	{ "mmap", { "arena", "runtime.goexit;.*;runtime.systemstack;.*runtime.mmap;" } },
	{ "rt_sigreturn", { "signal", FROM_MAIN "main.signalSelf;.*;" LIBC_SIGRETURN } },
	{ "clone3", { "thread", FROM_MAIN ".*;runtime.asmcgocall;.*pthread_create" } },
	{ "getppid", { "parent", FROM_MAIN ".*(" CALL_OF_C ".*" CALLBACK ".*){2}getppid" } },
};

void assert_late_go_whole(const char *program, enum late_place place)
{
	g_autofree char *event =
		g_strdup_printf("-e tracepoint:syscalls:sys_enter_%s", late_places[place].call);
	g_autofree char *script =
		g_strdup_printf("%s %s -1", program, late_places[place].place.name);
	const char *folded = record_while_stopped(event, script).folded;

	ck_assert_str_eq(folded_select(folded, "\\[unwind failed"), "");
	assert_some(folded, late_places[place].place.stack);
}

void assert_go_steps_whole(const char *program, int place)
{
	struct stepped stepped = step_through("%s %s 0", program, stepped_places[place].name);

	assert_every_step_whole(stepped);
	assert_some(stepped.whole_stacks, stepped_places[place].stack);
}

void assert_go_preemption_whole(const char *program)
{
	struct stepped preempted = step_through("%s preempt 0", program);

	/* The handler adds a call to the interrupted context, which the walk then shows early. */
	ck_assert_str_eq(folded_select(preempted.wrong_stacks, "^(?!.*;" LIBC_SIGRETURN ")"), "");
	assert_some(preempted.whole_stacks, FROM_MAIN ".*main.spin;runtime.asyncPreempt;");
}

void assert_go_clone_whole(const char *program)
{
	g_autofree char *command = g_strconcat(program, " vdso -1", NULL);
	struct stepped stepped = step_after_clone(command);
	const char *stacks = plain_names(stepped.whole_stacks);

	assert_every_step_whole(stepped);
	ck_assert_int_ge(folded_sum(stacks, "^runtime.clone$"), 5);
	ck_assert_int_ge(folded_sum(stacks, "^runtime.goexit;runtime.main;.*;runtime.clone$"), 5);
}
