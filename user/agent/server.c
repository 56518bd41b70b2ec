#include "agent/server.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/headers.h"
#include "base/version.h"

enum {
	CONNECT_SECONDS = 10,
	REQUEST_MS = 30000,
	/* Half of Pyroscope's burst, and as much as nginx takes. */
	REQUEST_BYTES = 1 << 20,
	KEPT_ANSWER_BYTES = 1 << 16,
	QUOTED_ANSWER_BYTES = 300,
};

enum {
	HTTP_REQUEST_TIMEOUT = 408,
	HTTP_TOO_LARGE = 413,
	HTTP_TOO_MANY_REQUESTS = 429,
	HTTP_SERVER_ERROR = 500,
	HTTP_BAD_GATEWAY = 502,
	HTTP_GATEWAY_TIMEOUT = 504,
};

struct server {
	struct destination destination;
	const struct protocol *protocol;
	struct packing packing;
	CURL *curl;
	struct headers *headers;
	char *token_file;
	/* The last one that could be read, or NULL. */
	char *token;
};

static void server_free(struct destination *destination)
{
	struct server *server = (struct server *)destination;

	curl_easy_cleanup(server->curl);
	g_clear_pointer(&server->headers, headers_free);
	g_strfreev(server->packing.attributes);
	g_free(server->token_file);
	g_free(server->token);
	g_free(destination->name);
	g_free(server);
}

/* Takes the text. A token with a colon is USER:PASSWORD, which no bearer token can be. */
static bool set_token(struct server *server, char *text, const char *source, GError **error)
{
	g_autofree char *token = g_strstrip(text);
	bool is_basic = strchr(token, ':');

	if (!*token || strpbrk(token, "\r\n"))
		return failed(error, "%s must hold one line: a token, or USER:PASSWORD", source);
	curl_easy_setopt(server->curl, CURLOPT_HTTPAUTH,
			 is_basic ? CURLAUTH_BASIC : CURLAUTH_BEARER);
	curl_easy_setopt(server->curl, CURLOPT_USERPWD, is_basic ? token : NULL);
	curl_easy_setopt(server->curl, CURLOPT_XOAUTH2_BEARER, is_basic ? NULL : token);
	g_free(server->token);
	server->token = g_steal_pointer(&token);
	return true;
}

static bool read_token(struct server *server, GError **error)
{
	char *text;

	return g_file_get_contents(server->token_file, &text, NULL, error) &&
	       set_token(server, text, server->token_file, error);
}

static size_t keep_answer(const char *bytes, size_t size, size_t count, void *data)
{
	GString *answer = data;

	g_string_append_len(answer, bytes,
			    (gssize)MIN(size * count, KEPT_ANSWER_BYTES - answer->len));
	return size * count;
}

static int is_cancelled(void *cancelled, G_GNUC_UNUSED curl_off_t to_get,
			G_GNUC_UNUSED curl_off_t got, G_GNUC_UNUSED curl_off_t to_send,
			G_GNUC_UNUSED curl_off_t sent)
{
	return g_atomic_int_get((gint *)cancelled);
}

/* A server's own words are the best clue, but some repeat the credentials that they were given. */
static char *quote(const struct server *server, long status, GString *answer)
{
	for (gsize i = 0; i < answer->len; i++)
		if ((unsigned char)answer->str[i] < ' ')
			answer->str[i] = ' ';
	if (server->token) {
		g_autofree char *encoded =
			g_base64_encode((const guchar *)server->token, strlen(server->token));
		const char *colon = strchr(server->token, ':');

		g_string_replace(answer, encoded, "[token]", 0);
		g_string_replace(answer, colon && colon[1] ? colon + 1 : server->token, "[token]",
				 0);
	}
	headers_hide(server->headers, answer);
	return g_strchomp(g_strdup_printf("HTTP %ld %.*s%s", status, QUOTED_ANSWER_BYTES,
					  g_strstrip(answer->str),
					  status == HTTP_TOO_LARGE ? ": lower --max-request" : ""));
}

static enum outcome outcome_of(const struct protocol *protocol, long status)
{
	if (status / 100 == 2)
		return DELIVERED;
	if (status >= HTTP_BAD_GATEWAY && status <= HTTP_GATEWAY_TIMEOUT)
		return UNAVAILABLE;
	/* A rate limit may never have room for a large request, and yet have it for the next. */
	if (status == HTTP_TOO_MANY_REQUESTS)
		return FAULTY;
	return protocol->retries_faults &&
			       (status == HTTP_REQUEST_TIMEOUT || status >= HTTP_SERVER_ERROR)
		       ? FAULTY
		       : REFUSED;
}

