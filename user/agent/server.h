/* A destination that takes HTTP posts: the only code that knows libcurl. */
#pragma once

#include "agent/destination.h"

/* What a kind of server takes. Each is one file in this folder. */
struct protocol {
	/* As in the names of its options. */
	const char *name;
	/* Added to the user's URL, unless that ends in it. */
	const char *path;
	const char *headers[3];
	/* The environment variable that may hold its token. */
	const char *token_variable;
	void (*pack)(const struct profile *profile, GPtrArray *parcels);
	/* Why an answer of success is a refusal after all, or NULL. May itself be NULL. */
	char *(*objection)(const GString *answer);
};

extern const struct protocol pyroscope_protocol, otlp_protocol;

/* Only the URL must be given. */
struct server_options {
	const char *url;
	/* It is read again for each request, so that a token can be renewed. */
	const char *token_file;
	const char *ca_file;
	/* NAME: VALUE */
	char *const *headers;
};

/* Takes the token out of the environment, so call it before any thread or command starts. */
struct destination *server_open(const struct protocol *protocol,
				const struct server_options *options, GError **error);
