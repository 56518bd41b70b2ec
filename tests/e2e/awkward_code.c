/* Code that is hard to unwind, and files that are damaged, huge or many. */
#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/untidy.h"

#define AWKWARD BUILT_PROGRAM("awkward")
#define FROM_MAIN "^awkward;_start;[^[]*;main;"

/* Of the stacks that hold the part, nearly all are as given. The first few are finished late. */
static const struct {
	const char *place, *part, *stack;
} places[] = {
	{ "signal", ";burn",
	  FROM_MAIN "in_signal;raise;.*;__restore_rt;handler;raise;.*;__restore_rt;handler;burn" },
	{ "vdso", ";clock_gettime;[^;]*clock_gettime$", FROM_MAIN "in_vdso;" },
	{ "plt", ";awkward\\+0x\\w+$", FROM_MAIN "in_plt;" },
	{ "cold", ";burn", FROM_MAIN "in_cold.cold;seldom;burn" },
	{ "tidy", ";burn", FROM_MAIN "in_tidy_assembly;tidy_assembly;burn" },
	{ "wild", ";burn", FROM_MAIN "in_wild_assembly;wild_assembly;burn" },
	{ "lost", ";burn",
	  "^awkward;\\[unwind failed: no unwind information\\];lost_assembly;burn" },
	{ "context", ";burn", "^awkward;__start_context;coroutine;burn" },
};

START_TEST(a_stack_reaches_its_root_or_is_marked)
{
	struct recorded recorded = record("-F 1999 -- " AWKWARD " %s 0.5", places[_i].place);

	assert_share(folded_select(recorded.folded, places[_i].part), places[_i].stack, 0.9);
}
END_TEST

START_TEST(a_switch_of_context_is_under_the_one_or_the_other)
{
	struct recorded recorded =
		record("-F 4999 -- sh -c '" AWKWARD " cold 0.2; " AWKWARD " switches 0.5'");

	assert_share(folded_select(recorded.folded, ";(set|swap)context(;|$)"),
		     "(" FROM_MAIN
		     "in_switches|^awkward;__start_context(;yield_once)?);(set|swap)context",
		     0.998);
}
END_TEST

START_TEST(trampolines_are_known_in_a_stripped_static_program)
{
	const char *program = scratch_path("bare");

	run_ok("gcc -O2 -static -s -o %s tests/programs/awkward.c", program);

	const char *folded =
		record("-F 999 -- sh -c '%s signal 0.3; %s context 0.3'", program, program).folded;

	assert_share(folded, "^bare(;bare\\+0x\\w+)+(;__restore_rt(;bare\\+0x\\w+)+){2}", 0.3);
	assert_share(folded, "^bare;__start_context;bare\\+0x", 0.3);
}
END_TEST

/* Nothing tells the roots of a static musl from a program's own code. */
START_TEST(musl_is_whole_if_shared_and_else_marked)
{
	const char *program = scratch_path("awkward");

	run_ok("musl-gcc -O2 %s -o %s tests/programs/awkward.c", _i ? "-static" : "", program);
	assert_share(
		record("-F 999 -- %s cold 0.3", program).folded,
		_i ? "^awkward;\\[unwind failed: no unwind information\\];[^;]*libc[^;]*;main;in_cold.cold;seldom;burn"
		   : "^awkward;libc_start_main_stage2;main;in_cold.cold;seldom;burn",
		0.85);
}
END_TEST

/* Runs the command beside a sound program, whose stacks must be as good as ever. */
static struct recorded record_beside_a_neighbour(const char *command)
{
	struct recorded both =
		record("-F 999 -- sh -c '%s & " BUILT_PROGRAM("sorter") " 0.4; wait'", command);

	assert_share(folded_select(both.folded, "^sorter;"), ";_start;.*;main;", 0.95);
	ck_assert_int_ge(folded_sum(both.folded, "^sorter;"), 300);
	return both;
}

START_TEST(a_32_bit_process_is_marked)
{
	const char *program = scratch_path("bits32");

	run_ok("gcc -m32 -nostdlib -static -o %s " UNTIDY("bits32.S"), program);

	g_autofree char *command = g_strdup_printf("timeout 0.4 %s", program);

	assert_share(folded_select(record_beside_a_neighbour(command).folded, "^bits32;"),
		     "^bits32;\\[unwind failed: 32-bit process\\]", 0.9);
}
END_TEST

/* The loader looks at none of these, so the program still runs. */
static const struct {
	off_t at;
	uint64_t value;
	size_t bytes;
} damages[] = {
	{ offsetof(Elf64_Ehdr, e_shoff), INT64_MAX, sizeof(Elf64_Off) },
	{ offsetof(Elf64_Ehdr, e_shoff), 1, sizeof(Elf64_Off) },
	{ offsetof(Elf64_Ehdr, e_shnum), 0xfeff, sizeof(Elf64_Half) },
	{ offsetof(Elf64_Ehdr, e_shstrndx), 1, sizeof(Elf64_Half) },
	{ EI_CLASS, ELFCLASS32, 1 },
};

START_TEST(a_damaged_file_is_marked)
{
	const char *program = scratch_path("damaged");

	run_ok("cp " AWKWARD " %s", program);

	int fd = open(program, O_WRONLY | O_CLOEXEC);

	ck_assert_int_gt(pwrite(fd, &damages[_i].value, damages[_i].bytes, damages[_i].at), 0);
	close(fd);

	g_autofree char *command = g_strdup_printf("%s cold 0.4", program);

	assert_share(folded_select(record_beside_a_neighbour(command).folded, "^damaged;"),
		     "^damaged;\\[unwind failed", 0.9);
}
END_TEST

