#include "support/agent/outage.h"

#include <signal.h>

#include "agent/folder.h"
#include "support/agent/periods.h"
#include "support/receiver.h"
#include "support/recorded.h"

/* The server blocks if what it prints is not read. */
static void pass_periods(struct receiver *server, int count)
{
	for (guint wanted = count_periods() + count; count_periods() < wanted; g_usleep(20000))
		receiver_command(server, "limits");
}

static struct child start_agent(struct outage outage, int target, const struct receiver *server)
{
	return profiler_start(
		WHOLESTACK
		" agent --ready-fd 3 -e offcpu -p %d --period %dms --flush-time 100s --dir %s --pyroscope %s 2>>%s",
		target, outage.period_ms, PERIODS, server->url, scratch_path("log"));
}

/* Adds to the totals by start and process. A server's profile has the process among its labels. */
static void add_totals(GHashTable *totals, const struct profile *profile, const char *process)
{
	for (guint i = 0; i < profile->samples->len; i++) {
		const struct sample *sample = profile_sample(profile, i);
		char *key = g_strdup_printf(
			"%ld %s", profile->start_ns,
			process ?: profile_thread(profile, sample->thread)->process_name);

		g_hash_table_replace(
			totals, key,
			GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(totals, key)) +
					 sample->values[0]));
	}
}

/* As a server that drops repeats by their ids would have them. */
static GHashTable *received_totals(const struct receiver *server)
{
	GHashTable *totals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) bodies = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < server->requests->len; i++) {
		const struct received *got = &g_array_index(server->requests, struct received, i);
		const char *id = received_field(got, "id"),
			   *first = g_hash_table_lookup(bodies, id);
		g_autoptr(Profile) profile = load_profile(got->body);

		ck_assert_int_eq(got->status, 200);
		if (first)
			run_ok("cmp %s %s", first, got->body);
		else
			add_totals(totals, profile, received_field(got, "process"));
		g_hash_table_insert(bodies, (gpointer)id, (gpointer)got->body);
	}
	return totals;
}

static void assert_received(gpointer key, gpointer total, gpointer received)
{
	ck_assert_msg(g_hash_table_lookup(received, key) == total, "%s did not arrive whole",
		      (char *)key);
}

static void assert_nothing_is_missing(const struct receiver *server, struct outage outage)
{
	g_autoptr(GHashTable) received = received_totals(server);
	g_autoptr(GHashTable) saved = g_hash_table_new_similar(received);
	g_autoptr(GPtrArray) files = folder_list(PERIODS, NULL);

	for (guint i = 0; i < files->len; i++) {
		g_autoptr(Profile) profile =
			load_profile(((struct period_file *)files->pdata[i])->path);

		add_totals(saved, profile, NULL);
	}
	ck_assert_uint_ge(g_hash_table_size(saved), (size_t)outage.sets * outage.periods_down);
	g_hash_table_foreach(saved, assert_received, received);
}

static long longest_delay(const struct receiver *server)
{
	long epoch_ms = (g_get_real_time() - g_get_monotonic_time()) / 1000, longest = 0;

	for (guint i = 0; i < server->requests->len; i++) {
		const struct received *got = &g_array_index(server->requests, struct received, i);
		g_autoptr(Profile) profile = load_profile(got->body);

		longest =
			MAX(longest, epoch_ms + got->milliseconds -
					     (profile->start_ns + profile->duration_ns) / NS_IN_MS);
	}
	return longest;
}

long check_outage(struct outage outage)
{
	struct receiver server = receiver_start(NULL);
	struct child target = child_start("tests/programs/named_sleepers.sh %d %s", outage.sets,
					  scratch_path(""));

	child_read_line(&target);

	struct child agent = start_agent(outage, target.pid, &server);

	pass_periods(&server, outage.periods_up + 1);
	receiver_command(&server, "stop");

	long delay = longest_delay(&server);

	pass_periods(&server, outage.periods_down / 2);
	child_finish(&agent, SIGKILL);
	agent = start_agent(outage, target.pid, &server);
	pass_periods(&server, outage.periods_down - outage.periods_down / 2);
	receiver_command(&server, "start");
	kill(agent.pid, SIGTERM);
	for (; !strstr(read_file(scratch_path("log")), " given up"); g_usleep(20000))
		receiver_command(&server, "limits");
	ck_assert_int_eq(child_finish(&agent, 0), 0);
	receiver_command(&server, "stop");
	child_finish(&target, 0);
	assert_matches(
		read_file(scratch_path("log")),
		"(?s)profiles are left from an earlier run.*delivered, 0 refused, 0 given up");
	ck_assert_str_eq(run_ok("find %s/.spool -type f", PERIODS).out, "");
	assert_nothing_is_missing(&server, outage);
	return delay;
}
