/* The static program, alone in a root that holds /proc, /sys and what a test puts there. */
#include <sched.h>
#include <sys/stat.h>

#include "support/agent/spools.h"
#include "support/receiver.h"
#include "support/recorded.h"
#include "support/terminal.h"

#define STATIC_PROGRAM BUILD_DIR "/wholestack-static"
#define BUSY_RUBY "ruby --disable-gems tests/programs/ruby/busy.rb"

static const char *inside(const char *path)
{
	g_autofree char *whole = g_strconcat("root", path, NULL);

	return scratch_path(whole);
}

/* The command line that runs the program there. The mounts and the network are the test's own. */
static const char *make_root(void)
{
	ck_assert_int_eq(unshare(CLONE_NEWNS | CLONE_NEWNET), 0);
	run_ok("mount --make-rprivate / && ip link set lo up && install -D " STATIC_PROGRAM
	       " %s && cd %s && mkdir proc sys && mount -t proc none proc && mount -t sysfs none sys",
	       inside("/wholestack"), inside(""));

	g_autofree char *command = g_strdup_printf("env -i %s %s /wholestack",
						   g_find_program_in_path("chroot"), inside(""));

	return g_intern_string(command);
}

static void put_file(const char *path, const char *text)
{
	run_ok("install -Dm644 /dev/null %s", inside(path));
	write_file(inside(path), text);
}

START_TEST(it_records_a_running_ruby_and_writes_the_page)
{
	struct child ruby = child_start(BUSY_RUBY);
	const char *alone = make_root();

	child_read_line(&ruby);

	struct run recording =
		run_ok("%s record -F 499 -d 1 -p %d -o /ruby.html -o /ruby.pb.gz", alone, ruby.pid);

	ck_assert_msg(!strstr(recording.err, "warning"), "%s", recording.err);
	assert_share(run_ok("%s report /ruby.pb.gz", alone).out,
		     "^ruby;_start;[^[]*;Kernel#loop;block in <main>.*;Busy#work", 0.9);
	/* The page holds its data encoded, so it is compared with the one that browsers test. */
	run_ok(WHOLESTACK " report %s -o %s && cmp %s %s", inside("/ruby.pb.gz"),
	       scratch_path("ruby.html"), scratch_path("ruby.html"), inside("/ruby.html"));
	assert_matches(run_ok("%s doctor -p %d", alone, ruby.pid).out, "^  ok +layout +checked");
}
END_TEST

START_TEST(it_probes_a_running_ruby)
{
	struct child ruby = child_start("ruby --disable-gems -e 'def work = Object.new; "
					"puts; $stdout.flush; loop { work }'");
	const char *alone = make_root();

	child_read_line(&ruby);
	assert_share(run_ok("%s record -e alloc -d 1 -p %d", alone, ruby.pid).out, ";Object#work;",
		     0.9);
}
END_TEST

START_TEST(top_needs_no_terminfo_and_no_locale)
{
	write_file(scratch_path("odd.rb"), "def 仕事é = loop {}\nputs\n$stdout.flush\n仕事é\n");

	struct child ruby = child_start("ruby --disable-gems %s", scratch_path("odd.rb"));
	g_autofree char *arguments = g_strdup_printf("-p %d", ruby.pid);

	child_read_line(&ruby);
	open_terminal_with(make_root(), arguments);
	press("", "FUNCTION");
	press("/ 事 Enter", "filter: 事\\n(?s).*Object#仕事é");
	press("Escape", "(?<!事)\\n.*PID");
	press("Right", "^ruby/\\d+  cpu");
	press("q", "^status 0");
}
END_TEST

START_TEST(options_and_help_are_utf8)
{
	const char *alone = make_root();

	put_file("/é.folded", "main;仕事 3\nmain;rest 4\n");
	ck_assert_str_eq(run_ok("%s report /é.folded --focus 事 -f folded", alone).out,
			 "main;仕事 3\n");
	ck_assert_str_eq(run_ok("%s record --help", alone).out,
			 run_ok(WHOLESTACK " record --help").out);
}
END_TEST

/* What the agent says. It ends with its target. */
static const char *send_a_period(const char *alone, const char *url)
{
	struct child perl = child_start("perl -e '<STDIN>; 1 while (times)[0] < 0.2'");
	struct child agent = profiler_start(
		"%s agent --ready-fd 3 -p %d --period 1h --flush-time 3s --otlp %s 2>%s", alone,
		perl.pid, url, scratch_path("messages"));

	child_finish(&perl, 0);
	child_finish(&agent, 0);
	return read_file(scratch_path("messages"));
}

