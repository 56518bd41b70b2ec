/*
 * FastCGI, a byte at a time. Records carry a stream of parameters one way, and a CGI answer the
 * other. Of those, only the method, the path and the status are looked at.
 */
#include "request/connection.h"

enum fastcgi_record {
	BEGIN_REQUEST = 1,
	END_REQUEST = 3,
	PARAMS = 4,
	STDOUT = 6,
	LAST_RECORD_TYPE = 11,
};

/* The bytes of a record's header. */
enum {
	AT_VERSION,
	AT_TYPE,
	AT_LENGTH_HIGH = 4,
	AT_LENGTH_LOW,
	AT_PADDING,
	AT_RESERVED,
};

enum parameter_state {
	BETWEEN_REQUESTS,
	IN_NAME_LENGTH,
	IN_VALUE_LENGTH,
	IN_NAME,
	IN_METHOD,
	IN_URI,
	/* It stands for the path until a URI comes. */
	IN_SCRIPT_NAME,
	IN_OTHER_VALUE,
};

enum answer_state {
	HEADER_NAME,
	HEADER_STATUS,
	HEADER_OTHER,
	ANSWER_BODY,
};

enum {
	HAS_URI = 1 << 0,
	/* A length whose first byte has this bit takes four bytes. */
	LONG_LENGTH = 0x80,
	BEGIN_BODY_BYTES = 8,
	STATUS_OK = 200,
	STATUS_DIGITS_FULL = 100,
};

/* Passes over up to so many bytes of the record, and gives how many. */
static __always_inline u64 skip_content(struct parser *p, u64 bytes)
{
	p->skip = bytes < p->content_left ? bytes : p->content_left;
	p->content_left -= p->skip;
	return p->skip;
}

/* True once p->number is the whole length. */
static __always_inline bool take_length(struct parser *p, u32 byte)
{
	p->number = p->length_at ? p->number << 8 | byte : byte & ~LONG_LENGTH;
	p->length_at = p->length_at || byte & LONG_LENGTH ? (p->length_at + 1) % sizeof(u32) : 0;
	return !p->length_at;
}

static __always_inline u32 begin_value(struct connection *c)
{
	struct parser *p = &c->in;
	bool is_uri = p->hash == hash_of("REQUEST_URI");

	if (p->hash == hash_of("REQUEST_METHOD")) {
		c->line.method_bytes = 0;
		return IN_METHOD;
	}
	if (!is_uri && (p->hash != hash_of("SCRIPT_NAME") || p->flags & HAS_URI))
		return IN_OTHER_VALUE;
	c->line.path_bytes = c->line.is_cut = 0;
	p->flags |= is_uri ? HAS_URI : 0;
	return is_uri ? IN_URI : IN_SCRIPT_NAME;
}

static __always_inline void take_value(struct connection *c, u32 byte)
{
	struct parser *p = &c->in;

	p->number--;
	if (p->state == IN_METHOD)
		add_to_method(&c->line, byte);
	else if (p->state == IN_OTHER_VALUE || ends_path(byte))
		p->state = IN_OTHER_VALUE;
	else
		add_to_path(&c->line, byte);
}

WALKER int fastcgi_take_parameter(struct connection *c, u32 byte)
{
	if (!c)
		return false;

	struct parser *p = &c->in;

	if (p->state == IN_NAME_LENGTH) {
		p->state = take_length(p, byte) ? IN_VALUE_LENGTH : IN_NAME_LENGTH;
		p->name_left = p->number;
		p->hash = 0;
	} else if (p->state == IN_VALUE_LENGTH) {
		p->state = take_length(p, byte) ? IN_NAME : IN_VALUE_LENGTH;
	} else if (p->state == IN_NAME) {
		p->hash = hash_byte(p->hash, byte);
		p->name_left--;
	} else {
		take_value(c, byte);
	}
	if (p->state == IN_NAME && !p->name_left)
		p->state = begin_value(c);
	if (p->state == IN_OTHER_VALUE)
		p->number -= skip_content(p, p->number);
	if (p->state > IN_NAME && !p->number)
		p->state = IN_NAME_LENGTH;
	return true;
}

