/* A coroutine whose first function has its own address for a return address. */
#include "support/recorded.h"

START_TEST(a_stack_that_was_entered_by_a_return_is_whole)
{
	struct recorded spun =
		record("-F 199 -- " BUILD_DIR "/tests/programs/native/entered_by_return");

	assert_share(folded_select(spun.folded, ";spin"), "^[^;]*;first_function;spin", 0.99);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_stack_that_was_entered_by_a_return_is_whole);
}
