/* What the agent sends to servers, and how it takes their answers. */
#include "otlp.pb-c.h"
#include "support/agent/periods.h"
#include "support/agent/spools.h"
#include "support/made_profile.h"
#include "support/receiver.h"
#include "support/recorded.h"

enum {
	SETS = 300,
	MIB = 1 << 20,
};

/* Of now, since Pyroscope refuses what is old. Each stack ends in a name of its own. */
static struct profile *made_host(int processes, int stacks, int name_bytes)
{
	struct profile *profile = profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);

	profile->period_ns = 1;
	profile->start_ns = g_get_real_time() * 1000;
	for (int i = 0; i < processes * stacks; i++) {
		g_autofree char *process = g_strdup_printf("service%d", i % processes);
		g_autofree char *name = g_strdup_printf("%0*d", name_bytes, i);
		uint32_t frame =
			profile_add_frame(profile, &(struct frame){ FRAME_NATIVE, 0, name });

		profile_add_sample(
			profile,
			profile_add_thread(profile, &(struct thread){ .process_name = process }),
			profile_add_stack(profile, &frame, 1), &(int64_t){ 1 });
	}
	return profile;
}

static const struct {
	int processes, stacks, name_bytes, most_requests;
} hosts[] = {
	{ SETS, 20, 100, 2 },
	/* Few stacks, and yet more than the burst of the rate limit. */
	{ 1, 3000, 1000, 5 },
};

START_TEST(a_period_goes_in_few_requests_within_pyroscopes_limits)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool = pyroscope_spool((struct server_options){ server.url });
	g_autoptr(Profile) host =
		made_host(hosts[_i].processes, hosts[_i].stacks, hosts[_i].name_bytes);
	g_autoptr(GHashTable) requests = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) moments =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	receiver_command(&server, "limits");
	spool_add(spool, host);
	for (int64_t total = 0; total != host->totals[0];) {
		struct received got = receiver_next(&server);
		g_autoptr(Profile) part = load_profile(got.body);

		ck_assert_int_eq(got.status, 200);
		ck_assert(g_hash_table_add(moments, g_strdup_printf("%s %ld",
								    received_field(&got, "process"),
								    part->start_ns / NS_IN_MS)));
		g_hash_table_add(requests, (gpointer)received_field(&got, "request"));
		total += part->totals[0];
	}
	ck_assert_uint_eq(finish(spool, 100).delivered, server.requests->len);
	ck_assert_uint_le(g_hash_table_size(requests), hosts[_i].most_requests);
}
END_TEST

START_TEST(a_profile_that_a_rate_limit_never_has_room_for_holds_up_no_other)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool = pyroscope_spool((struct server_options){ server.url });
	g_autoptr(Profile) large = made_host(1, 500, 1000);
	g_autoptr(Profile) small = made_host(3, 1, 10);

	receiver_command(&server, "limits 100000");
	spool_add(spool, large);
	await_failure(spool);
	spool_add(spool, small);
	while (spool_account(spool).delivered < 3)
		ck_assert_int_ne(receiver_next(&server).status, 400);
	ck_assert_uint_eq(spool_account(spool).delivered, 3);
	/* Nor is it lost, once the limit is raised. */
	receiver_command(&server, "limits");
	ck_assert_uint_eq(finish(spool, 100).delivered, 4);
}
END_TEST

static Otlp__Request *unpack(struct received got, size_t max_bytes)
{
	g_autofree char *bytes = NULL;
	gsize size;

	run_ok("gunzip <%s >%s", got.body, scratch_path("plain"));
	g_file_get_contents(scratch_path("plain"), &bytes, &size, NULL);
	ck_assert_uint_le(size, max_bytes);
	return otlp__request__unpack(NULL, size, (uint8_t *)bytes);
}

static int64_t total_of(const Otlp__Request *request, size_t value)
{
	int64_t total = 0;

	for (size_t i = 0; i < request->n_resources; i++) {
		const Otlp__Profile *profile = request->resources[i]->scopes[0]->profiles[value];

		for (size_t at = 0; at < profile->n_samples; at++)
			total += profile->samples[at]->values[0];
	}
	return total;
}

START_TEST(otlp_gets_a_large_period_in_parts)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool = otlp_spool((struct server_options){ server.url });
	g_autoptr(Profile) host = made_host(10, 300, 1000);
	int64_t total = 0;

	spool_add(spool, host);

	uint64_t parts = finish(spool, 100).delivered;

	ck_assert_uint_le(parts, 5);
	while (parts--)
		total += total_of(unpack(receiver_next(&server), MIB), 0);
	ck_assert_int_eq(total, host->totals[0]);
}
END_TEST

