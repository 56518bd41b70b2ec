/* Requests in the page, top, the agent and the summary. */
#include <unistd.h>

#include "support/events.h"
#include "support/page/page.h"
#include "support/receiver.h"
#include "support/requests/link.h"
#include "support/terminal.h"

static struct server start_shop(void)
{
	return server_start("puma -q -t 2:2 -b tcp://127.0.0.1:%d tests/programs/servers/shop.ru");
}

static void visit(const struct server *shop)
{
	static const char *const lines[] = { "GET /cpu", "GET /sleep", "GET /sleep", NULL };

	g_array_unref(load_server(shop->port, lines, 30, 1));
}

START_TEST(the_summary_and_the_page_list_the_endpoints)
{
	struct server shop = start_shop();
	struct recorder recorder =
		recorder_start("--requests -e wall -F 499 -p %d", shop.child.pid);

	visit(&shop);
	server_stop(&shop);

	struct recorded wall = recorder_finish(&recorder, 0);
	const char *summary = folded_view(&wall, "-f summary");

	assert_matches(summary, "^ +20 +0 .* GET /sleep$");
	assert_matches(summary, "^GET /\\w+ spends \\d+% of its time ");
	assert_matches(summary, " -f requests$");
	browser_open(page_from("report %s", wall.saved));
	assert_matches(page_rows(), "% 20 0 \\d+ ms .* GET /sleep$");
	assert_matches(page_rows(), "% 10 0 \\d+ ms .* GET /cpu$");
	assert_contains(page_lines("#legend button"), "request\n");
}
END_TEST

START_TEST(top_lists_the_endpoints)
{
	struct server shop = start_shop();
	g_autofree char *arguments =
		g_strdup_printf("--requests --window 5m -p %d", shop.child.pid);

	open_terminal(arguments);
	press("", "q quit");
	visit(&shop);
	press("", "^ +20 +0 .* GET /sleep$");
	press("q", "30 requests(?s).*^status 0");
	server_stop(&shop);
}
END_TEST

START_TEST(the_agent_sends_the_endpoint_and_keeps_the_requests)
{
	struct server shop = start_shop();
	struct receiver receiver = receiver_start(NULL);
	struct child agent = profiler_start(
		WHOLESTACK
		" agent --requests -F 499 --period 300ms --ready-fd 3 -p %d --dir %s --pyroscope %s 2>&1",
		shop.child.pid, scratch_path("profiles"), receiver.url);

	visit(&shop);
	server_stop(&shop);
	ck_assert_int_eq(child_finish(&agent, 0), 0);

	const char *bodies = receiver_accepted(&receiver);
	g_autoptr(GString) labels = g_string_new(NULL);

	assert_matches(run_ok(WHOLESTACK " report -f requests %s", scratch_path("profiles")).out,
		       "^ +10 +0 .* GET /cpu$");
	for (guint i = 0; i < receiver.requests->len; i++)
		g_string_append(labels, g_array_index(receiver.requests, struct received, i).head);
	assert_matches(labels->str, "endpoint.{1,4}GET /cpu");
	assert_lacks(labels->str, "request_id");
	ck_assert_str_eq(run("zcat %s | grep -ac request_id", bodies).out, "0\n");
}
END_TEST

START_TEST(a_profile_without_requests_says_how_to_get_them)
{
	static const char *const options[] = { "-f requests", "--requests", "--request x",
					       "--slowest 1" };

	for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
		struct run report = run("echo 'a;b 1' | " WHOLESTACK " report %s", options[i]);

		ck_assert_int_eq(report.status, 1);
		assert_contains(report.err, "record it with --requests");
	}
	assert_contains(refusal(2, "--slowest 51 -- true"), "from 1 to 50");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_summary_and_the_page_list_the_endpoints);
	tcase_add_test(tests, top_lists_the_endpoints);
	tcase_add_test(tests, the_agent_sends_the_endpoint_and_keeps_the_requests);
	tcase_add_test(tests, a_profile_without_requests_says_how_to_get_them);
}
