/* Go's changes of stack. TEST_GO names another way to build than with Debian's Go. */
#include "support/native/stepper.h"
#include "support/recorded.h"

#define FROM_MAIN "runtime.goexit;runtime.main;main.main;main.visit;"
#define CALL_OF_C "main._Cfunc_enter_c;runtime.cgocall;runtime.asmcgocall;"
#define CALLBACK "crosscall2;runtime.cgocallback;.*main.backInGo;"

/* Without C, the program is static and has its own way of making threads and leaving handlers. */
static const char *build_program(bool with_c)
{
	const char *program = scratch_path("switches");

	run_ok("cd tests/programs/native/switches; "
	       "env -u GOROOT CGO_ENABLED=%d %s -buildvcs=false -o %s .",
	       with_c, g_getenv("TEST_GO") ?: "/usr/lib/go-1.19/bin/go build -ldflags=-s", program);
	return program;
}

/* Names from the symbol table end in .abi0 where those from Go's own table do not. */
static const char *plain_names(const char *folded)
{
	g_auto(GStrv) parts = g_strsplit(folded, ".abi0", 0);
	g_autofree char *joined = g_strjoinv("", parts);

	return g_intern_string(joined);
}

struct place {
	const char *name;
	/* Some of its stacks are like this. */
	const char *stack;
};

static const struct place stepped_places[] = {
	{ "vdso", FROM_MAIN "main.inVdso;.*time.now;[^;]*(clock_gettime|vdso)" },
	{ "system", FROM_MAIN "main.onSystemStack;.*;runtime.systemstack;.*mheap" },
	{ "growth", FROM_MAIN ".*main.outgrow;runtime.morestack;runtime.newstack;.*copystack" },
	{ "scheduler", FROM_MAIN ".*runtime.mcall;runtime.gosched_m" },
	{ "signal", FROM_MAIN "main.signalSelf;.*;__restore_rt;runtime.sigtramp;.*sighandler" },
	{ "cgo", FROM_MAIN ".*" CALL_OF_C },
	{ "callback", FROM_MAIN ".*(" CALL_OF_C ".*" CALLBACK ".*){2}" CALL_OF_C },
};

static void assert_some(const char *folded, const char *stack)
{
	ck_assert_msg(folded_sum(plain_names(folded), stack), "no '%s' in: %.3000s", stack, folded);
}

START_TEST(each_instruction_has_the_callers_that_called_it)
{
	const char *program = build_program(true);

	for (size_t i = 0; i < G_N_ELEMENTS(stepped_places); i++) {
		struct stepped stepped = step_through("%s %s 0", program, stepped_places[i].name);

		assert_every_step_whole(stepped);
		assert_some(stepped.whole_stacks, stepped_places[i].stack);
	}

	struct stepped preempted = step_through("%s preempt 0", program);

	/* The handler adds a call to the interrupted context, which the walk then shows early. */
	ck_assert_str_eq(folded_select(preempted.wrong_stacks, "^(?!.*;__restore_rt)"), "");
	assert_some(preempted.whole_stacks, FROM_MAIN ".*main.spin;runtime.asyncPreempt;");
}
END_TEST

START_TEST(a_new_thread_begins_in_clone_and_its_parent_goes_on)
{
	g_autofree char *command = g_strconcat(build_program(false), " vdso -1", NULL);
	struct stepped stepped = step_after_clone(command);
	const char *stacks = plain_names(stepped.whole_stacks);

	assert_every_step_whole(stepped);
	ck_assert_int_ge(folded_sum(stacks, "^runtime.clone$"), 5);
	ck_assert_int_ge(folded_sum(stacks, "^runtime.goexit;runtime.main;.*;runtime.clone$"), 5);
}
END_TEST

