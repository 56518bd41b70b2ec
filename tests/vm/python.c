/* Python's walker under the oldest kernel. */
#include "support/runtime/python.h"

START_TEST(stacks_equal_tracebacks)
{
	assert_python_places("/usr/bin/python3", 199);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_tracebacks);
}
