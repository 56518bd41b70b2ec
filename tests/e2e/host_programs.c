/* Applications that link Debian's Python or Perl statically. tests/full has one with Ruby. */
#include "support/runtime/host.h"

#define BUILD "gcc -O1 -w tests/programs/hosts/"

START_TEST(an_application_shows_around_its_python)
{
	g_autofree char *build =
		g_strconcat(BUILD "python.c -no-pie $(pkg-config --cflags python3) "
				  "-l:libpython3.11.a -lm -lz -lexpat -fuse-ld=",
			    _i ? "gold" : "bfd", NULL);

	assert_host_program("python", build, "<module> \\(<string>\\);work");
}
END_TEST

START_TEST(an_application_shows_around_its_perl)
{
	assert_host_program("perl",
			    BUILD "perl.c $(/usr/bin/perl -MExtUtils::Embed -e ccopts) "
				  "-l:libperl.a -lm -l:libcrypt.so.1",
			    "<main>[^;]*;main::work;main::callback");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, an_application_shows_around_its_python, 0, 2);
	tcase_add_test(tests, an_application_shows_around_its_perl);
}
