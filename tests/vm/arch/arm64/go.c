/* Go's changes of stack, which tests/e2e/native/go.c has for x86-64. */
#include "support/native/go_places.h"

START_TEST(each_instruction_has_the_callers_that_called_it)
{
	assert_go_steps_whole(GO_WITH_C, _i);
}
END_TEST

START_TEST(a_preempted_goroutine_has_its_callers)
{
	assert_go_preemption_whole(GO_WITH_C);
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
	assert_late_go_whole(PURE_GO, LATE_ON_SYSTEM_STACK);
	assert_late_go_whole(GO_WITH_C, LATE_IN_CALLBACK);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_instruction_has_the_callers_that_called_it, 0,
			    STEPPED_PLACES);
	tcase_add_test(tests, a_preempted_goroutine_has_its_callers);
	tcase_add_test(tests, a_new_thread_begins_in_clone_and_its_parent_goes_on);
	tcase_add_test(tests, samples_that_are_finished_late_cross_stacks);
}