static struct delivery judge_answer(const struct server *server, GString *answer)
{
	const struct protocol *protocol = server->protocol;
	curl_off_t seconds = 0;
	long status = 0;

	curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &seconds);

	enum outcome outcome = outcome_of(protocol, status);
	char *(*read)(const GString *) =
		outcome == DELIVERED ? protocol->objection : protocol->explain;
	g_autofree char *words = read ? read(answer) : NULL;

	if (words) {
		g_string_assign(answer, words);
		outcome = outcome == DELIVERED ? REFUSED : outcome;
	}
	return (struct delivery){ outcome,
				  outcome == DELIVERED ? NULL : quote(server, status, answer),
				  CLAMP(seconds, 0, G_MAXINT32) * G_USEC_PER_SEC };
}

/* In the clear, gRPC opens with a frame of HTTP/2, which libcurl takes for HTTP/0.9. */
static bool has_met_grpc(const struct server *server, CURLcode code)
{
	const char *type = NULL;

	curl_easy_getinfo(server->curl, CURLINFO_CONTENT_TYPE, &type);
	return code == CURLE_UNSUPPORTED_PROTOCOL ||
	       g_str_has_prefix(type ?: "", "application/grpc");
}

static char *advise_against_grpc(const struct protocol *protocol, const char *subject)
{
	return g_strdup_printf(
		"%s seems to be for gRPC, which wholestack does not speak: use the receiver's HTTP port, which is usually %d",
		subject, protocol->http_port);
}

static CURLcode post(struct server *server, char detail[CURL_ERROR_SIZE])
{
	g_autoptr(GPtrArray) lines = headers_list(server->headers);
	struct curl_slist *headers = NULL;

	for (guint i = 0; i < lines->len; i++)
		headers = curl_slist_append(headers, lines->pdata[i]);
	curl_easy_setopt(server->curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(server->curl, CURLOPT_ERRORBUFFER, detail);

	CURLcode code = curl_easy_perform(server->curl);

	curl_easy_setopt(server->curl, CURLOPT_ERRORBUFFER, NULL);
	curl_easy_setopt(server->curl, CURLOPT_HTTPHEADER, NULL);
	curl_slist_free_all(headers);
	return code;
}

static struct delivery deliver(struct destination *destination, const struct parcel *parcel,
			       const gint *cancelled)
{
	struct server *server = (struct server *)destination;
	g_autoptr(GString) answer = g_string_new(NULL);
	char detail[CURL_ERROR_SIZE] = "";
	gsize size;

	/* While the file is being replaced, the last token serves. */
	if (server->token_file)
		read_token(server, NULL);
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, g_bytes_get_data(parcel->bytes, &size));
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
	curl_easy_setopt(server->curl, CURLOPT_WRITEDATA, answer);
	curl_easy_setopt(server->curl, CURLOPT_XFERINFODATA, cancelled);

	CURLcode code = post(server, detail);

	if (server->protocol->grpc_port && has_met_grpc(server, code))
		return (struct delivery){ UNAVAILABLE,
					  advise_against_grpc(server->protocol, "that port") };
	if (code == CURLE_OK)
		return judge_answer(server, answer);
	if (code == CURLE_ABORTED_BY_CALLBACK)
		return (struct delivery){ UNAVAILABLE, g_strdup("no answer came before the end") };
	return (struct delivery){ UNAVAILABLE,
				  g_strdup(*detail ? detail : curl_easy_strerror(code)) };
}

/* One port may serve both, and then the user says so by giving a path. */
static bool is_for_grpc(const struct protocol *protocol, GUri *uri)
{
	return g_str_has_prefix(g_uri_get_scheme(uri), "grpc") ||
	       (g_uri_get_port(uri) == protocol->grpc_port && strlen(g_uri_get_path(uri)) <= 1);
}

static char *complete_path(const struct protocol *protocol, enum path_rule rule, const char *given)
{
	if (rule == PATH_AS_GIVEN ||
	    (rule == PATH_ADDED_ONCE && g_str_has_suffix(given, protocol->path)))
		return g_strdup(*given ? given : "/");
	return g_build_path("/", "/", given, protocol->path, NULL);
}

