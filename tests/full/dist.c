/* What make dist leaves: its files, and the image and the DaemonSet that are made of them. */
#include <sys/stat.h>

#include "base/version.h"
#include "support/recorded.h"

#define DIST BUILD_DIR "/dist"
#define POD "0f8fad5b-d9cb-469f-a165-70867728950e"

static const struct {
	const char *program, *architecture, *machine;
} processors[] = {
	{ DIST "/wholestack-x86_64", "amd64", "X86-64" },
	{ DIST "/wholestack-aarch64", "arm64", "AArch64" },
};

START_TEST(each_processor_has_a_static_program_and_a_package_of_it)
{
	const char *program = processors[_i].program, *files = scratch_path("files");
	g_autofree char *package = g_strdup_printf(DIST "/wholestack_" WHOLESTACK_VERSION "_%s.deb",
						   processors[_i].architecture);
	const char *headers = run_ok("readelf -Whld %s", program).out;
	const char *fields = run_ok("dpkg-deb -f %s", package).out;
	struct stat status;

	ck_assert_int_eq(stat(program, &status), 0);
	ck_assert_int_lt(status.st_size, 15000000);
	assert_contains(headers, processors[_i].machine);
	ck_assert_msg(!strstr(headers, "INTERP") && !strstr(headers, "NEEDED"), "%s", headers);
	assert_contains(fields, processors[_i].architecture);
	ck_assert_ptr_null(strstr(fields, "Depends:"));
	run_ok("dpkg-deb -x %s %s && cmp %s %s/usr/bin/wholestack", package, files, program, files);
	assert_lines_within("./lib/systemd/system/wholestack.service\n"
			    "./usr/share/bash-completion/completions/wholestack\n"
			    "./usr/share/doc/wholestack/docs/install.md\n"
			    "./usr/share/man/man1/wholestack.1.gz\n",
			    run_ok("cd %s && find . -type f", files).out, "not in the package");
	assert_matches(run_ok("cat %s/usr/share/doc/wholestack/copyright", files).out,
		       "^MIT License$(?s).*^  glibc .*GNU LESSER GENERAL PUBLIC LICENSE");
}
END_TEST

START_TEST(every_file_has_its_checksum)
{
	ck_assert_str_eq(
		run_ok("cd " DIST " && sha256sum -c SHA256SUMS | sed 's/: OK$//' | sort").out,
		run_ok("ls " DIST " | grep -vx SHA256SUMS | sort").out);
}
END_TEST

/* The node is a set of namespaces, with a pod of Ruby. Its files are in $1. */
static const char node[] =
	"set -eu\n"
	"for folder in /run /var/lib /dev/shm; do mount -t tmpfs none $folder; done\n"
	"umount -R /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup\n"
	"enter() { mkdir /sys/fs/cgroup/$1; echo 0 >/sys/fs/cgroup/$1/cgroup.procs; }\n"
	"enter system\n"
	"podman='podman --storage-driver=vfs --cgroup-manager=cgroupfs --events-backend=none'\n"
	"$podman build -q -f packaging/Containerfile -t wholestack " BUILD_DIR " >&2\n"
	"(enter pod" POD "; exec ruby tests/programs/ruby/busy.rb) >/dev/null &\n"
	"$podman run -d --name=agent --pull=never --network=none --pids-limit=0 \\\n"
	"	--read-only-tmpfs=false $(cat $1/arguments) >&2\n"
	"until ls $1/var/lib/wholestack | grep -q pb.gz; do\n"
	"	$podman inspect -f '{{.State.Running}}' agent | grep -q true || break; sleep 1\n"
	"done\n"
	"$podman stop agent >&2; $podman logs agent >&2\n"
	"$podman inspect -f '{{.State.ExitCode}}' agent\n";

START_TEST(the_daemonsets_container_profiles_another_pod)
{
	const char *files = scratch_path("node");

	write_file(scratch_path("node.sh"), node);
	run_ok("mkdir -p %s/var/log/pods/shop_web_" POD " && scripts/toolchain.sh go run -C "
	       "tests/full/daemonset . $PWD/packaging/daemonset.yaml %s >%s/arguments",
	       files, files, files);

	struct run agent =
		run("top=$(findmnt -nft cgroup2 -o TARGET)/wholestack-test-$$; mkdir $top && "
		    "(echo 0 >$top/cgroup.procs && exec unshare --pid --fork --mount-proc --cgroup "
		    "--kill-child sh %s %s); find $top -depth -type d -delete",
		    scratch_path("node.sh"), files);

	ck_assert_msg(g_str_equal(agent.out, "0\n"), "%s", agent.err);
	assert_share(run_ok(WHOLESTACK " report %s/var/lib/wholestack --label host=node-1 --label "
				       "k8s_namespace=shop --label k8s_pod=web",
			    files)
			     .out,
		     "^ruby;_start;[^[]*;Kernel#loop;block in <main>.*;Busy#work", 0.9);
}
END_TEST

START_TEST(a_misspelt_field_of_the_daemonset_would_be_noticed)
{
	struct run check =
		run("sed s/hostPID/hostPid/ packaging/daemonset.yaml | scripts/toolchain.sh "
		    "go run -C tests/full/daemonset . /dev/stdin %s",
		    scratch_path("node"));

	assert_contains(check.err, "unknown field \"spec.template.spec.hostPid\"");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_processor_has_a_static_program_and_a_package_of_it, 0,
			    G_N_ELEMENTS(processors));
	tcase_add_test(tests, every_file_has_its_checksum);
	tcase_add_test(tests, the_daemonsets_container_profiles_another_pod);
	tcase_add_test(tests, a_misspelt_field_of_the_daemonset_would_be_noticed);
}
