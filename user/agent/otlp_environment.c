/* The variables that OpenTelemetry's specification gives to every OTLP exporter. */
#include "agent/headers.h"
#include "agent/server.h"
#include "profile/labels.h"

#define GENERAL "OTEL_EXPORTER_OTLP_"
#define SPECIFIC GENERAL "PROFILES_"

/* An empty variable counts as unset. */
static const char *value_of(const char *variable)
{
	const char *value = g_getenv(variable);

	return value && *value ? value : NULL;
}

/* The variable that decides a setting: that of the profiles signal comes first. */
#define VARIABLE(setting) (value_of(SPECIFIC setting) ? SPECIFIC setting : GENERAL setting)

static bool check_protocol(GError **error)
{
	const char *variable = VARIABLE("PROTOCOL"), *protocol = value_of(variable);

	return !protocol || g_ascii_strcasecmp(protocol, "http/protobuf") == 0 ||
	       misused(error,
		       "%s is %s, and wholestack sends only http/protobuf: set " SPECIFIC
		       "PROTOCOL "
		       "to that, and use the receiver's HTTP port, which is usually %d",
		       variable, protocol, otlp_protocol.http_port);
}

static bool read_timeout(struct server_options *options, GError **error)
{
	const char *variable = VARIABLE("TIMEOUT"), *text = value_of(variable);
	guint64 milliseconds;

	if (!text)
		return true;
	if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT32, &milliseconds, NULL))
		return misused(error, "%s takes a number of milliseconds, not '%s'", variable,
			       text);
	/* 0 is no limit. */
	options->timeout_ms = (long)milliseconds ?: G_MAXINT32;
	return true;
}

/* Of two with one key, the first counts. */
static bool read_attributes(struct server_options *options, const char *user_labels, GError **error)
{
	static const char variable[] = "OTEL_RESOURCE_ATTRIBUTES";
	g_auto(GStrv) pairs = split_pairs(variable, value_of(variable), error);
	g_auto(GStrv) labels = labels_split(user_labels);
	g_autoptr(GStrvBuilder) attributes = g_strv_builder_new();
	g_autofree char *service = g_utf8_make_valid(value_of("OTEL_SERVICE_NAME") ?: "", -1);

	if (!pairs)
		return false;
	for (char **label = labels; *label; label += 2)
		g_strv_builder_add_many(attributes, otlp_attribute_name(label[0]), label[1], NULL);
	if (*service)
		g_strv_builder_add_many(attributes, "service.name", service, NULL);
	/* In the variable, a later one replaces an earlier. */
	for (guint i = g_strv_length(pairs); i; i -= 2)
		g_strv_builder_add_many(attributes, pairs[i - 2], pairs[i - 1], NULL);
	options->attributes = g_strv_builder_end(attributes);
	return true;
}

bool otlp_read_environment(struct server_options *options, const char *user_labels, GError **error)
{
	options->url_variable = VARIABLE("ENDPOINT");
	options->url = value_of(options->url_variable) ?: "http://localhost:4318";
	options->path_rule = value_of(SPECIFIC "ENDPOINT") ? PATH_AS_GIVEN : PATH_ADDED;
	options->headers_variable = VARIABLE("HEADERS");
	options->ca_file = options->ca_file ?: value_of(VARIABLE("CERTIFICATE"));
	if (!options->certificate_file) {
		options->certificate_file = value_of(VARIABLE("CLIENT_CERTIFICATE"));
		options->key_file = options->key_file ?: value_of(VARIABLE("CLIENT_KEY"));
	}
	return check_protocol(error) && read_timeout(options, error) &&
	       read_attributes(options, user_labels, error);
}
