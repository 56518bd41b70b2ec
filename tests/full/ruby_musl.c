/* A Ruby that is built against musl, as Alpine's is. `make test-full` builds it, unless given
 * BUILDS. */
#include "support/runtime/host.h"
#include "support/runtime/ruby.h"

static char *installation(void)
{
	return g_strconcat(g_getenv("WHOLESTACK_CACHE") ?: "/var/cache/wholestack",
			   "/ruby-3.1-musl", NULL);
}

START_TEST(stacks_equal_caller_locations)
{
	g_autofree char *folder = installation();
	g_autofree char *ruby = g_strconcat(folder, "/bin/ruby", NULL);

	assert_contains(run_ok("%s -v", ruby).out, "linux-musl");
	g_setenv("TEST_RUBY", ruby, TRUE);

	struct recorded places = record_ruby_places("");
	/* musl's own functions, which begin every native stack, have no unwind information. */
	g_autofree char *unmarked =
		text_without(places.folded, ";\\[unwind failed: no unwind information\\]");

	places.folded = unmarked;
	assert_ruby_places(places);
}
END_TEST

START_TEST(a_sleeping_thread_has_its_frames)
{
	g_autofree char *folder = installation();
	struct recorded asleep = record(
		"-e wall --threads --frames lang -- %s/bin/ruby -e "
		"'def nap = sleep(0.5); Thread.new { Thread.current.name = %%(napper); nap }.join'",
		folder);

	ck_assert_int_ge(
		folded_sum(asleep.folded,
			   ";napper[^;]*;.*block in <main> \\(-e\\);Object#nap;Kernel#sleep"),
		400000);
	ck_assert_int_ge(folded_sum(asleep.folded, ";<main> \\(-e\\);Thread#join"), 400000);
}
END_TEST

START_TEST(an_application_shows_around_its_ruby)
{
	g_autofree char *folder = installation();
	g_autofree char *build = g_strdup_printf(
		"musl-gcc -O2 -w -I%s/include tests/programs/hosts/ruby.c %s/lib/libruby.a", folder,
		folder);

	assert_host_program("ruby", build, "<main> \\(eval\\);Object#work;Kernel#callback");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, stacks_equal_caller_locations);
	tcase_add_test(tests, a_sleeping_thread_has_its_frames);
	tcase_add_test(tests, an_application_shows_around_its_ruby);
}
