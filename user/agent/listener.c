#include "agent/listener.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/thread.h"

enum {
	/* One more takes the place of the oldest, so that silent clients keep nobody out. */
	MAX_CLIENTS = 16,
	MAX_REQUEST_BYTES = 8192,
	/* After a failure such as a lack of descriptors, which would otherwise be a busy loop. */
	PAUSE_US = 10000,
};

struct listener {
	char *url;
	pthread_t thread;
	/* NULL until the thread starts. */
	void (*write_page)(GString *page, void *context);
	void *context;

	/* The clients, each -1 or with what it has sent so far; and last the listening socket. */
	struct pollfd sockets[MAX_CLIENTS + 1];
	GString *requests[MAX_CLIENTS];
	unsigned accepted;
};

static int listen_at(const struct addrinfo *place)
{
	int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, MAX_CLIENTS) == 0)
		return fd;
	close(fd);
	return -1;
}

static struct listener *listener_new(int fd, const char *host)
{
	struct listener *listener = g_new0(struct listener, 1);
	struct sockaddr_storage own;
	socklen_t size = sizeof(own);
	char port[NI_MAXSERV];

	getsockname(fd, (struct sockaddr *)&own, &size);
	getnameinfo((struct sockaddr *)&own, size, NULL, 0, port, sizeof(port), NI_NUMERICSERV);
	listener->url = g_uri_join(0, "http", NULL, host, (int)strtol(port, NULL, 10), "/metrics",
				   NULL, NULL);
	for (int i = 0; i < MAX_CLIENTS; i++) {
		listener->sockets[i] = (struct pollfd){ -1, POLLIN };
		listener->requests[i] = g_string_new(NULL);
	}
	listener->sockets[MAX_CLIENTS] = (struct pollfd){ fd, POLLIN };
	return listener;
}

struct listener *listener_open(const char *address, GError **error)
{
	g_autofree char *url = g_strconcat("http://", address, NULL);
	g_autofree char *host = NULL;
	struct addrinfo *places;
	int port = -1;

	if (strchr(address, '/') || !g_uri_split_network(url, 0, NULL, &host, &port, NULL) ||
	    !*host || port < 0) {
		(void)misused(
			error,
			"--metrics takes HOST:PORT, such as 127.0.0.1:9464, or 0.0.0.0:9464 for every network, not '%s'",
			address);
		return NULL;
	}

	g_autofree char *service = g_strdup_printf("%d", port);
	int problem = getaddrinfo(host, service, &(struct addrinfo){ .ai_socktype = SOCK_STREAM },
				  &places);
	int fd = problem ? -1 : listen_at(places);

	if (fd < 0)
		(void)failed(error, "cannot listen on %s: %s", address,
			     problem ? gai_strerror(problem) : g_strerror(errno));
	if (!problem)
		freeaddrinfo(places);
	return fd < 0 ? NULL : listener_new(fd, host);
}

const char *listener_url(const struct listener *listener)
{
	return listener->url;
}

static void replace_client(struct listener *listener, unsigned index, int fd)
{
	if (listener->sockets[index].fd >= 0)
		close(listener->sockets[index].fd);
	listener->sockets[index].fd = fd;
	g_string_truncate(listener->requests[index], 0);
}

/* It does not wait: the page is smaller than a new socket's buffer. */
static void answer(const struct listener *listener, int fd, const char *request)
{
	bool is_found = g_regex_match_simple("^GET /metrics[ ?]", request, G_REGEX_RAW, 0);
	g_autoptr(GString) page = g_string_new(is_found ? "" : "There is only GET /metrics.\n");

	if (is_found)
		listener->write_page(page, listener->context);

	g_autofree char *text = g_strdup_printf(
		"HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
		"Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
		is_found ? "200 OK" : "404 Not Found", page->len, page->str);

	send(fd, text, strlen(text), MSG_NOSIGNAL);
}

static void hear(struct listener *listener, unsigned index)
{
	GString *request = listener->requests[index];
	char bytes[MAX_REQUEST_BYTES];
	ssize_t size = read(listener->sockets[index].fd, bytes, sizeof(bytes) - request->len);

	g_string_append_len(request, bytes, MAX(size, 0));
	if (strstr(request->str, "\r\n\r\n"))
		answer(listener, listener->sockets[index].fd, request->str);
	else if (size > 0)
		return;
	replace_client(listener, index, -1);
}

static void *serve(void *data)
{
	struct listener *listener = data;
	const struct pollfd *own = &listener->sockets[MAX_CLIENTS];

	while (poll(listener->sockets, MAX_CLIENTS + 1, -1) < 0 || !(own->revents & POLLHUP)) {
		for (unsigned i = 0; i < MAX_CLIENTS; i++)
			if (listener->sockets[i].revents)
				hear(listener, i);

		int fd = own->revents ? accept4(own->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)
				      : -1;

		if (fd >= 0)
			replace_client(listener, listener->accepted++ % MAX_CLIENTS, fd);
		else if (own->revents)
			g_usleep(PAUSE_US);
	}
	return NULL;
}

void listener_start(struct listener *listener, void (*write_page)(GString *page, void *context),
		    void *context)
{
	listener->write_page = write_page;
	listener->context = context;
	listener->thread = thread_start("metrics", serve, listener);
}

void listener_free(struct listener *listener)
{
	/* The thread sees this as a hang-up. */
	shutdown(listener->sockets[MAX_CLIENTS].fd, SHUT_RDWR);
	if (listener->write_page)
		pthread_join(listener->thread, NULL);
	close(listener->sockets[MAX_CLIENTS].fd);
	for (unsigned i = 0; i < MAX_CLIENTS; i++) {
		replace_client(listener, i, -1);
		g_string_free(listener->requests[i], TRUE);
	}
	g_free(listener->url);
	g_free(listener);
}
