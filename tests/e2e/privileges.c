/* Recording with capabilities instead of root, and what doctor says of machines and processes. */
#include "support/recorded.h"

#define LEAST "+bpf,+perfmon,+checkpoint_restore"
#define FOR_ALL_NAMES LEAST ",+sys_ptrace,+dac_read_search,+syslog"
#define BUSY_RUBY "ruby --disable-gems tests/programs/ruby/busy.rb"

/* By descriptor, since that user may not reach the checkout. */
static struct run run_as_nobody(const char *capabilities, const char *arguments)
{
	return run("setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps %s "
		   "--ambient-caps %s /proc/self/fd/3 3<" WHOLESTACK " %s",
		   capabilities, capabilities, arguments);
}

START_TEST(three_capabilities_record_ones_own_processes)
{
	struct run own = run_as_nobody(LEAST, "record -F 999 -- perl -e 'sub work { $s += $_ for 1 "
					      ".. 9999 } work while (times)[0] < 0.3'");

	ck_assert_msg(own.status == 0, "%s", own.err);
	assert_share(own.out, ";main::work", 0.8);
	assert_contains(own.err, "CAP_SYS_PTRACE");
}
END_TEST

START_TEST(six_capabilities_record_anyones)
{
	struct child ruby = child_start(BUSY_RUBY);
	struct child dd = child_start("dd if=/dev/urandom of=/dev/null bs=1M");

	child_read_line(&ruby);

	g_autofree char *arguments =
		g_strdup_printf("record -F 499 -d 1 -p %d,%d", ruby.pid, dd.pid);
	struct run others = run_as_nobody(FOR_ALL_NAMES, arguments);

	assert_share(folded_select(others.out, "^ruby;"), ";Busy#work", 0.9);
	assert_share(folded_select(others.out, "^dd;"), ";read;.*;vfs_read_\\[k\\]", 0.8);
	ck_assert_msg(!strstr(others.err, "CAP_"), "%s", others.err);
}
END_TEST

static const struct {
	const char *capabilities, *arguments, *message;
} wants[] = {
	{ "+perfmon,+checkpoint_restore", "record -- true", "CAP_BPF: run with sudo" },
	{ "+bpf,+checkpoint_restore", "record -- true", "CAP_PERFMON: run with sudo" },
	{ "+bpf,+perfmon", "record -- true", "CAP_CHECKPOINT_RESTORE: run with sudo" },
	{ FOR_ALL_NAMES, "record -e malloc -- true", "which probes need.*run with sudo" },
};

START_TEST(a_missing_privilege_is_named)
{
	struct run refused = run_as_nobody(wants[_i].capabilities, wants[_i].arguments);

	ck_assert_int_eq(refused.status, 1);
	assert_matches(refused.err, wants[_i].message);
}
END_TEST

START_TEST(doctor_gives_each_fault_a_remedy)
{
	struct run nobody = run_as_nobody("-all", "doctor");
	struct run no_btf =
		run("unshare --mount sh -c 'mount -t tmpfs none /sys/kernel/btf && " WHOLESTACK
		    " doctor'");
	struct run gone = run("unshare --pid --fork --mount-proc " WHOLESTACK " doctor -p 4312");

	assert_matches(nobody.out, "^  FAULT  privileges .*run with sudo$");
	assert_matches(no_btf.out, "^  FAULT  BTF .*CONFIG_DEBUG_INFO_BTF");
	assert_matches(gone.out, "^  FAULT  process .*no such process");
	ck_assert(nobody.status == 1 && no_btf.status == 1 && gone.status == 1);
}
END_TEST

START_TEST(a_kernel_is_not_judged_by_its_version)
{
	const char *findings = run_ok("setarch --uname-2.6 " WHOLESTACK " doctor").out;

	assert_matches(findings, "^  ok +kernel +Linux 2\\.6\\.");
	assert_matches(findings, "^  ok +features ");
	assert_matches(findings, "^  ok +sampling +[1-9]");
}
END_TEST

static const struct {
	const char *command, *runtime, *event;
} patients[] = {
	{ BUSY_RUBY, "ruby 3\\.1", "ok +-e alloc +\\d+ probe sites" },
	{ "perl tests/programs/untidy/asleep.pl", "perl 5\\.36",
	  "note +-e gc +it counts references" },
	{ "/usr/bin/python3 -B tests/programs/python/asleep.py", "python 3\\.11", "ok +-e gvl" },
	{ "/usr/lib/jvm/java-17-openjdk-amd64/bin/java tests/programs/untidy/Asleep.java",
	  "java 17", "ok +-e gc +\\d+ probe sites" },
};

START_TEST(doctor_knows_a_runtime_and_its_events)
{
	struct child patient = child_start("%s", patients[_i].command);

	child_read_line(&patient);

	const char *findings = run_ok(WHOLESTACK " doctor -p %d", patient.pid).out;

	assert_matches(findings, "^  ok +sampling +[1-9]");
	assert_matches(findings, patients[_i].runtime);
	assert_matches(findings, "^  ok +layout +checked");
	assert_matches(findings, patients[_i].event);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, three_capabilities_record_ones_own_processes);
	tcase_add_test(tests, six_capabilities_record_anyones);
	tcase_add_loop_test(tests, a_missing_privilege_is_named, 0, G_N_ELEMENTS(wants));
	tcase_add_test(tests, doctor_gives_each_fault_a_remedy);
	tcase_add_test(tests, a_kernel_is_not_judged_by_its_version);
	tcase_add_loop_test(tests, doctor_knows_a_runtime_and_its_events, 0,
			    G_N_ELEMENTS(patients));
}
