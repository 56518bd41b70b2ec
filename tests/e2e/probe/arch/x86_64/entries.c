/* Where the probe at a function's entry goes, so that the kernel need not step through it. */
#include <fcntl.h>
#include <unistd.h>

#include "elf/calls/entry.h"
#include "support/events.h"

/* Each takes one argument. The probe belongs at the label "here". */
static const struct {
	const char *body, *cold_part;
} functions[] = {
	{ "here: push %rbx; test %rdi, %rdi; jz 1f; 1: pop %rbx; ret" },
	{ "endbr64; here: push %rbx; pop %rbx; jmp *%rax" },
	{ "endbr64; test %rdi, %rdi; here: jz 1f; nop; 1: ret" },
	{ "cmp $4096, %rdi; here: ja 9f; ret", "9: ret" },
	{ "mov %rdi, %rax; shr $26, %rax; mov (%rax), %rdx; here: jmp 9f", "9: ret" },
	{ "test %rdi, %rdi; here: jz function; ret" },
	/* The argument, the stack pointer or memory has changed by the first branch. */
	{ "here: endbr64; add $16, %rdi; jz 1f; 1: ret" },
	{ "here: endbr64; sub $8, %rsp; jz 1f; 1: add $8, %rsp; ret" },
	{ "here: endbr64; xchg %rax, (%rdi); jz 1f; 1: ret" },
	{ "here: endbr64; mov %rdi, %fs:16; jz 1f; 1: ret" },
	/* One call may pass the branch twice. */
	{ "here: endbr64; 1: test %rdi, %rdi; jz 1b; ret" },
	{ "here: test %rdi, %rdi; 1: jz 2f; jmp 1b; 2: ret" },
	{ "here: endbr64; 1: test %rdi, %rdi; jz 9f; ret", "9: jmp 1b" },
	{ "here: test %rdi, %rdi; jz 1f; jmp *%rax; 1: ret" },
	{ "here: test %rdi, %rdi; jz 1f; .byte 6; 1: ret" },
	/* There is no better place. */
	{ "here: endbr64; mov %rdi, %rax; ret" },
	{ "here: endbr64; call 9f; ret", "9: ret" },
};

START_TEST(the_probe_moves_only_where_it_sees_the_same)
{
	const char *source = scratch_path("function.s"), *library = scratch_path("function.so");
	g_autofree char *text =
		g_strdup_printf("function: .cfi_startproc; %s; .cfi_endproc\n"
				".size function, . - function\n"
				".cfi_startproc; %s; .cfi_endproc\n",
				functions[_i].body, functions[_i].cold_part ?: "ret");

	write_file(source, text);
	run_ok("cc -shared -nostdlib %s -o %s", source, library);

	int fd = open(library, O_RDONLY | O_CLOEXEC);
	g_autoptr(ElfFile) file = elf_file_open(fd, NULL);
	struct probe_site site = { PROBE_HIT, .arguments = { function_argument(1) } };

	ck_assert_uint_eq(cheapest_entry(file, elf_file_symbol(file, "function"), &site),
			  elf_file_symbol(file, "here")->address);
	close(fd);
}
END_TEST

/* As Ubuntu and Fedora build theirs: each function begins with endbr64. */
START_TEST(an_allocator_with_landing_pads_is_counted_to_the_byte)
{
	const char *program = scratch_path("allocator");

	run_ok("cc -O2 -fcf-protection tests/programs/allocator.c -o %s", program);

	struct recorded all = record("-e malloc -i 1 %s -- %s", _i ? "--live" : "", program);

	assert_whole(&all, 1);
	ck_assert_int_eq(folded_sum(all.folded, ";leak;malloc$"), _i ? 2010 : 42010);
	ck_assert_int_eq(folded_sum(all.folded, ";leak_zeros;calloc$"), 300);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_probe_moves_only_where_it_sees_the_same, 0,
			    G_N_ELEMENTS(functions));
	tcase_add_loop_test(tests, an_allocator_with_landing_pads_is_counted_to_the_byte, 0, 2);
}
