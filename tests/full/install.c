/* make install and the Debian package, in a mount namespace whose changes reach nobody else. */
#include "support/recorded.h"

/* The checkout is hidden before the installed program runs. */
static const char script[] =
	"set -eu; unset MAKEFLAGS SUDO_UID SUDO_GID\n"
	"mount -t tmpfs none /run && mount -t tmpfs none $1\n"
	"for folder in usr etc var; do\n"
	"	mkdir -p $1/$folder/upper $1/$folder/work\n"
	"	mount -t overlay none /$folder -o lowerdir=/$folder,upperdir=$1/$folder/upper,workdir=$1/$folder/work\n"
	"done\n"
	"checkout=$PWD; eval \"$2\" >&2\n"
	"mount -t tmpfs none \"$checkout\"; cd $1\n"
	"wholestack record -- rdoc -q -o pages /usr/lib/ruby/3.1.0/set.rb\n"
	"man -w wholestack >&2; systemd-analyze verify wholestack.service\n"
	"umount \"$checkout\"; cd \"$checkout\"; eval \"$3\" >&2\n"
	"find $1/usr/upper -name 'wholestack*' | sed 's/^/left behind: /' >&2\n";

static const struct {
	const char *install, *remove, *page;
} ways[] = {
	{ "make install BUILD=" BUILD_DIR, "make uninstall", "/usr/local/" },
	{ "make deb BUILD=" BUILD_DIR " && dpkg --no-triggers -i " BUILD_DIR "/wholestack_*.deb",
	  "dpkg --no-triggers -r wholestack", "/usr/share/man/man1/wholestack.1.gz" },
};

START_TEST(the_installed_program_profiles_rdoc_without_the_checkout)
{
	write_file(scratch_path("script"), script);

	struct run result = run_ok("mkdir %s && unshare --mount sh %s %s '%s' '%s'",
				   scratch_path("room"), scratch_path("script"),
				   scratch_path("room"), ways[_i].install, ways[_i].remove);

	ck_assert_int_gt(folded_sum(result.out, ";RDoc::RDoc#document;"), 0);
	assert_contains(result.err, ways[_i].page);
	ck_assert_msg(!strstr(result.err, "left behind") &&
			      !strstr(result.err, "wholestack.service:"),
		      "%s", result.err);
}
END_TEST

START_TEST(destdir_and_prefix_place_every_file)
{
	const char *root = scratch_path("a root");

	run_ok("make install BUILD=" BUILD_DIR " PREFIX=/opt/ws DESTDIR='%s'", root);
	assert_contains(run_ok("cat '%s/opt/ws/lib/systemd/system/wholestack.service'", root).out,
			"ExecStart=/opt/ws/bin/wholestack agent");
	assert_contains(run_ok("'%s/opt/ws/bin/wholestack' --version", root).out, "wholestack ");
	run_ok("make uninstall PREFIX=/opt/ws DESTDIR='%s'", root);
	ck_assert_str_eq(run_ok("find '%s' -type f", root).out, "");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_installed_program_profiles_rdoc_without_the_checkout, 0,
			    G_N_ELEMENTS(ways));
	tcase_add_test(tests, destdir_and_prefix_place_every_file);
}