/* The first run, under another name, is for the profiler to read the program's files. */
static const char *record_places(const char *program, const struct place *places, size_t count)
{
	g_autoptr(GString) script = g_string_new(NULL);

	run_ok("ln -s %s %s", program, scratch_path("first"));
	g_string_printf(script, "%s vdso 0.4", scratch_path("first"));
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(script, " && %s %s 0.25", program, places[i].name);
	return folded_select(record("-F 1999 -- sh -c '%s'", script->str).folded, "^switches;");
}

static void assert_whole_in(const char *program, const struct place *places, size_t count)
{
	const char *folded = record_places(program, places, count);
	const char *marked = folded_select(folded, "\\[(unwind failed|truncated|unknown)");

	ck_assert_msg(folded_sum(marked, "") <= folded_sum(folded, "") / 200, "%.6000s", marked);
	for (size_t i = 0; i < count; i++)
		assert_some(folded, places[i].stack);
}

START_TEST(samples_in_c_have_the_goroutine_above_them)
{
	static const struct place places[] = {
		{ "cgo", FROM_MAIN ".*" CALL_OF_C },
		{ "callback", FROM_MAIN ".*(" CALL_OF_C ".*" CALLBACK ".*){2}time.now;" },
		{ "thread", "^switches;[^;]*clone[^;]*;(?!.*runtime.goexit).*" CALLBACK },
	};

	assert_whole_in(build_program(true), places, G_N_ELEMENTS(places));
}
END_TEST

START_TEST(samples_in_the_runtime_are_whole)
{
	static const struct place places[] = {
		{ "vdso", FROM_MAIN "main.inVdso;.*time.now;" },
		{ "collector", "runtime.goexit;.*runtime.gcBgMarkWorker;runtime.systemstack;" },
		{ "growth",
		  "runtime.goexit;main.growStack.func1;(main.descend;)+runtime.morestack;" },
		{ "scheduler", "^switches;runtime.mcall;runtime.gosched_m;.*runtime.schedule" },
		{ "signal", FROM_MAIN "main.signalSelf;.*;runtime.sigreturn\\w*;runtime.sigtramp" },
		{ "fault", FROM_MAIN "main.fault;runtime.sigpanic;" },
		{ "exec", FROM_MAIN "main.startProcess;.*;syscall.rawVforkSyscall;" },
		{ "http", "runtime.goexit;.*net/http.\\(\\*conn\\).serve;" },
	};

	assert_whole_in(build_program(false), places, G_N_ELEMENTS(places));
}
END_TEST

/* A system call that is made on another stack than the goroutine's. */
static const struct late_place {
	const char *call;
	struct place place;
} late_places[] = {
	{ "mmap", { "arena", "runtime.goexit;.*;runtime.systemstack;.*runtime.mmap;" } },
	{ "rt_sigreturn", { "signal", FROM_MAIN "main.signalSelf;.*;__restore_rt" } },
	{ "clone3", { "thread", FROM_MAIN ".*;runtime.asmcgocall;.*pthread_create" } },
	{ "getppid", { "parent", FROM_MAIN ".*(" CALL_OF_C ".*" CALLBACK ".*){2}getppid" } },
};

START_TEST(a_sample_that_is_finished_late_crosses_stacks)
{
	const struct late_place *late = &late_places[_i];
	g_autofree char *event = g_strdup_printf("-e tracepoint:syscalls:sys_enter_%s", late->call);
	g_autofree char *script =
		g_strdup_printf("%s %s -1", build_program(true), late->place.name);
	const char *folded = record_while_stopped(event, script).folded;

	ck_assert_str_eq(folded_select(folded, "\\[unwind failed"), "");
	assert_some(folded, late->place.stack);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_instruction_has_the_callers_that_called_it);
	tcase_add_test(tests, a_new_thread_begins_in_clone_and_its_parent_goes_on);
	tcase_add_test(tests, samples_in_c_have_the_goroutine_above_them);
	tcase_add_test(tests, samples_in_the_runtime_are_whole);
	tcase_add_loop_test(tests, a_sample_that_is_finished_late_crosses_stacks, 0,
			    G_N_ELEMENTS(late_places));
}
