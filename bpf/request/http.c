/*
 * HTTP/1, a byte at a time, as RFC 9112 frames it. Of the headers, only the two that say where a
 * message ends are looked at.
 */
#include "request/connection.h"

enum http_state {
	/* A request's method, or an answer's version. */
	FIRST_WORD,
	IN_PATH,
	IN_QUERY,
	IN_VERSION,
	IN_STATUS,
	LINE_START,
	IN_NAME,
	IN_LENGTH,
	IN_CODINGS,
	IN_BODY,
	IN_CHUNK_SIZE,
	/* From here on, only a line feed matters. */
	IN_LINE,
	IN_CHUNK_EXTENSION,
	AFTER_CHUNK,
};

enum http_flag {
	HAS_LENGTH = 1 << 0,
	IS_CHUNKED = 1 << 1,
	IN_TRAILERS = 1 << 2,
	IS_HEAD = 1 << 3,
	IS_CONNECT = 1 << 4,
};

enum {
	SWITCHING_PROTOCOLS = 101,
	FIRST_FINAL_STATUS = 200,
	NO_CONTENT = 204,
	NOT_MODIFIED = 304,
	STATUS_DIGITS_FULL = 100,
	LENGTH_BITS = 56,
};

#define UNTIL_CLOSE (~0ULL)

WALKER int http_skips_line(const struct parser *p)
{
	return p && p->state >= IN_LINE;
}

WALKER int http_ends_at_close(const struct parser *p)
{
	return p && p->state == IN_BODY && !(p->flags & HAS_LENGTH);
}

static __always_inline bool go_to(struct parser *p, u32 state)
{
	p->state = state;
	p->hash = 0;
	return true;
}

static __always_inline bool is_version_1(u64 hash)
{
	return hash == hash_of("HTTP/1.1") || hash == hash_of("HTTP/1.0");
}

static __always_inline bool take_method(struct scan *s, struct connection *c, u32 byte)
{
	struct parser *p = &c->in;

	/* Some clients send an empty line after a body. */
	if (!p->hash && (byte == '\r' || byte == '\n'))
		return true;
	if (!p->hash)
		begin_line(s, c);
	if (byte == ' ' && p->hash) {
		p->flags = (p->hash == hash_of("HEAD") ? IS_HEAD : 0) |
			   (p->hash == hash_of("CONNECT") ? IS_CONNECT : 0);
		return go_to(p, IN_PATH);
	}
	p->hash = hash_byte(p->hash, byte);
	return (byte - 'A' < 26 || byte == '-') && add_to_method(&c->line, byte);
}

WALKER int http_take_request_line(struct scan *s, struct connection *c, u32 byte)
{
	if (!s || !c)
		return false;

	struct parser *p = &c->in;

	if (p->state == FIRST_WORD)
		return take_method(s, c, byte);
	if (p->state == IN_VERSION && byte == '\n') {
		if (p->hash == hash_of("HTTP/2.0"))
			return ignore_connection(s, c, UNFOLLOWED_HTTP_2);
		if (is_version_1(p->hash) && p->flags & IS_CONNECT)
			return ignore_connection(s, c, UNFOLLOWED_UPGRADED);
		return is_version_1(p->hash) && go_to(p, LINE_START);
	}
	if (p->state == IN_VERSION) {
		p->hash = byte == '\r' ? p->hash : hash_byte(p->hash, byte);
		return byte > ' ' || byte == '\r';
	}
	if (byte == ' ')
		return go_to(p, IN_VERSION);
	if (ends_path(byte))
		p->state = IN_QUERY;
	if (p->state == IN_PATH)
		add_to_path(&c->line, byte);
	return byte != '\n' && byte;
}

static __always_inline bool take_status_line(struct scan *s, struct connection *c, u32 byte)
{
	struct parser *p = &c->out;

	if (p->state == IN_STATUS) {
		p->status = p->status * 10 + byte - '0';
		p->state = p->status < STATUS_DIGITS_FULL ? IN_STATUS : IN_LINE;
		return is_digit(byte);
	}
	if (c->begun == c->ended)
		return false;
	c->answerer = c->answerer ?: s->news.thread.tid;
	if (byte == ' ') {
		p->number = 0;
		return is_version_1(p->hash) && go_to(p, IN_STATUS);
	}
	p->hash = hash_byte(p->hash, byte);
	return p->number++ ? p->number < sizeof("HTTP/1.1") : byte == 'H';
}

static __always_inline bool end_message(struct scan *s, struct connection *c)
{
	if (s->is_answer) {
		c->is_held_back = s->is_corked && !s->left && c->out.status != SWITCHING_PROTOCOLS;
		if (!c->is_held_back)
			end_request(s, c, REQUEST_ANSWERED);
		return true;
	}
	if (c->in.state != LINE_START || c->in.flags & IN_TRAILERS)
		announce(s, REQUEST_READ, c->first_id + c->begun - 1);
	c->in = (struct parser){ 0 };
	return true;
}

