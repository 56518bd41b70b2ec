/* Snapshots of a JVM's heap, held against what Holders.java planted and what jmap counts. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "support/runtime/java.h"

#define HEAP WHOLESTACK " heap --pause"
#define WORKER "\\[thread order-worker-of-the-shop-№1\\];"
#define LIST "java\\.util\\.ArrayList;"
#define AS_CONTAINER                                                                               \
	"setpriv --reuid 4312 --regid 4313 --clear-groups "                                        \
	"unshare --map-root-user --pid --fork --kill-child --mount-proc"
/* Not every version's tools find a socket in another mount namespace. */
#define JDK_TOOL "nsenter --mount --target %d $(dirname %s)/"
#define BOUND "mount --bind var /var/tmp; mount --bind tmp /tmp"

/* Its /tmp and /var/tmp are its own: with BOUND, the folders tmp and var of the test. */
static struct child start_jvm_with(const char *wrapper, const char *mounts, const char *flags)
{
	run_ok("mkdir -m 1777 %s %s && cp -r " BUILT_PROGRAM("java") " %s", scratch_path("tmp"),
	       scratch_path("var"), scratch_path("tmp/classes"));

	struct child jvm = child_start(
		"env -C %s %s unshare --mount sh -ec '%s; cd /; exec %s -Xmx64m -XX:-UsePerfData "
		"-XX:-PrintWarnings -XX:SoftRefLRUPolicyMSPerMB=100000 %s "
		"-cp /tmp/classes -Djava.library.path=/tmp/classes Holders'",
		scratch_path(""), wrapper, mounts, TEST_JAVA, flags);

	ck_assert_str_eq(child_read_line(&jvm), "ready");
	return jvm;
}

static struct child start_jvm(const char *flags)
{
	return start_jvm_with("", BOUND, flags);
}

/* Less the classes, and the socket that the JVM keeps once it listens. */
static const char *files_left(void)
{
	return run_ok("cd %s && find tmp var -mindepth 1 -name classes -prune -o ! -type s -print",
		      scratch_path(""))
		.out;
}

/* It answers, and has printed nothing else, such as its threads. */
static void finish_unharmed(struct child *jvm)
{
	fputs("\n", jvm->in);
	fflush(jvm->in);
	ck_assert_str_eq(child_read_line(jvm), "added");
	ck_assert_int_eq(child_finish(jvm, 0), 0);
	ck_assert_str_eq(files_left(), "");
}

