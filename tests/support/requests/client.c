#include "support/requests/client.h"

#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#include "format/read.h"
#include "profile/labels.h"

enum {
	MILLISECOND = 1000000,
	BODY_BYTES = 3000,
};

struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
}

int free_port(void)
{
	struct sockaddr_in address = loopback(0);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) });
	close(fd);
	return ntohs(address.sin_port);
}

/* -1 if it is refused. */
static int connect_to(int port)
{
	struct sockaddr_in address = loopback(port);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &(int){ true }, sizeof(int));
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ true }, sizeof(int));
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0)
		return fd;
	close(fd);
	return -1;
}

struct server server_start(const char *command)
{
	struct server server = { .port = free_port() };
	g_autoptr(GString) line = g_string_new(command);
	g_autofree char *port = g_strdup_printf("%d", server.port);
	int fd;

	g_string_replace(line, "%d", port, 0);
	server.child = child_start("%s >%s 2>&1", line->str, scratch_path("server.log"));
	while ((fd = connect_to(server.port)) < 0) {
		ck_assert_msg(!strstr(run("cat /proc/%d/stat", server.child.pid).out, ") Z "), "%s",
			      read_file(scratch_path("server.log")));
		g_usleep(G_USEC_PER_SEC / 20);
	}
	close(fd);
	g_array_unref(load_server(server.port, (const char *[]){ "GET /", NULL }, 1, 1));
	return server;
}

void server_stop(struct server *server)
{
	child_finish(&server->child, SIGTERM);
}

/* Adds to the answer, and notes when that arrived. False at the end of the connection. */
static bool receive(int fd, GString *answer, struct exchange *exchange)
{
	char bytes[1 << 16], control[CMSG_SPACE(sizeof(struct timespec))];
	struct iovec buffer = { bytes, sizeof(bytes) };
	struct msghdr message = { .msg_iov = &buffer, 1, control, sizeof(control) };
	ssize_t size = recvmsg(fd, &message, 0);
	struct timespec arrived;

	if (size <= 0)
		return false;
	g_string_append_len(answer, bytes, size);
	exchange->answered_ns = g_get_real_time() * 1000;
	if (CMSG_FIRSTHDR(&message)) {
		memcpy(&arrived, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(arrived));
		exchange->answered_ns = arrived.tv_sec * 1000000000 + arrived.tv_nsec;
	}
	return true;
}

/* The text after this start of a line in the head, or NULL. */
static const char *find_header(const GString *answer, const char *start)
{
	const char *found = strcasestr(answer->str, start);

	return found && found < strstr(answer->str, "\r\n\r\n") ? found + strlen(start) : NULL;
}

static bool is_whole(const GString *answer)
{
	const char *body = strstr(answer->str, "\r\n\r\n");
	const char *length = body ? find_header(answer, "\ncontent-length: ") : NULL;
	const char *end = answer->str + answer->len;

	if (length)
		return end - body - 4 == strtol(length, NULL, 10);
	return body && g_str_equal(end - strlen("\n0\r\n\r\n"), "\n0\r\n\r\n");
}

/* Whether the connection can be used again. */
static bool exchange_on(int fd, struct exchange *exchange)
{
	int body = g_str_has_prefix(exchange->line, "POST") ? BODY_BYTES : 0;
	g_autofree char *request = g_strdup_printf(
		"%s HTTP/1.1\r\nHost: localhost\r\nCookie: key=secret\r\nContent-Length: %d\r\n\r\n%*s",
		exchange->line, body, body, "");
	g_autoptr(GString) answer = g_string_new(NULL);

	exchange->before_ns = g_get_real_time() * 1000;
	send(fd, request, strlen(request), MSG_NOSIGNAL);
	exchange->after_ns = (g_get_real_time() + 1) * 1000;
	while (!is_whole(answer) && receive(fd, answer, exchange))
		;
	if (answer->len > strlen("HTTP/1.1 "))
		exchange->status = (int)strtol(answer->str + strlen("HTTP/1.1 "), NULL, 10);
	return is_whole(answer) && !find_header(answer, "\nconnection: close");
}

struct load {
	int port;
	GArray *exchanges;
	atomic_uint next;
};

static void *use_connection(void *data)
{
	struct load *load = data;
	int fd = -1;

	for (guint i; (i = load->next++) < load->exchanges->len;) {
		fd = fd < 0 ? connect_to(load->port) : fd;
		if (!exchange_on(fd, &g_array_index(load->exchanges, struct exchange, i))) {
			close(fd);
			fd = -1;
		}
	}
	close(fd);
	return NULL;
}

