#include "support/agent/spools.h"

#include "support/made_profile.h"
#include "support/run.h"

GString *said;

static void G_GNUC_PRINTF(1, 2) keep_message(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_string_append_vprintf(said, format, arguments);
	va_end(arguments);
}

struct spool *spool_in(const char *folder, struct destination *destination, uint64_t bytes)
{
	ck_assert_ptr_nonnull(destination);
	said = g_string_new(NULL);
	return spool_new(destination, bytes, folder, keep_message);
}

struct spool *spool_for(struct destination *destination, uint64_t bytes)
{
	return spool_in(NULL, destination, bytes);
}

struct spool *pyroscope_spool(struct server_options options)
{
	return spool_for(server_open(&pyroscope_protocol, &options, NULL), ROOMY);
}

struct spool *otlp_spool(struct server_options options)
{
	return spool_for(server_open(&otlp_protocol, &options, NULL), ROOMY);
}

void add_period(struct spool *spool, int64_t start_second)
{
	g_autoptr(Profile) profile = made_shop_profile("cpu");

	profile->start_ns = start_second * NS_IN_SECOND;
	profile->duration_ns = 10 * NS_IN_SECOND;
	spool_add(spool, profile);
}

struct spool_account finish(struct spool *spool, int seconds)
{
	spool_close(spool, g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND);
	return spool_finish(spool);
}

void await_failure(struct spool *spool)
{
	while (!spool_account(spool).failures)
		g_usleep(10000);
}

const char *make_certificate(const char *name)
{
	const char *path = scratch_path(name);

	run_ok("openssl req -x509 -newkey ed25519 -noenc -subj /CN=test "
	       "-addext subjectAltName=IP:127.0.0.1,DNS:server.test -keyout %s -out %s",
	       path, path);
	return path;
}