static void assert_planted(const char *objects)
{
	static const struct {
		const char *holders, *class_name;
		int count;
	} planted[] = {
		{ "Holders\\.SESSIONS;java\\.util\\.HashMap;", "Session", 1000 },
		{ "Holders\\.TILL;Holders\\$Till;receipts;java\\.util\\.LinkedList;", "Receipt",
		  2000 },
		{ "Holders\\.callback;Holders\\$\\$Lambda;arg\\$1;" LIST, "Captured", 3000 },
		{ WORKER "java\\.lang\\.Thread;threadLocals;Holders\\.CURRENT;" LIST, "Context",
		  4000 },
		{ WORKER "Holders\\.work;" LIST, "Local", 5000 },
		{ "Holders\\.ring;", "Ring", 6000 },
		{ "Holders\\.cache;java\\.lang\\.ref\\.SoftReference;referent;" LIST, "Cached",
		  7000 },
		{ "", "Garbage", 0 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(planted); i++) {
		g_autofree char *leaf =
			g_strdup_printf("\\[live Holders\\$%s\\]", planted[i].class_name);
		g_autofree char *stack = g_strconcat("^java;", planted[i].holders, leaf, NULL);
		const char *lines = folded_select(objects, leaf);

		assert_between(folded_sum(lines, ""), planted[i].count, planted[i].count, lines);
		assert_between(folded_sum(lines, stack), planted[i].count, planted[i].count, lines);
	}
}

START_TEST(planted_objects_are_under_their_holders)
{
	struct child jvm = start_jvm("");
	const char *kept = scratch_path("kept.hprof");
	struct run heap = run_ok("umask 0; SUDO_UID=4312 SUDO_GID=4313 " HEAP
				 " -p %d --value objects --keep-dump %s -o - -o %s",
				 jvm.pid, kept, scratch_path("heap.pb.gz"));

	assert_planted(heap.out);
	ck_assert_msg(!strstr(heap.err, "could not be followed"), "%s", heap.err);
	ck_assert_str_eq(run_ok("stat -c '%%a %%u %%g' %s", kept).out, "600 4312 4313\n");
	ck_assert(g_str_equal(run_ok(WHOLESTACK " report --value objects %s", kept).out, heap.out));
	ck_assert(g_str_equal(run_ok("gzip -1 <%s | " WHOLESTACK " report -", kept).out,
			      run_ok(WHOLESTACK " report %s", scratch_path("heap.pb.gz")).out));
	/* Java 8 has two bytes for each character. */
	run_ok("tr -d '\\0' <%s | grep -c secret-999 && ! gunzip <%s | tr -d '\\0' | grep -q secret-",
	       kept, scratch_path("heap.pb.gz"));
	finish_unharmed(&jvm);
}
END_TEST

/* From a line of jmap's, whose names are the JVM's own. */
static void assert_class_total(const char *objects, const char *bytes, const char *line)
{
	char name[256];
	int64_t count, size;

	ck_assert_int_eq(sscanf(line, "%ld %ld %255s", &count, &size, name), 3);

	g_autofree char *leaf = g_strdup_printf("\\Q[live %s]\\E", name);

	assert_between(folded_sum(objects, leaf), 0.99 * (double)count, 1.01 * (double)count, line);
	assert_between(folded_sum(bytes, leaf), 0.99 * (double)size, 1.01 * (double)size, line);
}

START_TEST(totals_by_class_are_those_of_jmap)
{
	const char *const layouts[] = {
		"-XX:+UseG1GC",
		"-XX:+UseG1GC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers",
		java_version(TEST_JAVA) >= 25 ? "-XX:+UseG1GC -XX:+UseCompactObjectHeaders"
					      : "-XX:+UseG1GC -XX:ObjectAlignmentInBytes=32",
	};
	/* A dump lacks the static fields of archived classes that are not loaded. */
	g_autofree char *flags = g_strconcat("-Xshare:off -Dvirtual=true ", layouts[_i], NULL);
	struct child jvm = start_jvm(flags);
	const char *saved = scratch_path("heap.pb.gz");
	const char *bytes = run_ok(HEAP " -p %d -o - -o %s", jvm.pid, saved).out;
	const char *objects = run_ok(WHOLESTACK " report --value objects %s", saved).out;
	/* A collector's fillers, which a dump calls int[], come and go. Lambdas' names are merged.
	 */
	const char *classes =
		run_ok(JDK_TOOL
		       "jmap -J-XX:-UsePerfData -histo:live %d | sed -E 's/\\[L(.*);/\\1[]/; s/\\[B/byte[]/; "
		       "s/\\[C/char[]/; s/\\[J/long[]/' | awk '/^Total/ { print $2, $3, \"total\" } "
		       "/^ *[0-9]+:/ && $2 >= 300 && $4 !~ /^\\[I|Filler|Lambda/ { print $2, $3, $4 }'",
		       jvm.pid, TEST_JAVA, jvm.pid)
			.out;
	g_auto(GStrv) lines = g_strsplit(classes, "\n", 0);
	char **line = lines;

	ck_assert_int_ge(g_strv_length(lines), 20);
	for (; !g_str_has_suffix(*line, " total"); line++)
		assert_class_total(objects, bytes, *line);

	double total = g_ascii_strtod(strchr(*line, ' '), NULL);

	assert_between(folded_sum(bytes, ""), 0.99 * total, 1.01 * total, classes);
	finish_unharmed(&jvm);
}
END_TEST

START_TEST(two_dumps_of_the_jdks_own_tool_show_what_grew)
{
	struct child jvm = start_jvm("");
	/* It packs them from 15 on, each block by itself. */
	const char *option = java_version(TEST_JAVA) >= 15 ? "-gz=1" : "";

	run_ok(JDK_TOOL "jcmd %d GC.heap_dump %s /tmp/before", jvm.pid, TEST_JAVA, jvm.pid, option);
	for (int i = 0; i < 20; i++)
		child_step(&jvm);
	run_ok(JDK_TOOL "jcmd %d GC.heap_dump %s /tmp/after", jvm.pid, TEST_JAVA, jvm.pid, option);
	assert_planted(
		run_ok(WHOLESTACK " report --value objects %s", scratch_path("tmp/before")).out);
	assert_matches(run_ok(WHOLESTACK " diff --value objects -f folded %s %s",
			      scratch_path("tmp/before"), scratch_path("tmp/after"))
			       .out,
		       "^java;Holders\\.SESSIONS;.*;\\[live Holders\\$Session\\] 1000 3000$");
	child_finish(&jvm, 0);
}
END_TEST

/* Its /tmp is in memory, and it has no other folder to write to. */
START_TEST(a_jvm_in_a_container_is_read)
{
	struct child container = start_jvm_with(
		AS_CONTAINER,
		"mount -t tmpfs -o ro none /var/tmp; mount -t tmpfs none /tmp; cp -r tmp/classes /tmp",
		"");
	int pid = (int)strtol(run_ok("cat /proc/%d/task/*/children", container.pid).out, NULL, 10);

	assert_planted(run_ok(HEAP " -p %d --value objects", pid).out);
	ck_assert_str_eq(run_ok("LC_ALL=C ls -A /proc/%d/root/tmp", pid).out,
			 ".java_pid1\nclasses\n");
	finish_unharmed(&container);
}
END_TEST

static const struct {
	const char *flags, *mounts, *options, *message;
} refusals[] = {
	{ "", BOUND, "", "allow that with --pause" },
	{ "-XX:+DisableAttachMechanism", BOUND, "--pause", "without -XX:+DisableAttachMechanism" },
	{ "-Duncaught=true", BOUND, "--pause", "it does not catch SIGQUIT" },
	{ "", BOUND, "--pause --keep-dump /nonexistent/dump", "cannot write /nonexistent/dump" },
	{ "",
	  "mount -t tmpfs -o size=1m none /var/tmp; mount -t tmpfs -o size=2m none /tmp; "
	  "cp -r tmp/classes /tmp",
	  "--pause", "MB free and its /var/tmp has 1.0" },
};

START_TEST(a_refusal_leaves_the_jvm_alone)
{
	struct child jvm = start_jvm_with("", refusals[_i].mounts, refusals[_i].flags);
	struct run heap = run(WHOLESTACK " heap -p %d %s", jvm.pid, refusals[_i].options);

	ck_assert_int_ne(heap.status, 0);
	assert_contains(heap.err, refusals[_i].message);
	ck_assert_str_eq(run_ok("ls -A /proc/%d/root/tmp", jvm.pid).out, "classes\n");
	finish_unharmed(&jvm);
}
END_TEST

/* Such a JVM listens from its start, and SIGQUIT would end it. */
START_TEST(under_xrs_only_the_socket_is_used)
{
	struct child jvm = start_jvm("-Xrs");

	run_ok("until [ -S %s%d ]; do sleep 0.01; done", scratch_path("tmp/.java_pid"), jvm.pid);
	assert_planted(run_ok(HEAP " -p %d --value objects", jvm.pid).out);
	run_ok("rm %s%d", scratch_path("tmp/.java_pid"), jvm.pid);
	assert_contains(run(HEAP " -p %d", jvm.pid).err, "it was started with -Xrs");
	finish_unharmed(&jvm);
}
END_TEST

START_TEST(another_process_on_the_socket_is_told_nothing)
{
	struct child jvm = start_jvm("");
	struct sockaddr_un address = { AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	g_snprintf(address.sun_path, sizeof(address.sun_path), "%s%d",
		   scratch_path("tmp/.java_pid"), jvm.pid);
	ck_assert_int_eq(bind(listener, (struct sockaddr *)&address, sizeof(address)), 0);
	ck_assert_int_eq(listen(listener, 1), 0);
	assert_contains(run(HEAP " -p %d", jvm.pid).err, "another process is listening");
	ck_assert_int_eq(recv(accept(listener, NULL, NULL), &(char){ 0 }, 1, 0), 0);
	finish_unharmed(&jvm);
}
END_TEST

/* Stops the one thread that takes requests, so that a dump cannot finish. Gives its id. */
static int stop_listener(int pid)
{
	int tid = (int)strtol(
		run_ok("grep -l 'Attach Listener' /proc/%d/task/*/comm | cut -d/ -f5", pid).out,
		NULL, 10);

	ck_assert_int_eq(ptrace(PTRACE_SEIZE, tid, 0, 0), 0);
	ck_assert_int_eq(ptrace(PTRACE_INTERRUPT, tid, 0, 0), 0);
	ck_assert_int_eq(waitpid(tid, NULL, __WALL), tid);
	return tid;
}

START_TEST(a_profiler_that_is_ended_leaves_nothing)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGKILL };
	struct child jvm = start_jvm("");

	run_ok(HEAP " -p %d", jvm.pid);

	int listener = stop_listener(jvm.pid);

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		struct child heap =
			child_start("env --default-signal " HEAP " -p %d --keep-dump %s", jvm.pid,
				    scratch_path("var/kept"));

		ck_assert_str_eq(
			run_ok("cd %s; until folder=$(find tmp var -type d -name .whole\\* | grep .); "
			       "do sleep 0.01; done; echo data >$folder/part; "
			       "stat -c %%a $folder",
			       scratch_path(""))
				.out,
			"700\n");
		kill(heap.pid, signals[i]);
		/* Its output ends when its child has cleaned up. */
		ck_assert_int_eq(fgetc(heap.out), EOF);
		ck_assert_int_eq(child_finish(&heap, 0), 128 + signals[i]);
		ck_assert_str_eq(files_left(), "");
	}
	ck_assert_int_eq(ptrace(PTRACE_DETACH, listener, 0, 0), 0);
	assert_planted(run_ok(HEAP " -p %d --value objects", jvm.pid).out);
	finish_unharmed(&jvm);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, planted_objects_are_under_their_holders);
	tcase_add_loop_test(tests, totals_by_class_are_those_of_jmap, 0, 3);
	tcase_add_test(tests, two_dumps_of_the_jdks_own_tool_show_what_grew);
	tcase_add_test(tests, a_jvm_in_a_container_is_read);
	tcase_add_loop_test(tests, a_refusal_leaves_the_jvm_alone, 0, G_N_ELEMENTS(refusals));
	tcase_add_test(tests, under_xrs_only_the_socket_is_used);
	tcase_add_test(tests, another_process_on_the_socket_is_told_nothing);
	tcase_add_test(tests, a_profiler_that_is_ended_leaves_nothing);
}
