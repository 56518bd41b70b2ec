/* C with no frame pointers and with signed return addresses, as each compiler lays out a frame. */
#include <sys/auxv.h>

#include "support/native/stepper.h"
#include "support/recorded.h"

enum {
	PLACES = 4,
	/* HWCAP_PACA, which the headers of another processor lack. */
	SIGNS_ADDRESSES = 1 << 30,
};

static const char *const programs[] = { BUILT_PROGRAM("native/own_backtraces-gcc"),
					BUILT_PROGRAM("native/own_backtraces-clang") };

START_TEST(this_processor_signs_return_addresses)
{
	ck_assert(getauxval(AT_HWCAP) & SIGNS_ADDRESSES);
}
END_TEST

START_TEST(samples_have_the_callers_of_the_programs_own_backtraces)
{
	struct recorded places = record("-F 299 -- %s 0.5", programs[_i]);
	g_auto(GStrv) backtraces = g_strsplit(places.run.out, "\n", 0);
	int64_t matched = 0;

	ck_assert_int_eq(g_strv_length(backtraces), PLACES + 1);
	for (int i = 0; i < PLACES; i++) {
		g_autoptr(GString) pattern = g_string_new(backtraces[i]);

		g_string_replace(pattern, "?", "[^;]+", 0);
		g_string_append(g_string_prepend(pattern, "^[^;]+;"), ";leaf(;|$)");
		ck_assert_msg(folded_sum(places.folded, pattern->str), "no %s in\n%s", pattern->str,
			      places.folded);
		matched += folded_sum(places.folded, pattern->str);
	}
	ck_assert_int_eq(matched, folded_sum(places.folded, ";leaf(;|$)"));
	assert_whole(&places, 0.99);
}
END_TEST

START_TEST(each_instruction_has_the_callers_that_called_it)
{
	struct stepped stepped = step_through("%s", programs[_i]);

	assert_every_step_whole(stepped);
	ck_assert_int_gt(folded_sum(stepped.whole_stacks, ";growing_frame;large_frame;place;leaf$"),
			 0);
	ck_assert_int_gt(folded_sum(stepped.whole_stacks, ";__kernel_rt_sigreturn;handle;place$"),
			 0);
}
END_TEST

START_TEST(a_new_thread_begins_in_clone_and_its_parent_goes_on)
{
	struct stepped stepped = step_after_clone(BUILT_PROGRAM("native/new_thread"));

	assert_every_step_whole(stepped);
	ck_assert_int_ge(folded_sum(stepped.whole_stacks, "^[^;]*$"), 5);
	ck_assert_int_ge(folded_sum(stepped.whole_stacks, "^_start.*;main;"), 5);
}
END_TEST

/* The assembler's mark for the start of code is at the same address as this function. */
START_TEST(the_first_function_of_a_section_has_its_own_name)
{
	assert_share(record("-- " BUILT_PROGRAM("awkward") " cold 1").folded, ";main;.*seldom;burn",
		     0.5);
}
END_TEST

static const char *const awkward_places[][2] = {
	{ "vdso", ";main;in_vdso(;|$)" },
	{ "plt", ";main;in_plt(;|$)" },
	{ "context", "^awkward;__startcontext;.*burn" },
};

START_TEST(awkward_places_are_whole)
{
	struct recorded awkward =
		record("-F 299 -- " BUILT_PROGRAM("awkward") " %s 1.5", awkward_places[_i][0]);

	assert_share(awkward.folded, awkward_places[_i][1], 0.8);
	assert_whole(&awkward, 0.99);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, this_processor_signs_return_addresses);
	tcase_add_loop_test(tests, samples_have_the_callers_of_the_programs_own_backtraces, 0,
			    G_N_ELEMENTS(programs));
	tcase_add_loop_test(tests, each_instruction_has_the_callers_that_called_it, 0,
			    G_N_ELEMENTS(programs));
	tcase_add_test(tests, the_first_function_of_a_section_has_its_own_name);
	tcase_add_test(tests, a_new_thread_begins_in_clone_and_its_parent_goes_on);
	tcase_add_loop_test(tests, awkward_places_are_whole, 0, G_N_ELEMENTS(awkward_places));
}
