#include "support/runtime/perl.h"

const char *perl_config(const char *name)
{
	return run_ok("%s -MConfig -e 'print $Config{%s}'", TEST_PERL, name).out;
}

const char *perl_native_library(void)
{
	const char *source = scratch_path("Native.c"), *library = scratch_path("Native.so");

	/* An old build may have been configured where the C library still had this header. */
	write_file(scratch_path("xlocale.h"), "");
	run_ok("%s -MExtUtils::ParseXS -e 'ExtUtils::ParseXS->new->process_file("
	       "filename => shift, output => shift)' tests/programs/perl/Native.xs %s",
	       TEST_PERL, source);
	run_ok("gcc -O1 -w -shared -fPIC -D_GNU_SOURCE -D_REENTRANT -I%s/CORE %s -idirafter $(dirname %s) -o %s",
	       perl_config("archlibexp"), source, source, library);
	return library;
}

void assert_perl_places(const struct recorded *places)
{
	/*
	 * The process, folders, and `here` with all below; and what caller does not give: XS subs,
	 * and the first lines of anonymous ones.
	 */
	g_autoptr(GRegex) extras = g_regex_new(
		"^[^;\n]*;|(?<= \\()[^();\n]*/|;(List::Util::|Point::new)[^;]*|;Here::here .*"
		"|(?<=::__ANON__)@[0-9]+",
		G_REGEX_MULTILINE, 0, NULL);
	const char *spinning =
		folded_select(places->folded, "^[^;]*;[^[].*;Here::here [^;]*;Here::spin ");
	g_autofree char *ours = g_regex_replace(extras, spinning, -1, 0, "", 0, NULL);

	ck_assert_int_ge(strlen(places->run.out), 2000);
	assert_lines_within(ours, places->run.out, "recorded, but not caller's");
	assert_lines_within(places->run.out, ours, "caller's, but not recorded");
}

/* Another Perl borrows Debian's perltidy, which is pure Perl, and none of Debian's other modules.
 */
struct recorded record_perltidy(const char *options)
{
	run_ok("ln -sfn /usr/share/perl5/Perl %s", scratch_path("Perl"));
	return record("%s -- %s -I$(dirname %s) /usr/bin/perltidy -npro -st "
		      "/usr/share/perl/5.36/Math/BigFloat.pm",
		      options, TEST_PERL, scratch_path("Perl"));
}
