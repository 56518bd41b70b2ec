/* --requests on real servers, against the client's own log. */
#include "support/events.h"
#include "support/requests/client.h"

#define SERVERS "tests/programs/servers"
#define PUMA(options) "puma -q " options " -b tcp://127.0.0.1:%d " SERVERS "/shop.ru"
#define PYTHON "/usr/bin/python3 -B -m "
#define GUNICORN(options)                                                                          \
	PYTHON "gunicorn --chdir " SERVERS " -b 127.0.0.1:%d " options " shop:wsgi"

static const struct {
	const char *command;
	bool has_lock;
} servers[] = {
	{ PUMA("-t 6:6"), true },
	/* More connections than threads, so that its reactor reads. */
	{ PUMA("-w 2 -t 2:2") },
	{ GUNICORN("-w 2") },
	{ GUNICORN("--threads 6"), true },
	{ "starman --workers 6 --listen 127.0.0.1:%d " SERVERS "/shop.psgi" },
	{ "/usr/lib/jvm/java-17-openjdk-amd64/bin/java -cp " BUILT_PROGRAM("java") " WebShop %d",
	  true },
};

static const char *const mix[] = { "GET /cpu",     "GET /sleep",
				   "GET /lock",    "GET /items/7?key=secret",
				   "GET /lock",    "GET /fail",
				   "POST /upload", "GET /big",
				   "GET /lock",    NULL };

static struct recorded record_load(struct server *server, const char *options,
				   const char *const *lines, unsigned count, unsigned connections)
{
	g_array_unref(load_server(server->port, lines, 20, connections));

	struct recorder recorder =
		recorder_start("--requests %s -p %d", options, server->child.pid);
	g_autoptr(GArray) exchanges = load_server(server->port, lines, count, connections);

	/* The client may have an answer before the server's write has returned. */
	server_stop(server);

	struct recorded recorded = recorder_finish(&recorder, 0);
	g_autoptr(Profile) profile = read_saved(&recorded);
	struct agreement agreement = compare_logs(exchanges, profile);

	ck_assert_msg(!agreement.missing && !agreement.extra, "%u missing, %u extra: %s",
		      agreement.missing, agreement.extra, folded_view(&recorded, "-f requests"));
	/* A busy machine can stop a server after TCP has read the time, and before the packet
	 * leaves. */
	ck_assert_msg(agreement.off <= count / 100, "%u are off, by up to %.2f ms", agreement.off,
		      agreement.worst_ms);
	return recorded;
}

/* The function's time is under its endpoint, and under no other. */
static void assert_own_name(const char *folded, const char *function, const char *path,
			    double least)
{
	g_autofree char *inside = g_strdup_printf("[;.:]%s(_\\[[ij]\\])?(;|$)", function);
	g_autofree char *own = g_strdup_printf("^[^;]*;\\[GET %s\\];", path);
	const char *stacks = folded_select(folded, inside);

	ck_assert_int_gt(folded_sum(stacks, ""), 0);
	assert_share(stacks, own, least);
	ck_assert_str_eq(folded_select(folded_reject(stacks, own), "^[^;]*;\\[(GET|POST) "), "");
}

START_TEST(counts_latencies_and_stacks_agree_with_the_client)
{
	struct server server = server_start(servers[_i].command);
	struct recorded wall = record_load(&server, "-e wall", mix, 450, 6);

	assert_own_name(wall.folded, "compute", "/cpu", 0.98);
	assert_own_name(wall.folded, "doze", "/sleep", 0.98);
	if (servers[_i].has_lock)
		assert_own_name(wall.folded, "queue_up", "/lock", 0.98);
	ck_assert_int_gt(folded_sum(wall.folded, "^[^;]*;\\[idle\\];"), 0);
	assert_matches(folded_view(&wall, "-f requests"), "^ +50 +50 .* GET /fail$");
}
END_TEST

START_TEST(an_event_loop_has_stacks_only_where_they_are_certain)
{
	struct server server = server_start(PYTHON "uvicorn --app-dir " SERVERS
						   " --port %d --lifespan off shop:asgi");
	struct recorded cpu = record_load(&server, "-F 999",
					  (const char *[]){ "GET /cpu", "GET /sleep", "GET /sleep",
							    "POST /upload", "GET /fail", NULL },
					  100, _i ? 1 : 3);

	assert_own_name(cpu.folded, "compute", "/cpu", _i ? 0.98 : 0);
	assert_own_name(cpu.folded, "before_dozing", "/sleep", _i ? 0.98 : 0);
	ck_assert_int_eq(folded_sum(cpu.folded, "\\[several requests\\]") > 0, !_i);
}
END_TEST

START_TEST(one_slow_request_among_5000_is_found_with_its_function)
{
	enum {
		COUNT = 5000
	};
	struct server server = server_start(PUMA("-t 4:4"));
	g_autofree const char **lines = g_new0(const char *, COUNT + 1);

	for (int i = 0; i < COUNT; i++) {
		g_autofree char *line = g_strdup_printf("GET /items/%d", i);

		lines[i] = g_intern_string(line);
	}

	struct recorded wall = record_load(&server, "-e wall --timeline", lines, COUNT, 2);
	const char *trace = folded_view(&wall, "--slowest 1 -f trace");

	assert_share(folded_view(&wall, "--slowest 1"), ";Shop.stumble;", 0.9);
	assert_matches(folded_view(&wall, "--slowest 1 -f summary"), "\\* +(block in )?Shop.burn ");
	assert_contains(trace, "\"Shop.stumble\"");
	ck_assert_ptr_null(strstr(trace, "Puma::Server#handle_servers"));
}
END_TEST

START_TEST(allocations_and_collections_have_their_request)
{
	struct server server = server_start(PUMA("-t 2:2"));
	struct recorded recorded = record_load(&server, _i ? "-e gc" : "-e alloc", mix, 180, 4);

	assert_own_name(recorded.folded, "compute", "/cpu", 0.98);
	if (_i)
		assert_matches(folded_view(&recorded, "-f gc"), "fell inside requests");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, counts_latencies_and_stacks_agree_with_the_client, 0,
			    G_N_ELEMENTS(servers));
	tcase_add_loop_test(tests, an_event_loop_has_stacks_only_where_they_are_certain, 0, 2);
	tcase_add_test(tests, one_slow_request_among_5000_is_found_with_its_function);
	tcase_add_loop_test(tests, allocations_and_collections_have_their_request, 0, 2);
}
