#include "support/native/stepper.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "arch_steps.h"
#include "elf/symbols.h"
#include "stack/host_catalog.h"
#include "stack/host_walk.h"
#include "support/native/calls.h"
#include "walk/dispatch.h"

enum {
	MAX_VDSO_STEPS = 150,
	STEPS_AFTER_CLONE = 12,
};

struct stepper {
	struct catalog *catalog;
	struct host_walk *host;
	struct process *process;
	struct calls calls;
	/* struct code_file to struct symbols */
	GHashTable *symbols;
	/* The hashes of the places that were judged. */
	GHashTable *seen;
	GString *whole, *marked, *wrong;
	struct stepped result;
};

static void be_traced(G_GNUC_UNUSED gpointer data)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	ptrace(PTRACE_TRACEME, 0, NULL, NULL);
}

/* A step is several times as quick when it wakes no other CPU. */
static void stay_on_this_cpu(int pid)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(pid, sizeof(cpus), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

/* Go's first thread after the main one would preempt so slow a goroutine without end. */
static void hold_monitor(int pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
	const char *second = g_dir_read_name(threads) ? g_dir_read_name(threads) : NULL;

	if (second)
		hold_sleeping_thread((int)strtol(second, NULL, 10));
}

static int start_traced(const char *command)
{
	g_auto(GStrv) argv = g_strsplit(command, " ", 0);
	int pid;

	ck_assert(g_spawn_async(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
				be_traced, NULL, &pid, NULL));
	ck_assert_int_eq(waitpid(pid, NULL, 0), pid);
	return pid;
}

static int run_to_breakpoint(const char *command)
{
	int pid = start_traced(command), status = 0;

	for (long signal = 0; signal != SIGTRAP; signal = WSTOPSIG(status)) {
		ptrace(PTRACE_CONT, pid, NULL, signal);
		ck_assert_int_eq(waitpid(pid, &status, 0), pid);
		ck_assert_msg(WIFSTOPPED(status), "%s ended with status %#x", command, status);
	}
	pass_breakpoint(pid);
	hold_monitor(pid);
	stay_on_this_cpu(pid);
	return pid;
}

static const char *name_of(struct stepper *stepper, const struct raw_frame *frame)
{
	struct code_file *file = catalog_find(stepper->catalog, frame->id);

	if (!file)
		return "[unknown]";
	if (!g_hash_table_contains(stepper->symbols, file)) {
		g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);

		g_hash_table_insert(stepper->symbols, file, symbols_new(elf, NULL));
	}
	return symbols_find(g_hash_table_lookup(stepper->symbols, file), frame->position).name
		       ?: file->name;
}

static bool is_frame_of(const struct stepper *stepper, const struct raw_frame *frame, guint index)
{
	const struct open_call *call = &g_array_index(stepper->calls.open, struct open_call, index);
	u64 address = call->return_address - !call->is_interrupted;
	const struct process_mapping *mapping = ranges_find(stepper->process->mappings, address);

	return mapping && mapping->file == frame->id &&
	       address - mapping->range.start + mapping->offset == frame->position;
}

/* Go's scheduler never returns: it drops a goroutine's frames first, and its own in gogo. */
static bool has_right_callers(struct stepper *stepper, const struct walk *w)
{
	const char *root = name_of(stepper, &w->frames[w->frame_count - 1]);
	guint open = stepper->calls.open->len, frame = 1;

	/* On arm64, gogo makes a call. */
	if (open && w->frame_count > 2 && g_str_equal(name_of(stepper, &w->frames[1]), "gogo") &&
	    !is_frame_of(stepper, &w->frames[frame++], --open))
		return false;
	if (g_str_equal(name_of(stepper, &w->frames[frame - 1]), "gogo") &&
	    g_str_equal(root, "runtime.goexit") &&
	    !is_frame_of(stepper, &w->frames[frame], open - 1)) {
		struct raw_frame resumed = w->frames[frame];

		for (resumed.position--; open && !is_frame_of(stepper, &resumed, open - 1);)
			open--;
		if (!open--)
			return false;
		frame++;
	}
	for (; open && frame < w->frame_count; open--, frame++)
		if (!is_frame_of(stepper, &w->frames[frame], open - 1))
			return false;
	return w->stack.native_end != END_WHOLE || !open ||
	       g_str_has_prefix(root, "runtime.mcall") ||
	       g_str_has_prefix(root, "runtime.morestack");
}

static void write_stack(struct stepper *stepper, const struct walk *w, GString *text,
			bool with_offsets)
{
	for (u32 i = w->frame_count; i--;) {
		g_string_append(text, name_of(stepper, &w->frames[i]));
		if (with_offsets)
			g_string_append_printf(text, "@%x", w->frames[i].position);
		g_string_append(text, i ? ";" : " 1\n");
	}
}

