/* Go's changes of stack, which tests/e2e/native/go.c has for x86-64. */
#include "support/native/go_places.h"
#include "support/recorded.h"

START_TEST(each_instruction_has_the_callers_that_called_it)
{
	assert_go_steps_whole(GO_WITH_C);
}
END_TEST

START_TEST(a_new_thread_begins_in_clone_and_its_parent_goes_on)
{
	assert_go_clone_whole(PURE_GO);
}
END_TEST

/* g is in a register, and in thread-local storage only with cgo. */
START_TEST(samples_that_are_finished_late_cross_stacks)
{
	const char *folded = plain_names(
		record_while_stopped("-F 199", PURE_GO " vdso 0.5 && " GO_WITH_C " callback 0.5")
			.folded);

	assert_share(folded_select(folded, "^switches;"), "^(?!.*\\[unwind failed)", 0.99);
	assert_some(folded, FROM_MAIN "main.inVdso;.*time.now;.*(clock_gettime|vdso)");
	assert_some(folded, FROM_MAIN ".*(" CALL_OF_C ".*" CALLBACK ".*){2}");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, each_instruction_has_the_callers_that_called_it);
	tcase_add_test(tests, a_new_thread_begins_in_clone_and_its_parent_goes_on);
	tcase_add_test(tests, samples_that_are_finished_late_cross_stacks);
}
