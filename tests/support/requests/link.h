/* Both ends of a connection in the test's own process, so that it decides every read and write. */
#pragma once

#include "support/requests/client.h"

struct link {
	int client, server;
	/* The server reads and writes at most so many bytes at a time. */
	size_t piece;
};

/* Records this process. */
struct recorder record_self(const char *options);
/* On loopback, or on a Unix socket if there is a path. */
struct link link_open(const char *path, size_t piece);
void link_close(const struct link *link);

/* The client sends these and the server reads them; or the other way round. */
void ask_bytes(const struct link *link, const void *bytes, size_t size);
void answer_bytes(const struct link *link, const void *bytes, size_t size);
void ask(const struct link *link, const char *text);
void answer(const struct link *link, const char *text);

#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

/* A GET of this path, and OK. */
void get(const struct link *link, const char *path);