static bool is_new_place(struct stepper *stepper)
{
	u64 hash = stepper->calls.registers.pc;

	for (guint i = 0; i < stepper->calls.open->len; i++)
		hash = hash_mix(
			hash,
			g_array_index(stepper->calls.open, struct open_call, i).return_address);
	return g_hash_table_add(stepper->seen, GSIZE_TO_POINTER(hash));
}

static bool is_in_vdso(const struct stepper *stepper)
{
	const struct process_mapping *mapping =
		ranges_find(stepper->process->mappings, stepper->calls.registers.pc);

	return mapping && mapping->file == VDSO_FILE;
}

static void judge(struct stepper *stepper)
{
	struct walk *w = host_walk_begin(stepper->host, stepper->process);

	w->stack.registers = stepper->calls.registers;
	walk_native_run(w);
	if (!w->frame_count || !has_right_callers(stepper, w)) {
		stepper->result.wrong++;
		write_stack(stepper, w, stepper->wrong, true);
	} else if (w->stack.native_end != END_WHOLE) {
		stepper->result.marked++;
		write_stack(stepper, w, stepper->marked, true);
	} else {
		stepper->result.whole++;
		write_stack(stepper, w, stepper->whole, false);
	}
}

static struct stepper stepper_for(int pid)
{
	struct stepper stepper = {
		.catalog = host_catalog_new(),
		.process = process_open(pid, NULL),
		.calls = calls_begin(pid),
		.symbols = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)symbols_free),
		.seen = g_hash_table_new(NULL, NULL),
		.whole = g_string_new(NULL),
		.marked = g_string_new(NULL),
		.wrong = g_string_new(NULL),
	};

	ck_assert_ptr_nonnull(stepper.process);
	catalog_scan(stepper.catalog, stepper.process);
	stepper.host = host_walk_new(stepper.catalog, (struct record_sink){ 0 });
	return stepper;
}

static struct stepped finish(struct stepper *stepper)
{
	kill(stepper->calls.tid, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		;
	stepper->result.whole_stacks = g_string_free(stepper->whole, FALSE);
	stepper->result.marked_stacks = g_string_free(stepper->marked, FALSE);
	stepper->result.wrong_stacks = g_string_free(stepper->wrong, FALSE);
	g_hash_table_unref(stepper->seen);
	g_hash_table_unref(stepper->symbols);
	g_array_unref(stepper->calls.open);
	host_walk_free(stepper->host);
	process_release(stepper->process);
	catalog_free(stepper->catalog);
	return stepper->result;
}

struct stepped step_through(const char *format, ...)
{
	va_list list;

	va_start(list, format);

	g_autofree char *command = g_strdup_vprintf(format, list);

	va_end(list);

	struct stepper stepper = stepper_for(run_to_breakpoint(command));

	for (int vdso_steps = 0; calls_step(&stepper.calls);) {
		vdso_steps = is_in_vdso(&stepper) ? vdso_steps + 1 : 0;
		/* It starts again if the clock has ticked meanwhile. */
		if (vdso_steps > MAX_VDSO_STEPS)
			calls_finish(&stepper.calls);
		if (is_new_place(&stepper))
			judge(&stepper);
	}
	return finish(&stepper);
}

/* The thread is at the end of the system call, where the kernel's samples find it too. */
static void judge_from_clone(struct stepper *stepper, int tid)
{
	g_array_unref(stepper->calls.open);
	stepper->calls = calls_begin(tid);
	judge(stepper);
	stepper->calls.registers.in_system_call = true;
	judge(stepper);
	for (int i = 0; i < STEPS_AFTER_CLONE && calls_step(&stepper->calls); i++)
		judge(stepper);
}

struct stepped step_after_clone(const char *command)
{
	int pid = start_traced(command), status;
	unsigned long child;

	ptrace(PTRACE_SETOPTIONS, pid, NULL, (long)(PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL));
	ptrace(PTRACE_CONT, pid, NULL, NULL);
	ck_assert(waitpid(pid, &status, 0) == pid && status >> 16 == PTRACE_EVENT_CLONE);
	ptrace(PTRACE_GETEVENTMSG, pid, NULL, &child);
	ck_assert_int_eq(waitpid((int)child, NULL, __WALL), child);

	struct stepper stepper = stepper_for(pid);

	judge_from_clone(&stepper, (int)child);
	judge_from_clone(&stepper, pid);
	kill((int)child, SIGKILL);
	return finish(&stepper);
}
