/* A Ruby that is built against musl, as Alpine's is: the build 3.1-musl of builds.txt. */
#include "support/runtime/host.h"
#include "support/runtime/ruby.h"

START_TEST(stacks_equal_caller_locations)
{
	assert_contains(run_ok("%s -v", TEST_RUBY).out, "linux-musl");

	struct recorded places = record_ruby_places("");

	assert_whole(&places, 0.99);
	assert_ruby_places(places);
}
END_TEST

START_TEST(a_sleeping_thread_has_its_frames)
{
	struct recorded asleep = record(
		"-e wall --threads --frames lang -- %s -e "
		"'def nap = sleep(0.5); Thread.new { Thread.current.name = %%(napper); nap }.join'",
		TEST_RUBY);

	ck_assert_int_ge(
		folded_sum(asleep.folded,
			   ";napper[^;]*;.*block in <main> \\(-e\\);Object#nap;Kernel#sleep"),
		400000);
	ck_assert_int_ge(folded_sum(asleep.folded, ";<main> \\(-e\\);Thread#join"), 400000);
}
END_TEST

START_TEST(an_application_shows_around_its_ruby)
{
	g_autofree char *folder = g_path_get_dirname(TEST_RUBY);
	g_autofree char *build = g_strdup_printf(
		"musl-gcc -O2 -w -I%s/../include tests/programs/hosts/ruby.c %s/../lib/libruby.a",
		folder, folder);

	assert_host_program("ruby", build, "<main> \\(eval\\);Object#work;Kernel#callback");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_caller_locations);
	tcase_add_test(tests, a_sleeping_thread_has_its_frames);
	tcase_add_test(tests, an_application_shows_around_its_ruby);
}
