/* A destination that takes HTTP posts: the only code that knows libcurl. */
#pragma once

#include "agent/destination.h"

struct packing {
	/* The most in a request, before compression and after. Only a single stack may pass it. */
	uint64_t max_bytes;
	/* For OTLP: NULL, or the keys and values, in turn, that every resource gets. */
	char **attributes;
};

/* What a kind of server takes. Each is one file in this folder. */
struct protocol {
	/* As in the names of its options. */
	const char *name;
	const char *path;
	const char *headers[3];
	/* The environment variables that may hold its token, and headers. */
	const char *token_variable, *headers_variable;
	/* The usual ports, if its servers have one for gRPC and another for HTTP. */
	int grpc_port, http_port;
	/* HTTP 408 and every 5xx are tried again, and not only 502 to 504. */
	bool retries_faults;
	void (*pack)(const struct profile *profile, const struct packing *packing,
		     GPtrArray *parcels);

	/* Each of these may be NULL, and may give NULL. */
	/* Why an answer of success is a refusal after all. */
	char *(*objection)(const GString *answer);
	/* The words in an answer of failure that is not plain text. */
	char *(*explain)(const GString *answer);
};

extern const struct protocol pyroscope_protocol, otlp_protocol;

/* How the protocol's path joins that of the URL. */
enum path_rule {
	/* Unless the URL ends in it. */
	PATH_ADDED_ONCE,
	PATH_ADDED,
	PATH_AS_GIVEN,
};

/* Only the URL must be given. */
struct server_options {
	const char *url;
	/* These two are read again for each request, so that a secret can be renewed. */
	const char *token_file, *header_file;
	/* In PEM. Without a file of its own, the client's key is in that of its certificate. */
	const char *ca_file, *certificate_file, *key_file;
	/* NAME: VALUE */
	char *const *headers;
	uint64_t max_request;

	/* The rest is for otlp_read_environment to set. */
	enum path_rule path_rule;
	/* The names of the variables that gave the URL, and that give more headers. */
	const char *url_variable, *headers_variable;
	long timeout_ms;
	/* As in struct packing. The caller frees them with g_strfreev. */
	char **attributes;
};

/* Takes its variables out of the environment, so call it before any thread or command starts. */
struct destination *server_open(const struct protocol *protocol,
				const struct server_options *options, GError **error);

/*
 * Sets the URL from OpenTelemetry's standard variables, and whatever else neither the options nor
 * the user's labels have given.
 */
bool otlp_read_environment(struct server_options *options, const char *user_labels, GError **error);
/* A label's key as OpenTelemetry's semantic conventions spell it. */
const char *otlp_attribute_name(const char *label);
