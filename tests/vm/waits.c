/* Each of the programs that waits need, on the oldest kernel. */
#include "support/waits.h"

START_TEST(wall_adds_up)
{
	assert_stuck_threads_add_up();
}
END_TEST

START_TEST(lock_finds_mutexes)
{
	assert_mutex_waits();
}
END_TEST

START_TEST(gvl_is_what_ruby_measures)
{
	assert_gvl_waits(TEST_RUBY, 2, "");
}
END_TEST

START_TEST(dump_shows_each_state)
{
	assert_native_dump();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, wall_adds_up);
	tcase_add_test(tests, lock_finds_mutexes);
	tcase_add_test(tests, gvl_is_what_ruby_measures);
	tcase_add_test(tests, dump_shows_each_state);
}
