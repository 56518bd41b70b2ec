/* What --otlp sends, as the OpenTelemetry Collector's own Go package reads it. */
#include "agent/server.h"
#include "support/made_profile.h"
#include "support/receiver.h"
#include "support/recorded.h"

static const char *decode(struct receiver *server)
{
	return run_ok("scripts/toolchain.sh go run -C tests/full/otlp . %s",
		      receiver_accepted(server))
		.out;
}

START_TEST(a_recording_arrives_with_its_totals_and_labels)
{
	struct receiver server = receiver_start(NULL);

	run_ok(WHOLESTACK
	       " agent --period 300ms --label env=test --dir %s --otlp %s -- sh -c '" BUILT_PROGRAM(
		       "four_parts") " 0.5 100; ulimit -t 1; %s tests/programs/ruby/busy.rb; true'",
	       scratch_path("profiles"), server.url, TEST_RUBY);

	const char *saved = run_ok(WHOLESTACK " report %s", scratch_path("profiles")).out;
	const char *sent = decode(&server);

	ck_assert_int_gt(folded_sum(saved, ";Busy#work"), 0);
	ck_assert_int_eq(folded_sum(sent,
				    "^env=test,host.name=.*;samples:count:cpu:nanoseconds:10101010;"
				    "process.pid=\\d+,thread.id=\\d+,thread.name="),
			 folded_sum(saved, ""));
	ck_assert_int_eq(
		folded_sum(sent, "service.name=four_parts,process.runtime.name=native,"
				 ".*;main\\{.*;parse\\{:0,four_parts,profile.frame.type=native}"),
		folded_sum(saved, ";main;parse"));
	ck_assert_int_eq(folded_sum(sent,
				    "process.runtime.name=ruby.*;Busy#work\\{/.*/busy.rb:\\d+,ruby,"
				    "profile.frame.type=ruby}"),
			 folded_sum(saved, ";Busy#work"));
}
END_TEST

START_TEST(each_value_is_a_profile_of_its_own)
{
	struct receiver server = receiver_start(NULL);
	struct destination *otlp =
		server_open(&otlp_protocol, &(struct server_options){ server.url }, NULL);
	g_autoptr(Profile) profile = made_shop_profile("alloc");
	g_autoptr(GPtrArray) parcels = g_ptr_array_new();

	otlp->pack(otlp, profile, parcels);
	ck_assert_int_eq(otlp->deliver(otlp, parcels->pdata[0], &(gint){ 0 }).outcome, DELIVERED);

	const char *sent = decode(&server);

	for (unsigned i = 0; i < profile->value_count; i++) {
		g_autofree char *type =
			g_strdup_printf(";alloc_%s:%s:", profile->value_types[i].name,
					profile->value_types[i].unit);

		ck_assert_int_eq(folded_sum(sent, type), profile->totals[i]);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_recording_arrives_with_its_totals_and_labels);
	tcase_add_test(tests, each_value_is_a_profile_of_its_own);
}
