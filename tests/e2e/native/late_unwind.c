/* Samples that user space finishes, taken by ptrace so that their order is certain. */
#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch_replay.h"
#include "control.h"
#include "stack/late_unwind.h"
#include "support/recorded.h"

static u64 identify(G_GNUC_UNUSED void *context, int fd)
{
	struct stat status;

	return fstat(fd, &status) ? NO_FILE : hash_mix(status.st_dev, status.st_ino);
}

static bool keep_table(G_GNUC_UNUSED void *context, G_GNUC_UNUSED u64 file,
		       G_GNUC_UNUSED const GArray *nodes)
{
	return false;
}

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

/* As the kernel sends one that stopped at its first frame. Its time is before any look. */
static struct raw_stack *take_sample(struct catalog *catalog, int pid)
{
	struct raw_stack *sample = g_malloc0(sizeof(*sample) + MAX_COPIED_BYTES);
	struct ptrace_registers stopped;

	ck_assert(waitpid(pid, NULL, 0) == pid && ptrace_read_registers(pid, &stopped));

	g_autoptr(Process) process = process_open(pid, NULL);

	catalog_scan(catalog, process);
	*sample = (struct raw_stack){ RECORD_UNFINISHED, .thread = { pid, pid },
				      .registers = registers_in_system_call(&stopped),
				      .native_end = END_UNKNOWN_FILE };
	sample->unknown_file = ((const struct process_mapping *)ranges_find(process->mappings,
									    sample->registers.pc))
				       ->file;
	while (sample->copied_bytes < MAX_COPIED_BYTES &&
	       process_read(process, raw_stack_copy_start(sample) + sample->copied_bytes,
			    (char *)(sample + 1) + sample->copied_bytes, PAGE_BYTES))
		sample->copied_bytes += PAGE_BYTES;
	return sample;
}

START_TEST(a_library_that_was_loaded_since_the_last_look_is_walked_through)
{
	const char *library = scratch_path("caller.so");
	g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Catalog) catalog = catalog_new(
		&(struct catalog_hooks){ .identify = identify, .publish_table = keep_table });

	run_ok("echo 'void call(void (*f)(void)) { f(); }' | gcc -shared -fPIC -x c - -o %s",
	       library);

	int pid = fork();

	if (!pid)
		run_target(library);

	struct late_unwind *late =
		late_unwind_new(catalog, (struct record_sink){ keep_stack, stacks });

	for (int i = 0; i < 2; i++) {
		g_autofree struct raw_stack *sample = take_sample(catalog, pid);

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

/* At so low a rate, the first sample to meet the file is a deep one. */
START_TEST(a_new_file_under_large_frames_is_walked_to_the_root)
{
	const char *program = scratch_path("big_frames");

	run_ok("gcc -O2 tests/programs/native/big_frames.c -o %s", program);

	struct recorded late = record("-F 19 -- sh -c '%s; :'", program);

	ck_assert_int_gt(recorded_stat(&late, "finished_late"), 0);
	assert_share(folded_select(late.folded, ";descend"),
		     ";_start;.*;main;descend;descend;descend", 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_new_file_under_large_frames_is_walked_to_the_root);
	tcase_add_test(tests, a_library_that_was_loaded_since_the_last_look_is_walked_through);
}