START_TEST(otlp_gets_nanoseconds_and_the_conventions_frame_types)
{
	struct receiver server = receiver_start(NULL);
	g_autoptr(Profile) waits = made_shop_profile("calls");
	g_autoptr(GString) texts = g_string_new(" ");
	uint32_t frame =
		profile_add_frame(waits, &(struct frame){ FRAME_LANGUAGE, 0, "Cart.sum", "java" });

	profile_add_sample(waits, 0, profile_add_stack(waits, &frame, 1), (int64_t[]){ 1, 7 });
	spool_add(otlp_spool((struct server_options){ server.url }), waits);

	const Otlp__Request *request = unpack(receiver_next(&server), MIB);
	const Otlp__Dictionary *tables = request->dictionary;
	Otlp__Profile **profiles = request->resources[0]->scopes[0]->profiles;

	ck_assert_str_eq(waits->value_types[1].unit, "microseconds");
	ck_assert_str_eq(tables->strings[profiles[1]->value_type->unit], "nanoseconds");
	ck_assert_int_eq(total_of(request, 0), waits->totals[0]);
	ck_assert_int_eq(total_of(request, 1), 1000 * waits->totals[1]);
	for (size_t i = 1; i < tables->n_attributes; i++)
		if (g_str_equal(tables->strings[tables->attributes[i]->key], "profile.frame.type"))
			g_string_append_printf(texts, "%s ", tables->attributes[i]->value->text);
	assert_contains(texts->str, " jvm ");
	ck_assert_ptr_null(strstr(texts->str, "java"));
}
END_TEST

static const struct {
	int status;
	bool otlp_retries, pyroscope_retries;
} answers[] = {
	{ 400 },
	{ 408, false, true },
	{ 413 },
	{ 429, true, true },
	{ 500, false, true },
	{ 501, false, true },
	{ 502, true, true },
	{ 503, true, true },
	{ 504, true, true },
	{ 507, false, true },
};

static bool retries(const struct protocol *protocol, const char *url)
{
	struct destination *server = server_open(protocol, &(struct server_options){ url }, NULL);
	g_autoptr(Profile) profile = made_shop_profile("cpu");
	g_autoptr(GPtrArray) parcels = g_ptr_array_new();

	server->pack(server, profile, parcels);

	enum outcome outcome = server->deliver(server, parcels->pdata[0], &(gint){ 0 }).outcome;

	ck_assert_int_ne(outcome, DELIVERED);
	return outcome != REFUSED;
}

START_TEST(each_protocol_retries_by_its_own_rules)
{
	struct receiver server = receiver_start(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(answers); i++) {
		g_autofree char *command = g_strdup_printf("answer %d", answers[i].status);

		receiver_command(&server, command);
		ck_assert_msg(retries(&otlp_protocol, server.url) == answers[i].otlp_retries, "%s",
			      command);
		ck_assert_msg(retries(&pyroscope_protocol, server.url) ==
				      answers[i].pyroscope_retries,
			      "%s", command);
	}
}
END_TEST

static struct spool *lasting_spool(const struct receiver *server)
{
	return spool_in(scratch_path("spool"),
			server_open(&otlp_protocol, &(struct server_options){ server->url }, NULL),
			ROOMY);
}

START_TEST(a_request_whose_answer_was_lost_is_the_same_after_a_restart)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool = lasting_spool(&server);

	receiver_command(&server, "answer 0");
	for (int second = 100; second < 140; second += 10)
		add_period(spool, second);

	struct received unanswered = receiver_next(&server);

	ck_assert_uint_eq(finish(spool, 0).kept, 4);
	/* One is cut short, and one is a link to a file with the right bytes. */
	run_ok("cd %s/otlp && truncate -s -1 110* && name=$(ls 120*) && mv $name ../moved && ln -s ../moved $name",
	       scratch_path("spool"));
	receiver_command(&server, "answer 200");
	ck_assert_uint_eq(finish(lasting_spool(&server), 100).delivered, 2);
	run_ok("cmp %s %s", unanswered.body, receiver_next(&server).body);
	assert_contains(said->str, "2 files in");
	ck_assert_str_eq(run_ok("ls %s/otlp", scratch_path("spool")).out, "");
}
END_TEST

START_TEST(a_spool_folder_that_cannot_be_written_stops_no_delivery)
{
	struct receiver server = receiver_start(NULL);
	struct spool *spool = lasting_spool(&server);

	write_file(scratch_path("spool"), "");
	add_period(spool, 100);
	ck_assert_uint_eq(finish(spool, 100).delivered, 1);
	assert_contains(said->str, "a restart would lose what waits");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_period_goes_in_few_requests_within_pyroscopes_limits, 0,
			    G_N_ELEMENTS(hosts));
	tcase_add_test(tests, a_profile_that_a_rate_limit_never_has_room_for_holds_up_no_other);
	tcase_add_test(tests, otlp_gets_a_large_period_in_parts);
	tcase_add_test(tests, otlp_gets_nanoseconds_and_the_conventions_frame_types);
	tcase_add_test(tests, each_protocol_retries_by_its_own_rules);
	tcase_add_test(tests, a_request_whose_answer_was_lost_is_the_same_after_a_restart);
	tcase_add_test(tests, a_spool_folder_that_cannot_be_written_stops_no_delivery);
}