static __always_inline bool begin_body(struct scan *s, struct connection *c, struct parser *p)
{
	if (p->flags & IS_CHUNKED) {
		p->number = 0;
		return go_to(p, IN_CHUNK_SIZE);
	}
	p->skip = p->flags & HAS_LENGTH || !s->is_answer ? p->number : UNTIL_CLOSE;
	return p->skip ? go_to(p, IN_BODY) : end_message(s, c);
}

WALKER int http_end_head(struct scan *s, struct connection *c)
{
	if (!s || !c)
		return false;

	struct parser *p = parser_of(s, c);
	u32 status = p->status;

	if (p->flags & IN_TRAILERS)
		return end_message(s, c);
	if (!s->is_answer)
		return begin_request(s, c, p->flags & IS_HEAD) && begin_body(s, c, p);
	if (status == SWITCHING_PROTOCOLS)
		return end_message(s, c) && ignore_connection(s, c, UNFOLLOWED_UPGRADED);
	/* The thread that says "100 Continue" is often not the one that does the work. */
	if (status < FIRST_FINAL_STATUS) {
		*p = (struct parser){ 0 };
		c->answerer = 0;
		return true;
	}
	if (status == NO_CONTENT || status == NOT_MODIFIED || c->heads >> c->ended % 64 & 1)
		return end_message(s, c);
	return begin_body(s, c, p);
}

static __always_inline bool take_name(struct parser *p, u32 byte)
{
	if (byte != ':') {
		p->hash = hash_byte(p->hash, lower_case(byte));
		return byte != '\n' || go_to(p, LINE_START);
	}
	if (p->hash == hash_of("transfer-encoding"))
		return go_to(p, IN_CODINGS);
	if (p->hash != hash_of("content-length"))
		return go_to(p, IN_LINE);
	p->flags |= HAS_LENGTH;
	p->number = 0;
	return go_to(p, IN_LENGTH);
}

/* Only the last of them frames the body. */
static __always_inline bool take_coding(struct parser *p, u32 byte)
{
	if (byte == '\n') {
		p->flags |= p->hash == hash_of("chunked") ? IS_CHUNKED : 0;
		return go_to(p, LINE_START);
	}
	if (byte > ' ')
		p->hash = byte == ',' ? 0 : hash_byte(p->hash, lower_case(byte));
	return true;
}

static __always_inline bool take_length(struct parser *p, u32 byte)
{
	if (is_digit(byte))
		p->number = p->number * 10 + byte - '0';
	else if (byte == '\n' || byte == ',')
		go_to(p, byte == '\n' ? LINE_START : IN_LINE);
	else if (byte > ' ')
		return false;
	return !(p->number >> LENGTH_BITS);
}

static __always_inline bool take_chunk_size(struct parser *p, u32 byte)
{
	u32 letter = lower_case(byte) - 'a';

	if (byte == '\n') {
		p->skip = p->number;
		p->flags |= p->number ? 0 : IN_TRAILERS;
		return go_to(p, p->number ? AFTER_CHUNK : LINE_START);
	}
	if (is_digit(byte) || letter < 6)
		p->number = p->number * 16 + (is_digit(byte) ? byte - '0' : letter + 10);
	else if (byte == ';' || byte <= ' ')
		p->state = IN_CHUNK_EXTENSION;
	else
		return false;
	return !(p->number >> LENGTH_BITS);
}

static __always_inline bool take_line_start(struct scan *s, struct connection *c, u32 byte)
{
	struct parser *p = parser_of(s, c);
	u32 initial = lower_case(byte);

	if (byte == '\r' || byte == '\n')
		return byte == '\r' || http_end_head(s, c);
	go_to(p, initial == 'c' || initial == 't' ? IN_NAME : IN_LINE);
	p->hash = hash_byte(0, initial);
	return true;
}

WALKER int http_take(struct scan *s, struct connection *c, u32 byte)
{
	if (!s || !c)
		return false;

	struct parser *p = parser_of(s, c);

	switch (p->state) {
	case LINE_START:
		return take_line_start(s, c, byte);
	case IN_NAME:
		return take_name(p, byte);
	case IN_LENGTH:
		return take_length(p, byte);
	case IN_CODINGS:
		return take_coding(p, byte);
	case IN_LINE:
		return go_to(p, LINE_START);
	case IN_BODY:
		return end_message(s, c);
	case IN_CHUNK_SIZE:
	case IN_CHUNK_EXTENSION:
		return take_chunk_size(p, byte);
	case AFTER_CHUNK:
		p->number = 0;
		return byte == SKIPPED || go_to(p, IN_CHUNK_SIZE);
	default:
		return s->is_answer ? take_status_line(s, c, byte)
				    : http_take_request_line(s, c, byte);
	}
}
