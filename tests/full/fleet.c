/* The agent against the OpenTelemetry Collector's own receiver, and through a long outage. */
#include "support/agent/outage.h"
#include "support/agent/periods.h"
#include "support/agent/spools.h"
#include "support/recorded.h"

#define GO "scripts/toolchain.sh go "
#define COLLECTOR BUILD_DIR "/tests/full/collector"

struct collector {
	struct child child;
	const char *http, *grpc;
};

/* With a certificate, it speaks TLS and wants that of the client. */
static struct collector collector_start(const char *certificate, const char *client)
{
	run_ok(GO "build -C tests/full/collector -o $(realpath " COLLECTOR ") .");

	struct collector collector = { child_start(COLLECTOR " %s %s %s", scratch_path(""),
						   certificate ?: "", client ?: "") };
	char **addresses = g_strsplit_set(child_read_line(&collector.child), " \n", 0);
	const char *scheme = certificate ? "https://" : "http://";

	g_setenv("no_proxy", "127.0.0.1", true);
	collector.http = g_strconcat(scheme, addresses[0], NULL);
	collector.grpc = g_strconcat(scheme, addresses[1], NULL);
	return collector;
}

START_TEST(the_collector_decodes_the_totals_that_were_saved)
{
	const char *own = _i ? make_certificate("server.pem") : NULL;
	const char *client = _i ? make_certificate("client.pem") : NULL;
	struct collector collector = collector_start(own, client);
	g_autofree char *tls =
		_i ? g_strdup_printf("--ca-file %s --cert-file %s", own, client) : NULL;

	run_ok("OTEL_EXPORTER_OTLP_ENDPOINT=%s OTEL_RESOURCE_ATTRIBUTES=cloud.region=here " WHOLESTACK
	       " agent --otlp env %s --max-request 16K -e cpu -e offcpu -F 499 --period 1s --dir %s -- "
	       "sh -c 'sleep 0.5; ulimit -t 2; %s tests/programs/ruby/busy.rb; true'",
	       collector.http, tls ?: "", PERIODS, TEST_RUBY);
	ck_assert_int_eq(child_finish(&collector.child, 0), 0);

	const char *sent = run_ok(GO "run -C tests/full/otlp . %s/*.otlp", scratch_path("")).out;
	const char *cpu = run_ok(WHOLESTACK " report %s", PERIODS).out;
	const char *waits = run_ok(WHOLESTACK " report %s/offcpu", PERIODS).out;

	printf("%ld samples, and %ld us of waits\n", folded_sum(cpu, ""), folded_sum(waits, ""));
	fflush(stdout);
	ck_assert_int_gt(folded_sum(cpu, ";Busy#work"), 0);
	ck_assert_int_eq(folded_sum(sent, "^cloud.region=here,.*;samples:count:"),
			 folded_sum(cpu, ""));
	ck_assert_int_eq(folded_sum(sent, ";samples:count:.*;Busy#work\\{"),
			 folded_sum(cpu, ";Busy#work"));
	ck_assert_int_gt(folded_sum(waits, "^sleep;"), 0);
	ck_assert_int_eq(folded_sum(sent, ";offcpu_time:nanoseconds:"),
			 1000 * folded_sum(waits, ""));
}
END_TEST

static const struct {
	bool has_tls, is_grpc, shows_certificate;
	const char *message;
} failures[] = {
	{ false, true, false, "seems to be for gRPC.*4318" },
	{ true, true, true, "seems to be for gRPC.*4318" },
	{ true, false, false, "cannot deliver" },
};

START_TEST(the_wrong_port_or_a_missing_certificate_delivers_nothing)
{
	const char *certificate = failures[_i].has_tls ? make_certificate("both.pem") : NULL;
	struct collector collector = collector_start(certificate, certificate);
	struct spool *spool = otlp_spool((struct server_options){
		failures[_i].is_grpc ? collector.grpc : collector.http, .ca_file = certificate,
		.certificate_file = failures[_i].shows_certificate ? certificate : NULL });

	add_period(spool, 100);
	await_failure(spool);
	ck_assert_uint_eq(finish(spool, 0).abandoned, 1);
	assert_matches(said->str, failures[_i].message);
}
END_TEST

START_TEST(three_hundred_sets_keep_up_and_outlast_two_minutes_of_outage)
{
	struct outage outage = {
		.sets = 300, .period_ms = 10000, .periods_up = 3, .periods_down = 12
	};
	long delay = check_outage(outage);

	printf("the last set of a period arrived at most %ld ms after its end\n", delay);
	fflush(stdout);
	assert_between(delay, 1, outage.period_ms, "");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_set_timeout(tests, 900);
	tcase_add_loop_test(tests, the_collector_decodes_the_totals_that_were_saved, 0, 2);
	tcase_add_loop_test(tests, the_wrong_port_or_a_missing_certificate_delivers_nothing, 0,
			    G_N_ELEMENTS(failures));
	tcase_add_test(tests, three_hundred_sets_keep_up_and_outlast_two_minutes_of_outage);
}
