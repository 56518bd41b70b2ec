/* Feeds the bytes of a system call to a parser. What the parser skips, such as a body, is not read.
 */
#include "request/connection.h"

enum {

	TLS_MAJOR_VERSION = 3,
	/* Its kinds of record. */
	TLS_FIRST_TYPE = 20,
	TLS_LAST_TYPE = 23,
	FASTCGI_VERSION = 1,
};

#define EACH_BYTE 0x0101010101010101ULL

static __always_inline u64 least(u64 a, u64 b)
{
	return a < b ? a : b;
}

static __always_inline bool next_buffer(struct scan *s)
{
	struct {
		u64 base, length;
	} iovec;

	if (bpf_probe_read_user(&iovec, sizeof(iovec), (const void *)s->vector))
		return false;
	s->vector += sizeof(iovec);
	s->address = iovec.base;
	s->buffer_left = least(iovec.length, s->left);
	return true;
}

static __always_inline void pass_in_buffer(struct scan *s, u64 bytes)
{
	s->address += s->address ? bytes : 0;
	s->buffer_left -= bytes;
}

static __always_inline bool fill_window(struct scan *s)
{
	u64 bytes = bounded(least(s->buffer_left, SCAN_BYTES) - 1, SCAN_BYTES) + 1;

	if (bpf_probe_read_user(s->window, bytes, (const void *)s->address))
		return false;
	pass_in_buffer(s, bytes);
	s->at = 0;
	s->end = bytes;
	return true;
}

static __always_inline void skip(struct scan *s, struct parser *p)
{
	u64 bytes = least(p->skip, s->at < s->end ? s->end - s->at : s->buffer_left);

	if (s->at < s->end)
		s->at += bytes;
	else
		pass_in_buffer(s, bytes);
	s->left -= bytes;
	p->skip -= bytes;
}

/* Passes over up to a word of bytes that are no line feed. False if one is next. */
static __always_inline bool skip_in_line(struct scan *s)
{
	u64 word = *(u64 *)&s->window[bounded(s->at, SCAN_BYTES)] ^ '\n' * EACH_BYTE;
	u64 zeros = (word - EACH_BYTE) & ~word & 0x80 * EACH_BYTE;
	/* A 1 in each byte below the first zero, and then their sum. */
	u64 before = (((zeros & -zeros) - 1) >> 7 & EACH_BYTE) * EACH_BYTE >> 56;
	u64 bytes = least(before, s->end - s->at);

	s->at += bytes;
	s->left -= bytes;
	return bytes;
}

static __always_inline void pick_protocol(struct scan *s, struct connection *c)
{
	c->in = (struct parser){ 0 };
	c->protocol = s->window[0] == FASTCGI_VERSION ? PROTOCOL_FASTCGI : PROTOCOL_HTTP;
	if (s->end > 1 && s->window[0] >= TLS_FIRST_TYPE && s->window[0] <= TLS_LAST_TYPE &&
	    s->window[1] == TLS_MAJOR_VERSION)
		ignore_connection(s, c, UNFOLLOWED_TLS);
}

static __always_inline bool take(struct scan *s, struct connection *c, u32 byte)
{
	return c->protocol == PROTOCOL_HTTP ? http_take(s, c, byte) : fastcgi_take(s, c, byte);
}

WALKER int scan_step(struct scan *s, struct connection *c)
{
	if (!s || !c)
		return false;

	struct parser *p = parser_of(s, c);

	if (s->at == s->end && !s->buffer_left)
		return next_buffer(s);
	if (p->skip) {
		skip(s, p);
		return p->skip || take(s, c, SKIPPED);
	}
	if (s->at == s->end)
		return fill_window(s);
	if (c->protocol == PROTOCOL_UNDECIDED) {
		pick_protocol(s, c);
		return true;
	}
	if (c->protocol == PROTOCOL_HTTP && http_skips_line(p) && skip_in_line(s))
		return true;
	s->left--;
	return take(s, c, s->window[bounded(s->at++, SCAN_BYTES)]);
}
