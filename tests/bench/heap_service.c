/* A leak of 1 kB a request in Flask under gunicorn: `heap -d` must name it while wrk runs. */
#include <signal.h>

#include "support/bench.h"

#define ADDRESS "127.0.0.1:39419"
#define PAGE "http://" ADDRESS "/items"

static struct child start_service(void)
{
	struct child server =
		child_start("/usr/bin/python3 -B -m gunicorn --chdir tests/programs/python/heap "
			    "--threads 4 --bind " ADDRESS " service:app 2>&1");

	while (!strstr(child_read_line(&server), "Booting worker"))
		;
	run_ok("curl --silent --fail --noproxy '*' " PAGE);
	return server;
}

static int64_t value_of(const char *line)
{
	return g_ascii_strtoll(strrchr(line, ' '), NULL, 10);
}

static const char *largest_line(const char *folded)
{
	g_auto(GStrv) lines = g_strsplit(folded, "\n", 0);
	const char *largest = " 0";

	for (char **line = lines; *line && **line; line++)
		if (value_of(*line) > value_of(largest))
			largest = *line;
	return g_intern_string(largest);
}

/* wrk prints its report when it is interrupted, with a line for each kind of failure. */
static const char *finish_load(struct child *load)
{
	g_autoptr(GString) report = g_string_new(NULL);

	kill(load->pid, SIGINT);
	for (int c; (c = fgetc(load->out)) != EOF;)
		g_string_append_c(report, (char)c);
	child_finish(load, 0);
	return g_intern_string(report->str);
}

START_TEST(a_leak_in_flask_is_the_largest_growth)
{
	struct child server = start_service();
	struct child load = child_start("wrk --threads 1 --connections 4 --duration 4m " PAGE);
	struct run growth = run_ok(WHOLESTACK " heap -p %d -d 30", server.pid);
	struct run heap = run_ok(WHOLESTACK " heap -p %d", server.pid);
	const char *report = finish_load(&load), *largest = largest_line(growth.out);
	const char *others = folded_select(heap.out, "^[^;]*;(?!service.AUDIT;)");

	child_finish(&server, SIGTERM);
	printf("%s%sThe largest growth: %s\n", report, growth.err, largest);
	printf("The leak's holder has %.1f%% of the growth\n",
	       100 * folded_share(growth.out, ";service.AUDIT;"));
	printf("Of the rest of the heap, %.1f%% has several holders and %.1f%% an unknown one\n",
	       100 * folded_share(others, ";\\[several holders\\];"),
	       100 * folded_share(others, ";\\[holder unknown\\];"));
	assert_contains(largest, ";service.AUDIT;list;service.Visit;details;[live str] ");
	assert_contains(report, "Requests/sec");
	ck_assert_msg(!strstr(report, "Socket errors") && !strstr(report, "Non-2xx"), "%s", report);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_leak_in_flask_is_the_largest_growth);
}
