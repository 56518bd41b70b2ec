/* A server's address, headers and certificates, from options, files and OpenTelemetry's variables.
 */
#include "support/agent/spools.h"
#include "support/receiver.h"
#include "support/recorded.h"

#define OTEL "OTEL_EXPORTER_OTLP_"

/* The options that --otlp env gives, after a shell has set these variables. $URL is the server's.
 */
static bool read_variables(const char *variables, const char *url, struct server_options *options,
			   GError **error)
{
	g_auto(GStrv) lines = g_strsplit(run_ok("URL=%s; env -i %s", url, variables).out, "\n", 0);

	for (char **line = lines; *line && **line; line++)
		putenv(g_strdup(*line));
	return otlp_read_environment(options, "", error);
}

static const struct {
	const char *variables, *head;
} environments[] = {
	{ OTEL "ENDPOINT=$URL", "^/v1development/profiles\n" },
	{ OTEL "ENDPOINT=$URL/base/ " OTEL "PROFILES_ENDPOINT=",
	  "^/base/v1development/profiles\n" },
	{ OTEL "ENDPOINT=$URL/v1development/profiles", "^(/v1development/profiles){2}\n" },
	{ OTEL "ENDPOINT=$URL/base " OTEL "PROFILES_ENDPOINT=$URL/own/", "^/own/\n" },
	{ OTEL "PROFILES_ENDPOINT=$URL", "^/\n" },
	{ OTEL "ENDPOINT=$URL " OTEL "PROTOCOL=grpc " OTEL "PROFILES_PROTOCOL=http/protobuf",
	  "^/v1" },
	{ OTEL "ENDPOINT=$URL " OTEL "HEADERS=' a = Basic%20x+y== ,b=1%2C2,'",
	  "^a: Basic x\\+y==\nb: 1,2\n" },
	{ OTEL "ENDPOINT=$URL " OTEL "HEADERS=a=1 " OTEL "PROFILES_HEADERS=b=2",
	  "gzip\nb: 2\nContent-Length" },
	{ OTEL "ENDPOINT=$URL " OTEL "HEADERS=a=1,b=1 WHOLESTACK_OTLP_HEADERS=A=2",
	  "^A: 2\nb: 1\n" },
};

START_TEST(the_standard_variables_give_the_path_and_the_headers)
{
	struct receiver server = receiver_start(NULL);
	struct server_options options = { 0 };

	ck_assert(read_variables(environments[_i].variables, server.url, &options, NULL));
	add_period(otlp_spool(options), 100);
	assert_matches(receiver_next(&server).head, environments[_i].head);
}
END_TEST

/* Nothing is sent, so no server is needed. */
static const struct {
	const char *variables, *message;
} mistakes[] = {
	{ OTEL "PROTOCOL=grpc", "is grpc, and wholestack sends only http/protobuf.*4318" },
	{ OTEL "PROFILES_PROTOCOL=http/json", "PROFILES_PROTOCOL is http/json" },
	{ OTEL "ENDPOINT=http://127.0.0.1:4317", "OTLP_ENDPOINT seems to be for gRPC.*4318" },
	{ OTEL "ENDPOINT=grpc://127.0.0.1", "gRPC.*4318" },
	{ OTEL "ENDPOINT=127.0.0.1", "OTLP_ENDPOINT takes a URL" },
	{ OTEL "HEADERS=a=1,s3cret", "item 2 of " OTEL "HEADERS is not KEY=VALUE" },
	{ OTEL "HEADERS=a=s3cret%0D%0Ab:1", "a value that no header can have" },
	{ OTEL "TIMEOUT=10s", "takes a number of milliseconds" },
	{ OTEL "CLIENT_KEY=/dev/null", "needs its certificate" },
	{ OTEL "CLIENT_CERTIFICATE=/proc/none", "cannot read /proc/none" },
	{ "OTEL_RESOURCE_ATTRIBUTES=a=%FF", "item 1 of OTEL_RESOURCE_ATTRIBUTES" },
};

START_TEST(a_wrong_variable_is_named)
{
	struct server_options options = { 0 };
	g_autoptr(GError) error = NULL;

	ck_assert(!read_variables(mistakes[_i].variables, "", &options, &error) ||
		  !server_open(&otlp_protocol, &options, &error));
	assert_matches(error->message, mistakes[_i].message);
	ck_assert_ptr_null(strstr(error->message, "s3cret"));
}
END_TEST