static const char *const bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
};

START_TEST(it_trusts_the_systems_certificates)
{
	const char *alone = make_root(), *certificate = make_certificate("server.pem");
	struct receiver server = receiver_start(certificate);

	put_file(bundles[_i], read_file(certificate));

	const char *messages = send_a_period(alone, server.url);

	ck_assert_msg(*receiver_accepted(&server), "%s", messages);
}
END_TEST

START_TEST(it_trusts_no_others)
{
	const char *alone = make_root();
	struct receiver server = receiver_start(make_certificate("server.pem"));

	put_file(bundles[0], read_file(make_certificate("other.pem")));

	const char *messages = send_a_period(alone, server.url);

	assert_contains(messages, "SSL certificate problem");
	ck_assert_str_eq(receiver_accepted(&server), "");
}
END_TEST

static const struct {
	const char *path, *text;
} directories[] = {
	{ "/etc/hosts", "127.0.0.1 server.test\n" },
	{ "/etc/resolv.conf", "nameserver 127.0.0.2\n" },
};

START_TEST(host_names_need_no_module)
{
	const char *alone = make_root(), *certificate = make_certificate("server.pem");
	struct receiver server = receiver_start(certificate);
	struct child names =
		child_start("dnsmasq -d -C /dev/null --no-resolv --no-hosts -z -a "
			    "127.0.0.2 --local=/test/ --host-record=server.test,127.0.0.1 2>&1");
	g_autofree char *url = g_strconcat("https://server.test", strrchr(server.url, ':'), NULL);

	assert_contains(child_read_line(&names), "started");
	put_file(bundles[0], read_file(certificate));
	put_file("/etc/nsswitch.conf", "hosts: resolve myhostname\n");
	put_file(directories[_i].path, directories[_i].text);

	const char *messages = send_a_period(alone, url);

	ck_assert_msg(*receiver_accepted(&server), "%s", messages);
}
END_TEST

/* glibc would load a module for hesiod, which would find no such user. */
START_TEST(a_command_gets_its_users_groups_from_files)
{
	make_root();
	write_file(scratch_path("nsswitch.conf"), "passwd: hesiod\ngroup: hesiod\n");
	write_file(scratch_path("group"), "crew:x:4312:nobody\n");
	run_ok("for file in nsswitch.conf group; do mount --bind %s/$file /etc/$file || exit; done",
	       scratch_path(""));
	assert_matches(run_ok("SUDO_UID=65534 SUDO_GID=65534 " STATIC_PROGRAM
			      " record -o /dev/null -- grep Groups /proc/self/status")
			       .out,
		       "^Groups:\\s4312 65534 $");
}
END_TEST

START_TEST(it_is_small_and_states_its_licences)
{
	const char *licences = run_ok("%s --licenses", make_root()).out;
	g_autofree char *glibc = g_strdup_printf(
		"^  glibc +\\Q%s\\E +LGPL", run_ok("dpkg-query -Wf '${Version}' libc6-dev").out);
	struct stat status;

	ck_assert_int_eq(stat(STATIC_PROGRAM, &status), 0);
	ck_assert_int_lt(status.st_size, 15000000);
	assert_contains(licences, read_file("LICENSE"));
	assert_matches(licences, glibc);
	assert_matches(licences, "^  curl +7\\.88");
	assert_contains(licences, read_file("/usr/share/doc/libglib2.0-dev/copyright"));
	assert_contains(licences, read_file("/usr/share/common-licenses/LGPL-3"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, it_records_a_running_ruby_and_writes_the_page);
	tcase_add_test(tests, it_probes_a_running_ruby);
	tcase_add_test(tests, top_needs_no_terminfo_and_no_locale);
	tcase_add_test(tests, options_and_help_are_utf8);
	tcase_add_loop_test(tests, it_trusts_the_systems_certificates, 0, G_N_ELEMENTS(bundles));
	tcase_add_test(tests, it_trusts_no_others);
	tcase_add_loop_test(tests, host_names_need_no_module, 0, G_N_ELEMENTS(directories));
	tcase_add_test(tests, a_command_gets_its_users_groups_from_files);
	tcase_add_test(tests, it_is_small_and_states_its_licences);
}
