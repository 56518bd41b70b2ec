#include "support/requests/link.h"

#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct recorder record_self(const char *options)
{
	return recorder_start("--requests %s -p %d", options, getpid());
}

struct link link_open(const char *path, size_t piece)
{
	union {
		struct sockaddr any;
		struct sockaddr_in inet;
		struct sockaddr_un local;
	} address = { .inet = loopback(0) };
	socklen_t size = path ? sizeof(address.local) : sizeof(address.inet);

	if (path) {
		address.local = (struct sockaddr_un){ AF_UNIX };
		g_strlcpy(address.local.sun_path, path, sizeof(address.local.sun_path));
		unlink(path);
	}

	int listener = socket(address.any.sa_family, SOCK_STREAM, 0);
	struct link link = { socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0),
			     .piece = piece };

	ck_assert(!bind(listener, &address.any, size) && !listen(listener, 1) &&
		  !getsockname(listener, &address.any, &size) &&
		  !connect(link.client, &address.any, size));
	link.server = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	close(listener);
	setsockopt(link.server, IPPROTO_TCP, TCP_NODELAY, &(int){ true }, sizeof(int));
	setsockopt(link.client, IPPROTO_TCP, TCP_NODELAY, &(int){ true }, sizeof(int));
	return link;
}

void link_close(const struct link *link)
{
	close(link->server);
	close(link->client);
}

static void pass(int from, int to, size_t piece, const char *bytes, size_t size)
{
	char room[1 << 14];

	for (size_t step; size; bytes += step, size -= step) {
		step = MIN(MIN(size, piece), sizeof(room));
		if (write(from, bytes, step) != (ssize_t)step ||
		    recv(to, room, step, MSG_WAITALL) != (ssize_t)step)
			ck_abort_msg("the connection has failed");
	}
}

void ask_bytes(const struct link *link, const void *bytes, size_t size)
{
	pass(link->client, link->server, link->piece, bytes, size);
}

void answer_bytes(const struct link *link, const void *bytes, size_t size)
{
	pass(link->server, link->client, link->piece, bytes, size);
}

void ask(const struct link *link, const char *text)
{
	ask_bytes(link, text, strlen(text));
}

void answer(const struct link *link, const char *text)
{
	answer_bytes(link, text, strlen(text));
}

void get(const struct link *link, const char *path)
{
	g_autofree char *request = g_strdup_printf("GET %s HTTP/1.1\r\nHost: h\r\n\r\n", path);

	ask(link, request);
	answer(link, OK);
}
