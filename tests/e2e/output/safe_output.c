/* What a run leaves behind, whose it is, and where it may be led. */
#include "support/recorded.h"

#define SHOP "tests/data/shop-format-1.pb.gz"
#define SUDO "SUDO_UID=65534 SUDO_GID=65534 "
#define AS_OTHER "setpriv --reuid 4312 --regid 4312 --clear-groups "
#define SORTER BUILT_PROGRAM("sorter")

START_TEST(under_sudo_every_file_is_the_users)
{
	const char *folder = scratch_path("");

	run_ok(SUDO WHOLESTACK " record -o %s/a.folded -o %s/a.pb.gz --stats %s/a.json -- true",
	       folder, folder, folder);
	run_ok(SUDO WHOLESTACK " report " SHOP " -o %s/b.html", folder);
	run_ok(SUDO WHOLESTACK " agent -F 999 --dir %s/new/periods -- perl -e '1 for 1 .. 3e6'",
	       folder);
	assert_matches(run_ok("find %s -mindepth 1 -printf '%%U:%%G %%y\\n' | sort", folder).out,
		       "\\A(65534:65534 d\n){2}(65534:65534 f\n){5}\\z");
}
END_TEST

/* In a folder that everyone may write to, beside private/, which holds a file and a pipe. */
static const struct {
	const char *planting;
	const char *command;
} plantings[] = {
	{ "ln -s private/file out", "report -f folded $SHOP -o out" },
	{ "ln -s private/new out", "report -f folded $SHOP -o out" },
	{ "ln -s private/pipe out", "report -f folded $SHOP -o out" },
	{ "ln -s private out", "report -f folded $SHOP -o out/file" },
	{ "ln -s private/file out", "report -f folded $SHOP -o own-link" },
	{ "mkfifo out", "report -f folded $SHOP -o out" },
	{ "ln -s private/pipe out", "record --stats out -- true" },
	{ "ln -s private out", "agent --dir out/periods -- true" },
};

START_TEST(what_another_user_planted_is_not_followed)
{
	const char *folder = scratch_path("");

	run_ok("cd %s && chmod 1777 . && mkdir -m 700 private && echo mine >private/file && "
	       "mkfifo private/pipe && ln -s out own-link && " AS_OTHER "%s",
	       folder, plantings[_i].planting);

	struct run refused =
		run("SHOP=$PWD/" SHOP "; program=$(realpath " WHOLESTACK "); cd %s && $program %s",
		    folder, plantings[_i].command);

	ck_assert_int_eq(refused.status, 1);
	assert_contains(refused.err, "belongs to another user");
	ck_assert_str_eq(run_ok("cd %s/private && ls -A && cat file", folder).out,
			 "file\npipe\nmine\n");
}
END_TEST

START_TEST(own_links_and_descriptors_lead_where_they_should)
{
	const char *folder = scratch_path(""), *expected = run_ok(WHOLESTACK " report " SHOP).out;

	run_ok("cd %s && mkdir real && ln -s real link && ln -s /proc/self/fd/1 stdout", folder);
	run_ok(WHOLESTACK " report " SHOP " -f folded -o %s/link/a -o %s/stdout >%s/b", folder,
	       folder, folder);
	ck_assert_str_eq(read_file(scratch_path("real/a")), expected);
	ck_assert_str_eq(read_file(scratch_path("b")), expected);
	ck_assert_str_eq(run_ok(WHOLESTACK " report " SHOP " -f folded -o %s/stdout", folder).out,
			 expected);
}
END_TEST

/* bpftool's words for each program, map and link that a process holds. */
static char **bpf_objects_of(int pid)
{
	return g_strsplit(run_ok("sed -n 's/^\\(prog\\|map\\|link\\)_id:\\s*/\\1 show id /p' "
				 "/proc/%d/fdinfo/* 2>/dev/null | sort -u | head -c -1",
				 pid)
				  .out,
			  "\n", 0);
}

/* The code of a process's Ruby, with any breakpoints, as a checksum. */
static const char *ruby_code_of(int pid)
{
	return run_ok("perl -e 'open M, \"/proc/%d/mem\"; for (`cat /proc/%d/maps`) { next unless "
		      "/(\\w+)-(\\w+) r-xp.*libruby/; sysseek M, hex $1, 0; sysread M, $code, "
		      "hex($2) - hex $1 or die; print $code }' | cksum",
		      pid, pid)
		.out;
}