START_TEST(the_variables_count_only_with_otlp_env)
{
	struct receiver server = receiver_start(NULL);

	run_ok(OTEL
	       "ENDPOINT=%s/env " OTEL "HEADERS=a=1 OTEL_SERVICE_NAME=shop "
	       "OTEL_RESOURCE_ATTRIBUTES=service.name=lost,host.name=lost,cloud.region=far%%20away " WHOLESTACK
	       " agent --label host=mine --otlp %s -- " BUILT_PROGRAM("four_parts") " 0.2 100",
	       server.url, _i ? "env" : server.url);

	struct received got = receiver_next(&server);
	const char *words = run_ok("gunzip <%s | tr -cs 'a-z._ ' ,", got.body).out;

	assert_matches(got.head, _i ? "(?s)^/env/v1.*^a: 1$" : "(?s)^/v1(?!.*^a: 1$)");
	assert_contains(words, ",host.name,mine,");
	assert_contains(words, _i ? ",service.name,shop," : ",service.name,four_parts,");
	ck_assert_int_eq(!!strstr(words, ",cloud.region,far away,"), _i);
	ck_assert_ptr_null(strstr(words, "lost"));
}
END_TEST

START_TEST(headers_from_a_file_may_be_renewed_and_are_never_shown)
{
	struct receiver server = receiver_start(NULL);
	struct server_options options = { server.url, .header_file = scratch_path("headers") };
	g_autoptr(GError) error = NULL;

	write_file(options.header_file, "A: 1\ns3cret\n");
	ck_assert_ptr_null(server_open(&pyroscope_protocol, &options, &error));
	assert_matches(error->message, "^line 2 of \\S+ is not NAME: VALUE$");
	write_file(options.header_file, "# The tenant\nX-Scope-OrgID: shop\r\n\n");
	g_setenv("WHOLESTACK_OTLP_HEADERS", "X-Scope-OrgID=other,Key=1", true);

	struct spool *spool = otlp_spool(options);

	ck_assert_ptr_null(g_getenv("WHOLESTACK_OTLP_HEADERS"));
	add_period(spool, 100);
	assert_contains(receiver_next(&server).head, "X-Scope-OrgID: shop\nKey: 1\n");
	write_file(options.header_file, "Authorization: Key s3cret\n");
	receiver_command(&server, "answer 401");
	add_period(spool, 110);
	ck_assert_uint_eq(finish(spool, 100).refused, 1);
	assert_contains(said->str, "HTTP 401 no use for Key [header]");
}
END_TEST

START_TEST(a_server_that_asks_for_a_certificate_gets_it)
{
	const char *certificate = make_certificate("both.pem");
	struct receiver server = receiver_start(certificate);
	struct spool *nameless =
		otlp_spool((struct server_options){ server.url, .ca_file = certificate });
	struct server_options options = { 0 };

	receiver_command(&server, "mutual");
	add_period(nameless, 100);
	await_failure(nameless);
	ck_assert_uint_eq(finish(nameless, 0).delivered, 0);
	run_ok("cd %s && openssl x509 <both.pem >certificate && openssl pkey <both.pem >key",
	       scratch_path(""));
	g_setenv(OTEL "CERTIFICATE", certificate, true);
	g_setenv(OTEL "CLIENT_CERTIFICATE", scratch_path("certificate"), true);
	g_setenv(OTEL "CLIENT_KEY", scratch_path("key"), true);
	ck_assert(read_variables(OTEL "ENDPOINT=$URL", server.url, &options, NULL));

	struct spool *named = otlp_spool(options);

	add_period(named, 100);
	ck_assert_uint_eq(finish(named, 100).delivered, 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_standard_variables_give_the_path_and_the_headers, 0,
			    G_N_ELEMENTS(environments));
	tcase_add_loop_test(tests, a_wrong_variable_is_named, 0, G_N_ELEMENTS(mistakes));
	tcase_add_loop_test(tests, the_variables_count_only_with_otlp_env, 0, 2);
	tcase_add_test(tests, headers_from_a_file_may_be_renewed_and_are_never_shown);
	tcase_add_test(tests, a_server_that_asks_for_a_certificate_gets_it);
}
