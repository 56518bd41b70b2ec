/* An HTTP client on loopback that keeps its own log, and the same log as a recording has it. */
#pragma once

#include <netinet/in.h>

#include "profile/requests.h"
#include "support/recorded.h"

/* Times are since the Unix epoch. */
struct exchange {
	/* "GET /items/7?key=secret". A POST has a body. */
	const char *line;
	int status;
	/* The request left between the first two, and the kernel got the answer's end at the third.
	 */
	int64_t before_ns, after_ns, answered_ns;
};

struct sockaddr_in loopback(int port);
/* One that nothing listens on now. */
int free_port(void);

struct server {
	struct child child;
	int port;
};

/* The command has %d for its port. Returns once it has answered a request. */
struct server server_start(const char *command);
void server_stop(struct server *server);

/*
 * Makes so many requests over so many connections, which are kept alive if the server lets them.
 * Each connection takes the next of the lines, round and round. Gives an array of struct exchange.
 */
GArray *load_server(int port, const char *const *lines, unsigned count, unsigned connections);

struct profile *read_saved(const struct recorded *recorded);
/* "GET /items/:id 200" for each request, in the order that they began. */
const char *listed_requests(const struct profile *profile);

struct agreement {
	/* Exchanges with no request of their name and status; and the other way round. */
	unsigned missing, extra;
	/* Requests whose duration is off by more than 1 ms and 5%, and the most that any is off by.
	 */
	unsigned off;
	double worst_ms;
};

struct agreement compare_logs(const GArray *exchanges, const struct profile *profile);
