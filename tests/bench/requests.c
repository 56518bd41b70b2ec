/* What --requests costs a server and a bystander, and how its log compares with a client's. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/bench.h"
#include "support/events.h"
#include "support/requests/link.h"
#include "support/runtime/ruby.h"

enum {
	CALLS = 200000,
};

static struct link pair;
static int zeros;

static void call_nothing(void)
{
	syscall(SYS_getppid);
	syscall(SYS_getppid);
}

static void read_zeros(void)
{
	char byte;

	for (int i = 0; i < 2; i++)
		if (read(zeros, &byte, 1) != 1)
			ck_abort();
}

static void use_socket(void)
{
	char byte = 0;

	if (write(pair.client, &byte, 1) != read(pair.server, &byte, 1))
		ck_abort();
}

/* The least of several tries, since the machine only ever adds to it. Each turn is two calls. */
static double ns_per_call(void (*turn)(void))
{
	double least = G_MAXDOUBLE;

	for (int try = 0; try < 20; try++) {
		gint64 start = g_get_monotonic_time();

		for (int i = 0; i < CALLS / 40; i++)
			turn();
		least = MIN(least, (double)(g_get_monotonic_time() - start) * 1000 * 20 / CALLS);
	}
	return least;
}

START_TEST(a_bystanders_system_calls)
{
	static const struct {
		const char *name;
		void (*turn)(void);
	} kinds[] = { { "getppid", call_nothing },
		      { "read of /dev/zero", read_zeros },
		      { "write or read of TCP", use_socket } };
	struct child target = child_start("sleep 1000");
	double added[G_N_ELEMENTS(kinds)][ROUNDS];

	zeros = open("/dev/zero", O_RDONLY);
	pair = link_open(NULL, 1);
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
			added[i][round] = -ns_per_call(kinds[i].turn);

		struct recorder recorder = recorder_start("--requests -p %d", target.pid);

		for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
			added[i][round] += ns_per_call(kinds[i].turn);
		recorder_finish(&recorder, SIGINT);
		/* The kernel takes its hooks out a little later. */
		g_usleep(G_USEC_PER_SEC / 2);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autofree char *name = g_strconcat("Added to a bystander's ", kinds[i].name, NULL);

		print_figure(name, added[i], ROUNDS, "ns");
	}
}
END_TEST

/* At 1 Hz the samples cost next to nothing, so this is the cost of following, and a little more. */
START_TEST(the_cost_to_redmine)
{
	struct child puma = redmine_start(), load = redmine_load();
	double shares[ROUNDS], each[ROUNDS];

	time_bpf_programs();
	for (int round = 0; round < ROUNDS; round++) {
		struct recorder recorder = recorder_start("--requests -F 1 -p %d", puma.pid);
		double server = -cpu_seconds_of(puma.pid),
		       profiler = -cpu_seconds_of(recorder.child.pid);

		g_usleep(5 * G_USEC_PER_SEC);
		server += cpu_seconds_of(puma.pid);
		profiler += cpu_seconds_of(recorder.child.pid);

		struct recorded recorded = recorder_finish(&recorder, SIGINT);
		double in_bpf = (double)recorded_stat(&recorded, "bpf_run_ns") / 1e9;

		shares[round] = 100 * (in_bpf + profiler) / server;
		each[round] = 1e6 * in_bpf / (double)recorded_stat(&recorded, "requests");
	}
	print_figure("Redmine: BPF and user space, of the server's CPU", shares, ROUNDS, "%");
	print_figure("Redmine: BPF time for a request", each, ROUNDS, "us");
	child_finish(&load, SIGKILL);
	child_finish(&puma, SIGKILL);
}
END_TEST

START_TEST(redmine_against_the_clients_log)
{
	static const char *const pages[] = { "GET /issues", "GET /projects", "GET /login",
					     "GET /",       "GET /news",     NULL };
	struct server puma = server_start(_i ? "env WEB_CONCURRENCY=2 tests/bench/redmine.sh %d"
					     : "tests/bench/redmine.sh %d");

	g_array_unref(load_server(puma.port, pages, 40, 8));

	struct recorder recorder = recorder_start("--requests -e wall -p %d", puma.child.pid);
	g_autoptr(GArray) exchanges = load_server(puma.port, pages, 500, 8);

	server_stop(&puma);

	struct recorded wall = recorder_finish(&recorder, 0);
	g_autoptr(Profile) profile = read_saved(&wall);
	struct agreement agreement = compare_logs(exchanges, profile);

	printf("Redmine, %s: %u missing, %u extra, %u off by 1 ms and 5%%; the most is %.3f ms\n%s",
	       _i ? "two workers" : "one process", agreement.missing, agreement.extra,
	       agreement.off, agreement.worst_ms, folded_view(&wall, "-f requests"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_bystanders_system_calls);
	tcase_add_test(tests, the_cost_to_redmine);
	tcase_add_loop_test(tests, redmine_against_the_clients_log, 0, 2);
}
