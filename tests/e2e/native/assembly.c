/* Hand-written assembly, whose frames are described in unusual ways or not at all. */
#include "support/native/stepper.h"
#include "support/recorded.h"

#define LIBRARIES BUILT_PROGRAM("native/libraries")
#define FRAMES BUILT_PROGRAM("native/frames")
#define IN_LIBRARY ";(lib(crypto|gmp|jpeg)\\.so|__gmpn_)[^;]*$"

enum {
	/* The first of the works, one from each library. */
	SAMPLED_WORKS = 3
};

static const char *const works[] = {
	"aes-128-gcm", "gmp", "jpeg", "aes-128-xts", "chacha20-poly1305", "sha512", "montgomery",
};

START_TEST(each_instruction_of_a_library_has_the_callers_that_called_it)
{
	struct stepped stepped = step_through(LIBRARIES " %s 0", works[_i]);

	assert_every_step_whole(stepped);
	ck_assert_int_gt(folded_sum(stepped.whole_stacks, ";main.*" IN_LIBRARY), 100);
}
END_TEST

START_TEST(samples_in_a_library_reach_main)
{
	const char *folded = record("-F 1999 -- " LIBRARIES " %s 0.3", works[_i]).folded;

	assert_share(folded_select(folded, IN_LIBRARY),
		     "^libraries;(_start;[^[]*;main|[^;[]*;_dl_init|[^;[]*;_dl_start);", 0.99);
}
END_TEST

/* Unlike a library's, these do not depend on what the processor can do. */
static const char *const shapes[] = { "scratch", "indexed", "preserved", "realigned", "table" };

START_TEST(each_shape_of_frame_is_walked)
{
	struct stepped stepped = step_through(FRAMES " %s", shapes[_i]);
	g_autofree char *stack = g_strdup_printf(";main;%s;leaf$", shapes[_i]);

	assert_every_step_whole(stepped);
	ck_assert_int_gt(folded_sum(stepped.whole_stacks, stack), 0);
}
END_TEST

static const char *const unknowable[] = { "stale", "unbalanced" };

START_TEST(a_frame_that_cannot_be_known_is_marked)
{
	struct stepped stepped = step_through(FRAMES " %s", unknowable[_i]);
	g_autofree char *stack = g_strdup_printf("^%s@\\w+;leaf@", unknowable[_i]);

	ck_assert_str_eq(stepped.wrong_stacks, "");
	ck_assert_int_gt(folded_sum(stepped.marked_stacks, stack), 0);
}
END_TEST

static const char *const clone_arguments[] = { "", " process" };

START_TEST(a_new_thread_begins_in_clone_and_its_parent_goes_on)
{
	const char *program = scratch_path("new_thread");
	g_autofree char *command = g_strconcat(program, clone_arguments[_i], NULL);

	run_ok("gcc -O2 -D_GNU_SOURCE tests/programs/native/new_thread.c -o %s", program);

	struct stepped stepped = step_after_clone(command);

	assert_every_step_whole(stepped);
	ck_assert_int_ge(folded_sum(stepped.whole_stacks, "^[^;]*$"), 5);
	ck_assert_int_ge(folded_sum(stepped.whole_stacks, "^_start.*;main;"), 5);
}
END_TEST

static const char *const plt_options[] = { "", "-fcf-protection -Wl,-z,ibtplt" };

/* As lld links. The call is the first, so it goes through the dynamic loader. */
START_TEST(a_plt_with_no_unwind_information_is_walked)
{
	const char *program = scratch_path("caller");

	run_ok("echo 'int getppid(void); int main(void) { asm(\"int3\"); getppid(); asm(\"int3\"); }' | "
	       "gcc -O2 %s -Wl,--no-ld-generated-unwind-info,-z,lazy -x c - -o %s",
	       plt_options[_i], program);

	struct stepped stepped = step_through("%s", program);

	assert_every_step_whole(stepped);
	/* Three instructions of its own entry, and two of the first. */
	ck_assert_int_ge(folded_sum(stepped.whole_stacks, ";main;(caller|getppid@plt)$"), 5);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_instruction_of_a_library_has_the_callers_that_called_it, 0,
			    G_N_ELEMENTS(works));
	tcase_add_loop_test(tests, samples_in_a_library_reach_main, 0, SAMPLED_WORKS);
	tcase_add_loop_test(tests, a_new_thread_begins_in_clone_and_its_parent_goes_on, 0,
			    G_N_ELEMENTS(clone_arguments));
	tcase_add_loop_test(tests, a_plt_with_no_unwind_information_is_walked, 0,
			    G_N_ELEMENTS(plt_options));
	tcase_add_loop_test(tests, each_shape_of_frame_is_walked, 0, G_N_ELEMENTS(shapes));
	tcase_add_loop_test(tests, a_frame_that_cannot_be_known_is_marked, 0,
			    G_N_ELEMENTS(unknowable));
}