GArray *load_server(int port, const char *const *lines, unsigned count, unsigned connections)
{
	struct load load = { port, g_array_new(FALSE, FALSE, sizeof(struct exchange)) };
	g_autofree pthread_t *threads = g_new(pthread_t, connections);
	guint kinds = g_strv_length((char **)lines);

	for (unsigned i = 0; i < count; i++)
		g_array_append_vals(load.exchanges, &(struct exchange){ lines[i % kinds] }, 1);
	for (unsigned i = 0; i < connections; i++)
		pthread_create(&threads[i], NULL, use_connection, &load);
	for (unsigned i = 0; i < connections; i++)
		pthread_join(threads[i], NULL);
	return load.exchanges;
}

struct profile *read_saved(const struct recorded *recorded)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) error = NULL;
	struct profile *profile = profile_read(recorded->saved, warnings, &error);

	ck_assert_msg(profile, "%s", error ? error->message : "");
	return profile;
}

static gint earliest_first(gconstpointer left, gconstpointer right)
{
	return ORDER(((const struct served_request *)left)->start_ns,
		     ((const struct served_request *)right)->start_ns);
}

static char *endpoint_of(const struct profile *profile, const struct served_request *request)
{
	return labels_find(profile_thread(profile, request->thread)->labels, LABEL_ENDPOINT);
}

const char *listed_requests(const struct profile *profile)
{
	g_autoptr(GArray) list = g_array_copy(profile->requests->list);
	g_autoptr(GString) text = g_string_new(NULL);

	g_array_sort(list, earliest_first);
	for (guint i = 0; i < list->len; i++) {
		const struct served_request *request =
			&g_array_index(list, struct served_request, i);
		g_autofree char *endpoint = endpoint_of(profile, request);

		g_string_append_printf(text, "%s %u%s%s\n", endpoint, request->status,
				       request->flags & REQUEST_WAS_DROPPED ? " dropped" : "",
				       request->flags & REQUEST_IS_UNFINISHED ? " unfinished" : "");
	}
	return g_intern_string(text->str);
}

/* By how much the request's duration is outside what the client's clocks allow. */
static int64_t distance(const struct exchange *exchange, const struct served_request *request)
{
	return MAX(MAX(exchange->answered_ns - exchange->after_ns - request->duration_ns,
		       request->duration_ns - (exchange->answered_ns - exchange->before_ns)),
		   0);
}

/* The same for its start. */
static int64_t lateness(const struct exchange *exchange, const struct served_request *request)
{
	return MAX(MAX(exchange->before_ns - request->start_ns,
		       request->start_ns - exchange->after_ns),
		   0);
}

/* The nearest that is not taken, if it is no further off than this. */
static const struct served_request *find_request(const struct profile *profile, bool *is_taken,
						 const struct exchange *exchange, int64_t most_ns)
{
	g_autoptr(GRegex) ids = g_regex_new("(?<=/)\\d+(?=[/?]|$)", 0, 0, NULL);
	g_autofree char *name = g_regex_replace(ids, exchange->line, -1, 0, ":id", 0, NULL);
	const struct served_request *best = NULL;

	name[strcspn(name, "?")] = 0;
	for (guint i = 0; i < request_entries(profile); i++) {
		const struct served_request *request = profile_request(profile, i);
		int64_t off = distance(exchange, request) + lateness(exchange, request);

		if (is_taken[i] || request->status != exchange->status || off > most_ns)
			continue;

		g_autofree char *endpoint = endpoint_of(profile, request);

		if (g_str_equal(endpoint, name)) {
			best = request;
			most_ns = off;
		}
	}
	if (best)
		is_taken[best - profile_request(profile, 0)] = true;
	return best;
}

struct agreement compare_logs(const GArray *exchanges, const struct profile *profile)
{
	g_autofree bool *is_taken = g_new0(bool, request_entries(profile) + 1);
	g_autofree bool *is_found = g_new0(bool, exchanges->len + 1);
	struct agreement agreement = { exchanges->len, request_entries(profile) };

	/* The closest pairs go first, since requests of one name overlap. */
	for (int64_t most = MILLISECOND / 100; most <= 1000LL * MILLISECOND; most *= 10) {
		for (guint i = 0; i < exchanges->len; i++) {
			const struct exchange *exchange =
				&g_array_index(exchanges, struct exchange, i);
			const struct served_request *request =
				is_found[i] ? NULL
					    : find_request(profile, is_taken, exchange, most);
			int64_t off = request ? distance(exchange, request) : 0;

			is_found[i] |= request != NULL;
			agreement.missing -= request != NULL;
			agreement.extra -= request != NULL;
			agreement.off += off > MILLISECOND && off > request->duration_ns / 20;
			agreement.worst_ms = MAX(agreement.worst_ms, (double)off / MILLISECOND);
		}
	}
	return agreement;
}
