/* What record cannot do, it says in one line, with a remedy, before it spends any time. */
#include "support/recorded.h"

/* The hour would run into the test's time limit. Pid 1 is the profiler or its shell. */
#define ALONE "unshare --pid --fork --mount-proc "
#define RECORD WHOLESTACK " record -d 1h "

static const struct {
	const char *command;
	int status;
	const char *cause;
	const char *remedy;
} refusals[] = {
	{ ALONE "setpriv --reuid 65534 --inh-caps -all /proc/self/fd/3 record -d 1h 3<" WHOLESTACK,
	  1, "needs root", "sudo" },
	{ ALONE "sh -c 'mount -t tmpfs none /sys/kernel/btf && " RECORD "'", 1, "no BTF",
	  "CONFIG_DEBUG_INFO_BTF" },
	{ ALONE "strace -o /dev/null -e inject=openat2:error=ENOSYS " RECORD, 1, "openat2",
	  "seccomp" },
	{ ALONE "strace -o /dev/null -e inject=pidfd_open:error=ENOSYS " RECORD "-p 1", 1,
	  "pidfd_open", "seccomp" },
	{ ALONE "strace -f -o /dev/null -e inject=bpf:error=EPERM " RECORD, 1,
	  "no BPF program may be loaded", "seccomp" },
	{ ALONE "strace -f -o /dev/null -e inject=bpf:error=ENOSYS " RECORD, 1,
	  "no BPF program can be loaded", "CONFIG_BPF_SYSCALL" },
	{ ALONE RECORD "-p 4312", 1, "4312: no such process", "check the pid" },
	{ ALONE RECORD "--fast", 2, "--fast", "--help" },
	{ ALONE RECORD "-F 0", 2, "not '0'", "from 1 to" },
	{ ALONE RECORD "-e cpus", 2, "unknown event 'cpus'", "use one of cpu" },
	{ ALONE RECORD "-p 1 -- true", 2, "more than one target", "only one of" },
	{ ALONE RECORD "-o /proc/none/out.folded", 1, "/proc/none/out.folded", "another place" },
	{ ALONE RECORD "--stats /proc/none/stats.json", 1, "/proc/none/stats.json",
	  "another place" },
	{ ALONE RECORD "--cgroup /tmp", 1, "/tmp is not a cgroup", "/proc/PID/cgroup" },
	{ ALONE RECORD "-- no-such-command", 1, "cannot run no-such-command", "PATH" },
};

START_TEST(refuses_in_one_line)
{
	struct run refused = run("%s", refusals[_i].command);

	assert_contains(refused.err, refusals[_i].cause);
	assert_contains(refused.err, refusals[_i].remedy);
	ck_assert_str_eq(strchr(refused.err, '\n'), "\n");
	ck_assert_str_eq(refused.out, "");
	ck_assert_int_eq(refused.status, refusals[_i].status);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, refuses_in_one_line, 0, G_N_ELEMENTS(refusals));
}
