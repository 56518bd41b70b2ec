/* The other events and commands, on Node.js. */
#include <signal.h>

#include "support/events.h"
#include "support/requests/client.h"
#include "support/runtime/node.h"

static struct server start_server(const char *seconds_to_block)
{
	struct server server = { child_start("%s %s", node_command("", "server.js"),
					     seconds_to_block) };

	server.port = (int)strtol(child_read_line(&server.child), NULL, 10);
	return server;
}

START_TEST(collections_agree_with_the_performance_observer)
{
	struct recorded gc = record_node("-e gc", "", "collects.js 0.3");

	assert_node_collections(&gc);
}
END_TEST

START_TEST(time_in_the_collector_is_marked_below_its_cause)
{
	struct recorded cpu = record_node("-F 1999 --frames lang", "", "collects.js 0.3");

	ck_assert_int_gt(folded_sum(cpu.folded, ";makeGarbage.*;\\[gc\\]$"), 0);
	assert_share(folded_select(cpu.folded, ";collectByHand"), ";\\[gc\\]$", 0.5);
	assert_matches(folded_view(&cpu, "-f summary"), "Parts: .*GC \\d+%");
}
END_TEST

START_TEST(wall_time_sets_the_idle_event_loop_apart)
{
	struct server server = start_server("0.2");
	struct recorder recorder = recorder_start("-e wall -p %d", server.child.pid);

	g_array_unref(load_server(
		server.port, (const char *[]){ "GET /later", "GET /later", "GET /block", NULL }, 3,
		1));

	struct recorded wall = recorder_finish(&recorder, SIGINT);
	const char *summary = folded_view(&wall, "-f summary");

	server_stop(&server);
	ck_assert_int_ge(folded_sum(wall.folded, ";handle;block;wait;"), 190000);
	ck_assert_int_ge(folded_sum(wall.folded, ";uv_run;.*epoll_p?wait"), 90000);
	assert_matches(summary, "without .* of idling");
	assert_matches(summary, " block +.*server.js:6$");
	ck_assert_msg(!strstr(summary, "epoll") && !strstr(summary, "uv_"), "%s", summary);
}
END_TEST

START_TEST(dump_and_doctor_look_into_a_waiting_process)
{
	struct child node = child_start("%s", node_command("", "split.js 0"));
	const char *dump;

	child_read_line(&node);
	/* It has said that it is ready, but may not be reading yet. */
	do
		dump = run_ok(WHOLESTACK " dump --frames lang -p %d", node.pid).out;
	while (!strstr(dump, "    readSync"));
	assert_matches(dump,
		       "^    readSync \\(node:fs:\\d+\\)\n    waitForLine \\(.*harness.js:14\\)\n"
		       "    ready \\(.*harness.js:23\\)\n    \\(anonymous\\) \\(.*split.js:11\\)$");
	ck_assert_msg(!strstr(dump, "[unwind failed"), "%.3000s", dump);

	const char *doctor = run(WHOLESTACK " doctor -p %d", node.pid).out;

	assert_matches(doctor, "javascript \\d+ \\(V8 [0-9.]+\\) in ");
	assert_contains(doctor, "checked against the live process");
	assert_contains(run(WHOLESTACK " heap -p %d", node.pid).err, "try 'record -e rss'");
	child_finish(&node, SIGKILL);
}
END_TEST

START_TEST(own_code_leaves_out_node_and_packages)
{
	const char *package = scratch_path("node_modules/left"), *main = scratch_path("main.js");

	g_mkdir_with_parents(package, 0700);
	write_file(g_build_filename(package, "index.js", NULL),
		   "exports.pad = function pad() { while (process.cpuUsage().user < 4e5); };\n");
	write_file(main, "(function label() { require('left').pad(); })();\n");

	struct recorded cpu = record("-F 999 -- %s %s", TEST_NODE, main);

	assert_contains(folded_view(&cpu, "--lines"), ";pad (left/index.js:1)");
	assert_share(folded_select(folded_view(&cpu, "--own"), ";label"),
		     "^[^;]*;\\(anonymous\\) \\([^;]*main.js[^;]*;label[^;]*$", 0.9);
	assert_matches(folded_view(&cpu, "-f summary"), "Libraries: .*left \\d+%");

	const char *folder = scratch_path("periods");

	run_ok(WHOLESTACK " agent --period 1h --dir %s -- %s %s", folder, TEST_NODE, main);
	assert_contains(run_ok(WHOLESTACK " report %s --label runtime=javascript", folder).out,
			";pad");
}
END_TEST

START_TEST(requests_are_counted_and_have_stacks_where_those_are_certain)
{
	static const char *const lines[] = { "GET /items/7", "GET /later", "GET /fail", NULL };
	struct server server = start_server("0");
	struct recorder recorder = recorder_start("--requests -F 999 -p %d", server.child.pid);
	g_autoptr(GArray) exchanges = load_server(server.port, lines, 30, _i ? 1 : 3);

	server_stop(&server);

	struct recorded cpu = recorder_finish(&recorder, 0);
	g_autoptr(Profile) profile = read_saved(&cpu);
	struct agreement agreement = compare_logs(exchanges, profile);
	const char *rendering = folded_select(cpu.folded, ";render");

	ck_assert_msg(!agreement.missing && !agreement.extra && agreement.off <= 1, "%s",
		      folded_view(&cpu, "-f requests"));
	ck_assert_int_gt(folded_sum(rendering, ""), 0);
	assert_share(rendering,
		     _i ? "^[^;]*;\\[GET /items/:id\\];"
			: "^[^;]*;\\[(GET /items/:id|several requests)\\];",
		     0.98);
}
END_TEST

START_TEST(other_events_refuse_with_an_alternative)
{
	static const char *const cases[][2] = { { "alloc", "-e gc" }, { "calls", "-e cpu" } };
	g_autofree char *arguments = g_strdup_printf("-e %s -- %s -e 0", cases[_i][0], TEST_NODE);

	assert_contains(refusal(1, arguments), cases[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, collections_agree_with_the_performance_observer);
	tcase_add_test(tests, time_in_the_collector_is_marked_below_its_cause);
	tcase_add_test(tests, wall_time_sets_the_idle_event_loop_apart);
	tcase_add_test(tests, dump_and_doctor_look_into_a_waiting_process);
	tcase_add_test(tests, own_code_leaves_out_node_and_packages);
	tcase_add_loop_test(tests, requests_are_counted_and_have_stacks_where_those_are_certain, 0,
			    2);
	tcase_add_loop_test(tests, other_events_refuse_with_an_alternative, 0, 2);
}