START_TEST(a_fifo_for_a_debug_file_holds_nothing_up)
{
	const char *program = scratch_path("stripped");

	run_ok("p=%s; objcopy --only-keep-debug " AWKWARD " $p.debug && objcopy --strip-all "
	       "--add-gnu-debuglink=$p.debug " AWKWARD " $p && rm $p.debug && mkfifo $p.debug",
	       program);

	g_autofree char *command = g_strdup_printf("%s cold 0.4", program);

	assert_share(folded_select(record_beside_a_neighbour(command).folded, "^stripped;"),
		     "^stripped;stripped\\+0x\\w+;__libc_start_main;", 0.9);
}
END_TEST

START_TEST(a_huge_file_with_no_unwind_section_is_not_read_whole)
{
	const char *program = scratch_path("sparse");

	run_ok("p=%s; objcopy --rename-section .eh_frame=.other " AWKWARD
	       " $p && truncate -s 1500M $p",
	       program);

	struct recorded sparse = record("-- %s cold 0.4", program);

	assert_share(sparse.folded, "^sparse;\\[unwind failed", 0.9);
	ck_assert_int_lt(recorded_stat(&sparse, "profiler_max_rss_bytes"), 200 << 20);
}
END_TEST

/* A Python that works for a moment in each of so many libraries, which are all of one build. */
static const char *library_tour(int libraries)
{
	const char *folder = scratch_path("");

	run_ok("gcc -O2 -shared -fPIC -o %s/0.so " UNTIDY(
		       "plugin.c") " && cd %s && "
				   "for i in $(seq %d); do cp 0.so $i.so; done",
	       folder, folder, libraries);
	return g_intern_string(g_strdup_printf(
		"/usr/bin/python3 -c 'import ctypes, time\n"
		"for each in [ctypes.CDLL(f\"%s/{i + 1}.so\") for i in range(%d)]:\n"
		"  end = time.process_time() + 0.004\n"
		"  while time.process_time() < end: each.work(50000)\n"
		"print(time.process_time())'",
		folder, libraries));
}

/* Of a recording at 499 Hz, of a program that printed its seconds of CPU time. */
static void assert_none_lost(const struct recorded *recorded)
{
	ck_assert_int_ge(folded_sum(recorded->folded, ""),
			 0.8 * 499 * g_ascii_strtod(recorded->run.out, NULL));
	ck_assert_int_eq(recorded_losses(recorded), 0);
}

START_TEST(hundreds_of_libraries_stall_nothing)
{
	struct recorded tour = record("-F 499 -- %s", library_tour(400));

	assert_none_lost(&tour);
	assert_share(tour.folded, ";<module>.*;work;inner", 0.6);
}
END_TEST

START_TEST(files_past_the_limit_of_descriptors_are_counted)
{
	struct run tour =
		run_ok("ulimit -n 200; " WHOLESTACK " record -F 499 -- %s", library_tour(300));

	assert_matches(tour.err, "a file of code was left unread \\d+ times.*raise ulimit -n");
	ck_assert_int_gt(folded_sum(tour.out, ";work;inner"), 0);
	ck_assert_int_gt(folded_sum(tour.out, "\\[unwind failed: file not read in time\\]"), 0);
}
END_TEST

START_TEST(a_huge_binary_loses_no_samples)
{
	struct recorded node = record(
		"-F 499 --frames all -- sh -c 'exec node -e \"while (process.cpuUsage().user < 1.5e6) "
		"JSON.stringify(process.versions); u = process.cpuUsage(); "
		"console.log(String((u.user + u.system) / 1e6))\"'");

	assert_none_lost(&node);
	assert_share(node.folded, ";node::Start;", 0.5);
}
END_TEST

START_TEST(a_sample_that_is_finished_late_has_its_red_zone)
{
	struct recorded recorded = record("-F 9973 -- sh -c 'exec " AWKWARD " red 0.1'");

	ck_assert_int_gt(recorded_stat(&recorded, "finished_late"), 0);
	assert_share(folded_select(recorded.folded, ";red_zone_assembly"), FROM_MAIN "in_red_zone;",
		     1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_stack_reaches_its_root_or_is_marked, 0, G_N_ELEMENTS(places));
	tcase_add_test(tests, a_sample_that_is_finished_late_has_its_red_zone);
	tcase_add_test(tests, a_switch_of_context_is_under_the_one_or_the_other);
	tcase_add_test(tests, trampolines_are_known_in_a_stripped_static_program);
	tcase_add_loop_test(tests, musl_is_whole_if_shared_and_else_marked, 0, 2);
	tcase_add_test(tests, a_32_bit_process_is_marked);
	tcase_add_loop_test(tests, a_damaged_file_is_marked, 0, G_N_ELEMENTS(damages));
	tcase_add_test(tests, a_fifo_for_a_debug_file_holds_nothing_up);
	tcase_add_test(tests, a_huge_file_with_no_unwind_section_is_not_read_whole);
	tcase_add_test(tests, hundreds_of_libraries_stall_nothing);
	tcase_add_test(tests, files_past_the_limit_of_descriptors_are_counted);
	tcase_add_test(tests, a_huge_binary_loses_no_samples);
}