/* No message repeats the URL as it was given: it may hold a secret. */
static bool set_url(struct server *server, const struct server_options *options, GError **error)
{
	const struct protocol *protocol = server->protocol;
	g_autoptr(GUri) uri = g_uri_parse(options->url, G_URI_FLAGS_ENCODED, NULL);
	g_autofree char *option = g_strconcat("--", protocol->name, NULL);
	const char *source = options->url_variable ?: option;

	if (uri && protocol->grpc_port && is_for_grpc(protocol, uri)) {
		g_autofree char *advice = advise_against_grpc(protocol, source);

		return misused(error, "%s", advice);
	}
	if (!uri ||
	    !g_strv_contains((const char *[]){ "http", "https", NULL }, g_uri_get_scheme(uri)) ||
	    !*(g_uri_get_host(uri) ?: ""))
		return misused(error, "%s takes a URL that starts with http:// or https://",
			       source);
	if (g_uri_get_userinfo(uri))
		return misused(error,
			       "%s holds a user name, which ps would show: put USER:PASSWORD in "
			       "--%s-token-file or %s",
			       source, protocol->name, protocol->token_variable);

	g_autofree char *path = complete_path(protocol, options->path_rule, g_uri_get_path(uri));
	g_autofree char *url =
		g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
			   g_uri_get_port(uri), path, g_uri_get_query(uri), NULL);

	server->destination.name =
		g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
			   g_uri_get_port(uri), "", NULL, NULL);
	curl_easy_setopt(server->curl, CURLOPT_URL, url);
	return true;
}

static bool set_headers(struct server *server, const struct server_options *options, GError **error)
{
	const char *variable = server->protocol->headers_variable;
	g_autofree char *pairs = g_strdup(g_getenv(variable));

	g_unsetenv(variable);
	server->headers = headers_new(server->protocol->headers);
	return headers_add_lines(server->headers, options->headers, error) &&
	       (!options->header_file ||
		headers_add_file(server->headers, options->header_file, error)) &&
	       headers_add_pairs(server->headers, variable, pairs, error) &&
	       headers_add_pairs(server->headers, options->headers_variable,
				 options->headers_variable ? g_getenv(options->headers_variable)
							   : NULL,
				 error);
}

/* libcurl reads the file for each connection, so it may be renewed. */
static bool set_tls_file(struct server *server, CURLoption option, const char *path, GError **error)
{
	if (path && access(path, R_OK))
		return failed(error, "cannot read %s: %s", path, g_strerror(errno));
	if (path)
		curl_easy_setopt(server->curl, option, path);
	return true;
}

static bool set_tls(struct server *server, const struct server_options *options, GError **error)
{
	if (options->key_file && !options->certificate_file)
		return misused(error, "the key %s needs its certificate: give --cert-file too",
			       options->key_file);
	/* Or a key with a passphrase would have the agent wait at a prompt. */
	curl_easy_setopt(server->curl, CURLOPT_KEYPASSWD, "");
	return set_tls_file(server, CURLOPT_CAINFO, options->ca_file, error) &&
	       set_tls_file(server, CURLOPT_SSLCERT, options->certificate_file, error) &&
	       set_tls_file(server, CURLOPT_SSLKEY, options->key_file, error);
}

static bool set_credentials(struct server *server, const struct server_options *options,
			    GError **error)
{
	const char *variable = server->protocol->token_variable;
	g_autofree char *token = g_strdup(g_getenv(variable));

	g_unsetenv(variable);
	server->token_file = g_strdup(options->token_file);
	if (server->token_file)
		return read_token(server, error);
	return !token || !*token || set_token(server, g_steal_pointer(&token), variable, error);
}

static void pack(const struct destination *destination, const struct profile *profile,
		 GPtrArray *parcels)
{
	const struct server *server = (const struct server *)destination;

	server->protocol->pack(profile, &server->packing, parcels);
}

struct destination *server_open(const struct protocol *protocol,
				const struct server_options *options, GError **error)
{
	struct server *server = g_new(struct server, 1);

	*server = (struct server){ { NULL, protocol->name, pack, deliver, server_free },
				   protocol,
				   { options->max_request ?: REQUEST_BYTES,
				     g_strdupv(options->attributes) },
				   curl_easy_init() };
	/* libcurl's defaults verify TLS and follow no redirect. */
	curl_easy_setopt(server->curl, CURLOPT_USERAGENT, "wholestack/" WHOLESTACK_VERSION);
	curl_easy_setopt(server->curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(server->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(server->curl, CURLOPT_TIMEOUT_MS, options->timeout_ms ?: REQUEST_MS);
	curl_easy_setopt(server->curl, CURLOPT_WRITEFUNCTION, keep_answer);
	curl_easy_setopt(server->curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
	curl_easy_setopt(server->curl, CURLOPT_NOPROGRESS, 0L);
	if (set_url(server, options, error) && set_headers(server, options, error) &&
	    set_tls(server, options, error) && set_credentials(server, options, error))
		return &server->destination;
	server_free(&server->destination);
	return NULL;
}
