/* The agent's CPU time in user space at 99 Hz. Both builds watch the same program at the same time.
 */
#include "support/bench.h"
#include "support/runtime/java.h"
#include "support/runtime/ruby.h"

enum {
	PERIOD_SECONDS = 10
};

static void compare(const char *workload, int pid)
{
	g_autofree char *name = g_strconcat("The agent in user space, on ", workload, NULL);
	struct child agents[BUILDS];
	double shares[BUILDS][ROUNDS];

	/* Apart, or one would find the caches warmed by the other. */
	for (enum build build = 0; build < BUILDS; build++) {
		agents[build] = agent_start(build, pid, PERIOD_SECONDS);
		g_usleep(PERIOD_SECONDS * G_USEC_PER_SEC / 3);
	}
	/* Their starts and first periods are left out. */
	g_usleep(PERIOD_SECONDS * G_USEC_PER_SEC);
	for (int round = 0; round < ROUNDS; round++) {
		double before[BUILDS];

		for (int build = 0; build < BUILDS; build++)
			before[build] = cpu_seconds_of(agents[build].pid);
		g_usleep(PERIOD_SECONDS * G_USEC_PER_SEC);
		for (int build = 0; build < BUILDS; build++)
			shares[build][round] = 100 *
					       (cpu_seconds_of(agents[build].pid) - before[build]) /
					       PERIOD_SECONDS;
	}
	for (int build = 0; build < BUILDS; build++)
		ck_assert_int_eq(child_finish(&agents[build], SIGINT), 0);
	print_comparison(name, shares, "% of a core");
}

START_TEST(redmine)
{
	struct child puma = redmine_start();
	struct child load = redmine_load();

	compare("Redmine", puma.pid);
	child_finish(&load, SIGKILL);
	child_finish(&puma, SIGKILL);
}
END_TEST

/* The shell runs the command over and over, until it is told to end. */
static void compare_on_command(const char *workload, const char *command)
{
	struct child shell = child_start(
		"sh -c 'trap \"exit 0\" TERM; while %s; do :; done; exit 1' >/dev/null 2>&1",
		command);

	compare(workload, shell.pid);
	ck_assert_int_eq(child_finish(&shell, SIGTERM), 0);
}

START_TEST(rdoc)
{
	compare_on_command("rdoc", "rdoc3.1 -q --dry-run /usr/lib/ruby/3.1.0/rubygems");
}
END_TEST

START_TEST(perltidy)
{
	compare_on_command("perltidy", "perltidy -npro -st /usr/share/perl/5.36/Math/BigFloat.pm");
}
END_TEST

START_TEST(lib2to3)
{
	compare_on_command("lib2to3", "/usr/bin/python3 -W ignore -m lib2to3 -p "
				      "/usr/lib/python3.11/email /usr/lib/python3.11/asyncio");
}
END_TEST

START_TEST(javac)
{
	g_autofree char *command = javac_command(TEST_JAVA, "");

	compare_on_command("javac", command);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, redmine);
	tcase_add_test(tests, rdoc);
	tcase_add_test(tests, perltidy);
	tcase_add_test(tests, lib2to3);
	tcase_add_test(tests, javac);
}