START_TEST(a_killed_recording_leaves_nothing)
{
	static const char *const events[] = { "cpu", "usdt:ruby:raise" };
	struct child ruby = child_start(
		"ruby --disable-gems -e 'puts; $stdout.flush; gets; 1 / 0 rescue exit 7'");

	child_read_line(&ruby);

	const char *code = ruby_code_of(ruby.pid);
	struct recorder recorder = recorder_start("-e %s -p %d", events[_i], ruby.pid);
	g_auto(GStrv) objects = bpf_objects_of(recorder.child.pid);

	ck_assert_uint_ge(g_strv_length(objects), 10);
	ck_assert_int_eq(g_str_equal(code, ruby_code_of(ruby.pid)), _i == 0);
	run_ok("/usr/sbin/bpftool %s", objects[0]);
	child_finish(&recorder.child, SIGKILL);
	/* The kernel frees them a moment later. The test's time limit ends a wait in vain. */
	for (char **object = objects; *object; object++)
		while (run("/usr/sbin/bpftool %s", *object).status == 0)
			g_usleep(10000);
	ck_assert_str_eq(ruby_code_of(ruby.pid), code);
	ck_assert_int_eq(child_finish(&ruby, 0), 7);
	ck_assert_str_eq(run_ok("ls -A %s", scratch_path("")).out, "recording-0.log\n");
}
END_TEST

START_TEST(nothing_sampled_is_a_valid_profile)
{
	struct child sleeper = child_start("sh -c 'echo; read line'");

	child_read_line(&sleeper);

	struct recorded empty = record("-F 1 -d 50ms -p %d", sleeper.pid);

	child_finish(&sleeper, 0);
	ck_assert_str_eq(empty.folded, "");
	assert_matches(empty.run.err, "0 samples in .*too little CPU");
	ck_assert_str_eq(run_ok(WHOLESTACK " report %s", empty.saved).out, "");
}
END_TEST

START_TEST(a_signal_ends_a_recording_and_not_its_target)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct child sorter = child_start("sh -c 'read go; " SORTER " 0.1; echo done; read end'");
	struct recorder recorder = recorder_start("-F 997 -d 1h -p %d", sorter.pid);

	fputs("go\n", sorter.in);
	fflush(sorter.in);
	while (!g_str_equal(child_read_line(&sorter), "done"))
		;

	struct recorded cut = recorder_finish(&recorder, signals[_i]);

	assert_share(cut.folded, ";sort_once", 0.5);
	ck_assert_str_eq(run_ok(WHOLESTACK " report %s", cut.saved).out, cut.folded);
	ck_assert_int_eq(child_finish(&sorter, SIGKILL), 128 + SIGKILL);
}
END_TEST

/* The pipe has lost its reader before the profiler starts. */
#define INTO_BROKEN_PIPE                                                                           \
	"perl -e 'pipe R, W; close R; open STDERR, q(>&W); $SIG{PIPE} = q(DEFAULT); exec @ARGV' "

START_TEST(a_recording_outlives_the_reader_of_its_messages_and_its_command_is_unchanged)
{
	const char *saved = scratch_path("saved.folded");
	struct run result = run(INTO_BROKEN_PIPE WHOLESTACK
				" record -F 99 -F 999 -o %s -- perl -e '1 for 1 .. 3e6; warn'",
				saved);

	ck_assert_int_eq(result.status, 128 + SIGPIPE);
	assert_matches(read_file(saved), "^perl;");
}
END_TEST

START_TEST(closed_standard_descriptors_are_given_to_no_file)
{
	const char *saved = scratch_path("saved.folded");

	run_ok(WHOLESTACK " record -F 999 -o %s -- sh -c 'for fd in 0 1 2; do "
			  "[ -e /proc/$$/fd/$fd ] && exit 9; done; exec " SORTER
			  " 0.1' <&- >&- 2>&-",
	       saved);
	ck_assert_str_eq(run("grep -cv '^\\(sorter\\|sh\\|wholestack\\);.* [0-9]*$' %s", saved).out,
			 "0\n");
	assert_contains(read_file(saved), ";sort_once");
}
END_TEST

static const struct {
	const char *arguments, *message;
} closings[] = {
	{ "record -- true >&-", "the standard output is not open for writing" },
	{ "report " SHOP " >&-", "the standard output is not open for writing" },
	{ "report " SHOP " -f folded -o /dev/stdout >&-", "cannot write /dev/stdout" },
	{ "report <&-", "cannot read the standard input: Bad file descriptor" },
	{ "--version >&-", "cannot write to stdout" },
};

START_TEST(a_closed_descriptor_that_is_needed_is_named)
{
	struct run result = run(WHOLESTACK " %s", closings[_i].arguments);

	ck_assert_int_eq(result.status, 1);
	assert_contains(result.err, closings[_i].message);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, under_sudo_every_file_is_the_users);
	tcase_add_loop_test(tests, what_another_user_planted_is_not_followed, 0,
			    G_N_ELEMENTS(plantings));
	tcase_add_test(tests, own_links_and_descriptors_lead_where_they_should);
	tcase_add_loop_test(tests, a_killed_recording_leaves_nothing, 0, 2);
	tcase_add_test(tests, nothing_sampled_is_a_valid_profile);
	tcase_add_loop_test(tests, a_signal_ends_a_recording_and_not_its_target, 0, 3);
	tcase_add_test(
		tests,
		a_recording_outlives_the_reader_of_its_messages_and_its_command_is_unchanged);
	tcase_add_test(tests, closed_standard_descriptors_are_given_to_no_file);
	tcase_add_loop_test(tests, a_closed_descriptor_that_is_needed_is_named, 0,
			    G_N_ELEMENTS(closings));
}
