/* Samples that user space finishes, with the target or the profiler stopped so that their order is
 * certain. */
#include <dlfcn.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch_replay.h"
#include "stack/host_catalog.h"
#include "stack/late_unwind.h"
#include "support/recorded.h"

static void keep_stack(void *stacks, const void *record, size_t size)
{
	g_ptr_array_add(stacks, g_memdup2(record, size));
}

static void stop(void)
{
	raise(SIGSTOP);
}

static G_GNUC_NORETURN void run_target(const char *library)
{
	ptrace(PTRACE_TRACEME, 0, NULL, NULL);
	stop();
	((void (*)(void (*)(void)))dlsym(dlopen(library, RTLD_NOW), "call"))(stop);
	_exit(0);
}

/*
 * As the kernel sends one that stopped at its first frame, in a process with too many mappings to
 * list. Its time is before any look.
 */
static struct late_sample *take_sample(struct catalog *catalog, int pid)
{
	struct ptrace_registers stopped;

	ck_assert(waitpid(pid, NULL, 0) == pid && ptrace_read_registers(pid, &stopped));

	g_autoptr(Process) process = process_open(pid, NULL);
	struct sample_joiner *joiner = sample_joiner_new();
	struct raw_stack stack = { RECORD_UNFINISHED, .thread = { pid, pid },
				   .registers = registers_in_system_call(&stopped),
				   .native_end = END_UNKNOWN_FILE };
	struct raw_piece page = { RECORD_PAGE,
				  .end = stack.registers.general[REGISTER_SP] & -PAGE_BYTES };
	const struct process_mapping *code = ranges_find(process->mappings, stack.registers.pc);

	catalog_scan(catalog, process);
	stack.unknown_file = code->file;
	while (process_read(process, page.end, page.bytes, PAGE_BYTES)) {
		page.start = page.end;
		page.end += PAGE_BYTES;
		sample_joiner_add(joiner, &page, sizeof(page));
	}

	struct late_sample *sample = sample_joiner_add(joiner, &stack, sizeof(stack));

	sample_joiner_free(joiner);
	return sample;
}

START_TEST(a_library_that_was_loaded_since_the_last_look_is_walked_through)
{
	const char *library = scratch_path("caller.so");
	g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Catalog) catalog = host_catalog_new();

	run_ok("echo 'void call(void (*f)(void)) { f(); }' | gcc -shared -fPIC -x c - -o %s",
	       library);

	int pid = fork();

	if (!pid)
		run_target(library);

	struct late_unwind *late =
		late_unwind_new(catalog, (struct record_sink){ keep_stack, stacks });

	for (int i = 0; i < 2; i++) {
		g_autoptr(LateSample) sample = take_sample(catalog, pid);

		late_unwind_add(late, sample);
		worker_wait(late_unwind_worker(late));
		ptrace(PTRACE_CONT, pid, NULL, NULL);
	}
	late_unwind_free(late);
	ck_assert_uint_eq(stacks->len, 2);

	const struct raw_stack *before = stacks->pdata[0], *after = stacks->pdata[1];
	u64 loaded = catalog_add_path(catalog, library)->id;
	u32 in_library = 0;

	for (u32 i = 0; i < after->native_count; i++)
		in_library += raw_stack_frames(after)[i].id == loaded;
	ck_assert_int_eq(before->native_end, END_WHOLE);
	ck_assert_int_eq(after->native_end, END_WHOLE);
	ck_assert_int_eq(in_library, 1);
}
END_TEST

#define BIG_FRAMES "gcc -O2 tests/programs/native/big_frames.c"

static void assert_descent_is_whole(struct recorded late)
{
	ck_assert_int_gt(recorded_stat(&late, "finished_late"), 4);
	ck_assert_int_gt(folded_sum(late.folded, ";_start;.*;main;descend;descend;descend"), 4);
	ck_assert_str_eq(folded_select(late.folded, "^big_frames;\\[unwind failed"), "");
}

/* The ring has room for less than three whole copies of this stack. */
START_TEST(a_deep_stack_in_a_new_program_that_has_ended_is_whole)
{
	const char *program = scratch_path("big_frames");

	run_ok(BIG_FRAMES " -o %s", program);
	assert_descent_is_whole(record_while_stopped("-F 29", program));
}
END_TEST

START_TEST(a_program_that_has_ended_is_found_on_overlayfs)
{
	const char *folder = scratch_path("mounts");

	ck_assert_int_eq(unshare(CLONE_NEWNS), 0);
	run_ok("mount --make-rprivate / && mkdir %s && mount -t tmpfs none %s", folder, folder);
	run_ok("cd %s && mkdir lower upper work root && "
	       "mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none root",
	       folder);
	run_ok(BIG_FRAMES " -o %s/root/big_frames", folder);

	struct recorded late =
		record_while_stopped("-F 29", scratch_path("mounts/root/big_frames"));

	run_ok("umount -R %s", folder);
	assert_descent_is_whole(late);
}
END_TEST

START_TEST(another_file_at_the_path_of_an_ended_program_is_not_taken_for_it)
{
	const char *program = scratch_path("big_frames"), *other = scratch_path("other");
	g_autofree char *script = g_strdup_printf("%s; mv %s %s", program, other, program);

	run_ok(BIG_FRAMES " -o %s && " BIG_FRAMES " -Ddescend=another -o %s", program, other);

	const char *folded = record_while_stopped("-F 29", script).folded;

	ck_assert_int_gt(folded_sum(folded, "^big_frames;.unwind failed: file not read in time"),
			 4);
	ck_assert_str_eq(folded_select(folded, "descend|another"), "");
}
END_TEST

/* Each call is made by a program that the process has left before anything of it is read. */
START_TEST(a_process_that_has_run_other_programs_since_is_whole_in_each)
{
	struct recorded execs = record_while_stopped("-e tracepoint:syscalls:sys_enter_execve",
						     "/usr/bin/env /usr/bin/nice /bin/true");

	ck_assert_int_eq(folded_sum(execs.folded, "^env;[^[]*;__libc_start_main[^[]*;execve"), 1);
	ck_assert_int_eq(folded_sum(execs.folded, "^nice;[^[]*;__libc_start_main[^[]*;execve"), 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_deep_stack_in_a_new_program_that_has_ended_is_whole);
	tcase_add_test(tests, a_program_that_has_ended_is_found_on_overlayfs);
	tcase_add_test(tests, another_file_at_the_path_of_an_ended_program_is_not_taken_for_it);
	tcase_add_test(tests, a_process_that_has_run_other_programs_since_is_whole_in_each);
	tcase_add_test(tests, a_library_that_was_loaded_since_the_last_look_is_walked_through);
}
