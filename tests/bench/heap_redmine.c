/* A leak of 1 kB a request in Redmine: whether `heap -d` finds it while the server is busy. */
#include <signal.h>

#include "support/bench.h"
#include "support/runtime/ruby.h"

#define LEAK "^[^;]*;Audit::TRAIL;Array;Audit::Entry;details;\\[live String\\]"

static struct child start_leaky_redmine(void)
{
	g_autofree char *path =
		g_canonicalize_filename("tests/programs/heap/ruby/leaky_redmine.ru", NULL);

	return redmine_start_from(path);
}

/* wrk reports when it is interrupted, and mentions failures only if there were any. */
static void finish_load(struct child *load)
{
	const char *line;

	kill(load->pid, SIGINT);
	while (!strstr(line = child_read_line(load), "Requests/sec"))
		if (strstr(line, "Non-2xx") || strstr(line, "Socket errors"))
			assert_matches(line, "connect 0, read 0, write 0");
	printf("%s, and none failed\n", line);
	child_finish(load, 0);
}

/* A first stretch of load fills the caches that Rails builds as it is used. */
START_TEST(the_leak_is_the_largest_growth)
{
	struct child puma = start_leaky_redmine();
	struct child load = redmine_load();
	const char *saved = scratch_path("growth.pb.gz");

	run_ok("sleep 10");

	struct run growth = run_ok(WHOLESTACK " heap -p %d -d 30 -o %s", puma.pid, saved);
	const char *largest =
		run_ok(WHOLESTACK " report %s | awk '{ print $NF, $0 }' | sort -rn | head -3 | "
				  "cut -d ' ' -f 2-",
		       saved)
			.out;

	finish_load(&load);

	const char *summary = run_ok(WHOLESTACK " report %s -f summary", saved).out;

	printf("%s%sThe stacks that grew most:\n%s", growth.err, summary, largest);
	assert_matches(summary, "GREW BY .*\n.*%  Audit::TRAIL ");
	ck_assert(g_regex_match_simple(LEAK, largest, 0, 0));

	const char *snapshot = run_ok(WHOLESTACK " heap -p %d", puma.pid).out;

	printf("Of %.0f MB, %.1f%% has several holders and %.1f%% an unknown one\n",
	       (double)folded_sum(snapshot, "") / 1e6,
	       100 * folded_share(snapshot, ";\\[several holders\\]"),
	       100 * folded_share(snapshot, ";\\[holder unknown\\]"));
	child_finish(&puma, SIGKILL);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_leak_is_the_largest_growth);
}
