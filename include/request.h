/* What the kernel tells of the requests that a target serves. Times are on the monotonic clock. */
#pragma once

#include "raw_stack.h"

enum {
	METHOD_BYTES = 16,
	/* A power of two. A longer path is cut. */
	PATH_BYTES = 256,
	MAX_CONNECTIONS = 1 << 17,
};

/* Each reason why something that a server read or wrote is in no request. */
enum unfollowed {
	/* These count connections. */
	UNFOLLOWED_TLS,
	UNFOLLOWED_HTTP_2,
	UNFOLLOWED_UPGRADED,
	UNFOLLOWED_PROTOCOL,
	/* These count requests. The first is an answer to one that was not seen, or was malformed.
	 */
	UNFOLLOWED_UNASKED,
	UNFOLLOWED_LOST,
	UNFOLLOWED_KINDS,
};

/* Memory that both sides read and write while the programs run. */
struct request_control {
	u64 unfollowed[UNFOLLOWED_KINDS];
	/* The real-time clock, by which packets are stamped, less the monotonic one. */
	u64 clock_offset;
	/* Of news for which the ring buffer had no room. */
	u32 losses;
};

enum request_news {
	/* Its head has been read. */
	REQUEST_BEGAN,
	/* More of it has been read: the last of it, or by another thread than before. */
	REQUEST_READ,
	REQUEST_ANSWERED,
	/* Its connection was closed before the whole answer was written. */
	REQUEST_DROPPED,
	/* Its connection can be followed no further. */
	REQUEST_LOST,
};

/* The path ends before any ? or #. */
struct request_line {
	u16 method_bytes;
	u16 path_bytes;
	u32 is_cut;
	char method[METHOD_BYTES];
	char path[PATH_BYTES];
};

/* Laid out as a record of the ring buffer. */
struct raw_request {
	u32 type;
	u16 news;
	/* 0 if the answer did not get that far. */
	u16 status;
	u64 id;
	/* Who read or wrote, and when. From then on, that time is the context of its samples. */
	struct raw_thread thread;
	u64 at;
	/* When its first byte arrived; or, at its end, when the last was written. */
	u64 moment;
	/* The tid that first tried to write the answer, or 0. */
	u32 answerer;
	u32 losses;
	/* With REQUEST_BEGAN: the number that user space gave its function, or 0 if a line follows.
	 */
	u64 function;
};

/* The path is cut to its length. */
struct raw_request_line {
	struct raw_request news;
	struct request_line line;
};

/* The flags of a symbol that says what an I/O wait is for. */
enum peer_kind {
	/* A connection that was accepted. */
	PEER_CLIENT,
	/* first_line is the port. */
	PEER_PORT,
	/* The first part is the path of a Unix socket, which may be empty. */
	PEER_SOCKET,
	/* The parts are the names of the file and of its folder. */
	PEER_FILE,
	PEER_PIPE,
};
