#include "agent/server.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/version.h"

enum {
	CONNECT_SECONDS = 10,
	REQUEST_SECONDS = 30,
	KEPT_ANSWER_BYTES = 1 << 16,
	QUOTED_ANSWER_BYTES = 300,
};

struct server {
	struct destination destination;
	const struct protocol *protocol;
	CURL *curl;
	struct curl_slist *headers;
	char *token_file;
	/* The last one that could be read, or NULL. */
	char *token;
};

static void server_free(struct destination *destination)
{
	struct server *server = (struct server *)destination;

	curl_easy_cleanup(server->curl);
	curl_slist_free_all(server->headers);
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
	return g_strchomp(g_strdup_printf("HTTP %ld %.*s", status, QUOTED_ANSWER_BYTES,
					  g_strstrip(answer->str)));
}

static enum outcome outcome_of(long status)
{
	if (status / 100 == 2)
		return DELIVERED;
	if (status == 408 || status == 429 || (status >= 502 && status <= 504))
		return UNAVAILABLE;
	return status >= 500 ? FAULTY : REFUSED;
}

static struct delivery judge_answer(const struct server *server, GString *answer)
{
	curl_off_t seconds = 0;
	long status = 0;

	curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &seconds);

	enum outcome outcome = outcome_of(status);
	g_autofree char *objection = outcome == DELIVERED && server->protocol->objection
					     ? server->protocol->objection(answer)
					     : NULL;

	if (objection)
		return (struct delivery){ REFUSED, quote(server, status,
							 g_string_assign(answer, objection)) };
	return (struct delivery){ outcome,
				  outcome == DELIVERED ? NULL : quote(server, status, answer),
				  CLAMP(seconds, 0, G_MAXINT32) * G_USEC_PER_SEC };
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
	curl_easy_setopt(server->curl, CURLOPT_ERRORBUFFER, detail);

	CURLcode code = curl_easy_perform(server->curl);

	curl_easy_setopt(server->curl, CURLOPT_ERRORBUFFER, NULL);
	if (code == CURLE_OK)
		return judge_answer(server, answer);
	if (code == CURLE_ABORTED_BY_CALLBACK)
		return (struct delivery){ UNAVAILABLE, g_strdup("no answer came before the end") };
	return (struct delivery){ UNAVAILABLE,
				  g_strdup(*detail ? detail : curl_easy_strerror(code)) };
}

/* No message repeats the URL as it was given: it may hold a secret. */
static bool set_url(struct server *server, const char *text, GError **error)
{
	const struct protocol *protocol = server->protocol;
	g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);

	if (!uri ||
	    !g_strv_contains((const char *[]){ "http", "https", NULL }, g_uri_get_scheme(uri)) ||
	    !*(g_uri_get_host(uri) ?: ""))
		return misused(error, "--%s takes a URL that starts with http:// or https://",
			       protocol->name);
	if (g_uri_get_userinfo(uri))
		return misused(error,
			       "--%s holds a user name, which ps would show: put USER:PASSWORD in "
			       "--%s-token-file or %s",
			       protocol->name, protocol->name, protocol->token_variable);

	const char *given = g_uri_get_path(uri);
	g_autofree char *path = g_str_has_suffix(given, protocol->path)
					? g_strdup(given)
					: g_build_path("/", "/", given, protocol->path, NULL);
	g_autofree char *url =
		g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
			   g_uri_get_port(uri), path, g_uri_get_query(uri), NULL);

	server->destination.name =
		g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
			   g_uri_get_port(uri), "", NULL, NULL);
	curl_easy_setopt(server->curl, CURLOPT_URL, url);
	return true;
}

static bool set_headers(struct server *server, char *const *extra, GError **error)
{
	for (const char *const *header = server->protocol->headers; *header; header++)
		server->headers = curl_slist_append(server->headers, *header);
	for (; extra && *extra; extra++) {
		if (!g_regex_match_simple("^[\\w-]+: *[^\\s\\pC][^\\pC]*\\z", *extra, 0, 0))
			return misused(error, "--header takes 'NAME: VALUE', on one line");
		server->headers = curl_slist_append(server->headers, *extra);
	}
	curl_easy_setopt(server->curl, CURLOPT_HTTPHEADER, server->headers);
	return true;
}

static bool set_credentials(struct server *server, const struct server_options *options,
			    GError **error)
{
	const char *variable = server->protocol->token_variable;
	g_autofree char *token = g_strdup(g_getenv(variable));

	g_unsetenv(variable);
	if (options->ca_file && access(options->ca_file, R_OK))
		return failed(error, "cannot read %s: %s", options->ca_file, g_strerror(errno));
	if (options->ca_file)
		curl_easy_setopt(server->curl, CURLOPT_CAINFO, options->ca_file);
	server->token_file = g_strdup(options->token_file);
	if (server->token_file)
		return read_token(server, error);
	return !token || !*token || set_token(server, g_steal_pointer(&token), variable, error);
}

struct destination *server_open(const struct protocol *protocol,
				const struct server_options *options, GError **error)
{
	struct server *server = g_new(struct server, 1);

	*server = (struct server){ { NULL, protocol->pack, deliver, server_free },
				   protocol,
				   curl_easy_init() };
	/* libcurl's defaults verify TLS and follow no redirect. */
	curl_easy_setopt(server->curl, CURLOPT_USERAGENT, "wholestack/" WHOLESTACK_VERSION);
	curl_easy_setopt(server->curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(server->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(server->curl, CURLOPT_TIMEOUT, (long)REQUEST_SECONDS);
	curl_easy_setopt(server->curl, CURLOPT_WRITEFUNCTION, keep_answer);
	curl_easy_setopt(server->curl, CURLOPT_XFERINFOFUNCTION, is_cancelled);
	curl_easy_setopt(server->curl, CURLOPT_NOPROGRESS, 0L);
	if (set_url(server, options->url, error) && set_headers(server, options->headers, error) &&
	    set_credentials(server, options, error))
		return &server->destination;
	server_free(&server->destination);
	return NULL;
}
