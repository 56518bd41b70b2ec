/*
 * A connection that the target has accepted, and a parser for each of its directions. One thread at
 * a time reads a stream, and one writes it, so each parser has one user.
 */
#pragma once

#include "request.h"
#include "sample/maps.h"

extern volatile struct request_control request_control;

enum {
	/* A power of two. */
	SCAN_BYTES = 512,
	/* What a parser gets in place of a byte, after the last of those that it skipped. */
	SKIPPED = 256,
	MAX_PIPELINED = 4096,
};

enum protocol {
	/* The next read shows which it is. */
	PROTOCOL_UNDECIDED,
	PROTOCOL_HTTP,
	PROTOCOL_FASTCGI,
	/* Nothing more of it is read. */
	PROTOCOL_IGNORED,
};

/* All zeros is the start of a message. */
struct parser {
	/* So many bytes pass unread. */
	u64 skip;
	/* Of the word so far: see hash_byte. */
	u64 hash;
	/* The number that is being read, or that of the bytes of a body or a value. */
	u64 number;
	u32 state;
	u32 flags;
	/* FastCGI: what is left of a name, and the record that is being read. */
	u32 name_left;
	u16 content_left;
	u8 padding, record_type, header_at, length_at;
	u16 status;
};

struct connection {
	u64 inode;
	/* That of its first request. The others follow on. */
	u64 first_id;
	u32 protocol;
	/* Reads in a row that were no request. After one, the next is tried only after a write. */
	u32 failures;
	u32 awaits_write;
	/* It had been answered before it was first seen, so more answers may be owed. */
	u32 was_joined_late;
	/* TCP's count of the bytes each way, which shows any that were missed. */
	u32 has_sequences, read_sequence, write_sequence;

	/* The reader's. */
	struct parser in;
	u32 begun;
	u32 reader;
	/* When the first packet of the present read arrived, or 0; and the first of the request. */
	u64 stamp, arrived;
	/* By a request's number, modulo 64: its answer has no body. */
	u64 heads;
	struct request_line line;

	/* The writer's. */
	struct parser out;
	u32 ended;
	u32 answerer;
	u64 written_at;
	/* The oldest answer is written, and has yet to leave. */
	u32 is_held_back;
};

/* One system call's bytes, on their way through a parser. There is one for each CPU. */
struct scan {
	u32 is_answer;
	/* The last of the bytes do not leave yet. */
	u32 is_corked;
	/* Set to end the scan. */
	u32 is_over;
	/* All that is left; and beyond the window, what is left of a buffer, and the next iovec. */
	u64 left;
	u64 address, buffer_left, vector;
	u32 at, end;
	u8 window[SCAN_BYTES + sizeof(u64)];
	/* Its thread and its time are those of the call. */
	struct raw_request news;
	/* The two make a struct raw_request_line. */
	struct request_line line;
};

DEFINE_MAP(scans, BPF_MAP_TYPE_PERCPU_ARRAY, 0, u32, sizeof(struct scan), 0);

static __always_inline struct parser *parser_of(const struct scan *s, struct connection *c)
{
	return s->is_answer ? &c->out : &c->in;
}

static __always_inline void count_unfollowed(enum unfollowed reason)
{
	__sync_fetch_and_add(&request_control.unfollowed[reason], 1);
}

static __always_inline u64 hash_byte(u64 hash, u32 byte)
{
	return (hash + byte + 1) * 0x100000001b3ULL;
}

/* For a literal, which the compiler turns into a number. */
static __always_inline u64 hash_of(const char *word)
{
	u64 hash = 0;

#pragma unroll
	for (u32 i = 0; i < __builtin_strlen(word); i++)
		hash = hash_byte(hash, (u8)word[i]);
	return hash;
}

/* Right for letters, and harmless for the other characters of a header's name. */
static __always_inline u32 lower_case(u32 byte)
{
	return byte | ' ';
}

static __always_inline bool is_digit(u32 byte)
{
	return byte - '0' < 10;
}

/* False if there is no room. */
static __always_inline bool add_to_method(struct request_line *line, u32 byte)
{
	if (line->method_bytes == METHOD_BYTES)
		return false;
	line->method[bounded(line->method_bytes++, METHOD_BYTES)] = (char)byte;
	return true;
}

static __always_inline bool ends_path(u32 byte)
{
	return byte == '?' || byte == '#';
}

static __always_inline void add_to_path(struct request_line *line, u32 byte)
{
	if (line->path_bytes == PATH_BYTES)
		line->is_cut = true;
	else
		line->path[bounded(line->path_bytes++, PATH_BYTES)] = (char)byte;
}

/* At the first byte of a request. */
static __always_inline void begin_line(const struct scan *s, struct connection *c)
{
	c->line.method_bytes = c->line.path_bytes = c->line.is_cut = 0;
	c->arrived = c->stamp ?: s->news.at;
}

/* scan.c: passes some of s->left through the parser. False if that, or reading them, has failed. */
int scan_step(struct scan *s, struct connection *c);

/* http.c and fastcgi.c: each takes a byte, or SKIPPED. False if that breaks the protocol. */
int http_take(struct scan *s, struct connection *c, u32 byte);
int fastcgi_take(struct scan *s, struct connection *c, u32 byte);
/* The parser passes over all up to the next line feed. */
int http_skips_line(const struct parser *p);
/* The answer has no other end than that of the connection. */
int http_ends_at_close(const struct parser *p);

/* news.c: what user space is told. */

/* Another of its threads may be setting an earlier time. */
static __always_inline void advance_context(u64 now)
{
	const u32 races = 4;
	struct tracked_process *process =
		bpf_map_lookup_elem(&processes, &(u32){ bpf_get_current_pid_tgid() >> 32 });

	for (u32 i = 0; process && i < races; i++) {
		u64 seen = process->context;

		if (seen >= now ||
		    __sync_val_compare_and_swap(&process->context, seen, now) == seen)
			break;
	}
}

/* Sends so many bytes, and makes the record's time the context of the process's samples. */
static __always_inline int send_news(struct raw_request *news, u64 bytes)
{
	news->type = RECORD_REQUEST;
	news->losses = request_control.losses;
	advance_context(news->at);
	if (!ring_send(news, bytes, false))
		__sync_fetch_and_add(&request_control.losses, 1);
	return 0;
}

/* The same for s->news. */
int announce(struct scan *s, u32 news, u64 id);
/* The line is whole. False if the connection has more requests than can be followed. */
int begin_request(struct scan *s, struct connection *c, u32 has_no_body);
/* Ends the oldest request, with any news that ends one. */
int end_request(struct scan *s, struct connection *c, u32 news);
int end_all_requests(struct scan *s, struct connection *c, u32 news);
/* Counts an enum unfollowed, and reads no more of the connection. */
int ignore_connection(struct scan *s, struct connection *c, u32 reason);