static __always_inline void take_answer(struct parser *p, u32 byte)
{
	if (byte == '\n') {
		p->state = p->hash ? HEADER_NAME : ANSWER_BODY;
		p->hash = 0;
	} else if (p->state == HEADER_NAME && byte == ':') {
		p->state = p->hash == hash_of("status") ? HEADER_STATUS : HEADER_OTHER;
	} else if (p->state == HEADER_NAME && byte != '\r') {
		p->hash = hash_byte(p->hash, lower_case(byte));
	} else if (p->state == HEADER_STATUS && is_digit(byte) && p->status < STATUS_DIGITS_FULL) {
		p->status = p->status * 10 + byte - '0';
	}
	if (p->state == ANSWER_BODY)
		skip_content(p, p->content_left);
}

/* Requests that share a connection at one time are not followed: no common server sends them. */
WALKER int fastcgi_begin_incoming(struct scan *s, struct connection *c)
{
	if (!s || !c)
		return false;

	struct parser *p = &c->in;

	if (p->record_type == BEGIN_REQUEST) {
		if (p->state || c->begun != c->ended || p->content_left != BEGIN_BODY_BYTES)
			return false;
		p->state = IN_NAME_LENGTH;
		p->flags = p->length_at = 0;
	}
	if (p->record_type != PARAMS) {
		skip_content(p, p->content_left);
		return true;
	}
	if (p->state == BETWEEN_REQUESTS || p->content_left)
		return p->state != BETWEEN_REQUESTS;
	p->state = BETWEEN_REQUESTS;
	return c->line.method_bytes && begin_request(s, c, false);
}

WALKER int fastcgi_begin_outgoing(struct scan *s, struct connection *c)
{
	if (!s || !c)
		return false;

	struct parser *p = &c->out;
	u64 rest = p->content_left;
	u8 padding = p->padding;

	if (p->record_type == STDOUT || p->record_type == END_REQUEST)
		c->answerer = c->answerer ?: s->news.thread.tid;
	if (p->record_type == END_REQUEST) {
		p->status = p->status ?: STATUS_OK;
		end_request(s, c, REQUEST_ANSWERED);
		*p = (struct parser){ .skip = rest, .padding = padding };
	} else if (p->record_type != STDOUT || p->state == ANSWER_BODY) {
		skip_content(p, rest);
	}
	return true;
}

static __always_inline bool take_header(struct scan *s, struct connection *c, u32 byte)
{
	struct parser *p = parser_of(s, c);

	switch (p->header_at++) {
	case AT_VERSION:
		if (!s->is_answer && p->state == BETWEEN_REQUESTS)
			begin_line(s, c);
		return byte == 1;
	case AT_TYPE:
		p->record_type = byte;
		return byte - 1 < LAST_RECORD_TYPE;
	case AT_LENGTH_HIGH:
	case AT_LENGTH_LOW:
		p->content_left = p->content_left << 8 | byte;
		return true;
	case AT_PADDING:
		p->padding = byte;
		return true;
	case AT_RESERVED:
		p->header_at = 0;
		return s->is_answer ? fastcgi_begin_outgoing(s, c) : fastcgi_begin_incoming(s, c);
	default:
		return true;
	}
}

WALKER int fastcgi_take(struct scan *s, struct connection *c, u32 byte)
{
	if (!s || !c || byte == SKIPPED)
		return true;

	struct parser *p = parser_of(s, c);

	if (p->header_at || !p->content_left) {
		if (!take_header(s, c, byte))
			return false;
	} else {
		p->content_left--;
		if (s->is_answer)
			take_answer(p, byte);
		else
			fastcgi_take_parameter(c, byte);
	}
	if (!p->header_at && !p->content_left)
		p->skip += p->padding;
	return true;
}
