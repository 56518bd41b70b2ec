/* Tells user space that requests have begun and ended. */
#include "request/connection.h"

volatile struct request_control request_control = { 0 };

enum {
	/* Bits in a connection's heads. */
	HEAD_BITS = 64,
};

WALKER int announce(struct scan *s, u32 news, u64 id)
{
	if (!s)
		return 0;

	u64 bytes = sizeof(s->news);

	if (news == REQUEST_BEGAN)
		bytes = offsetof(struct raw_request_line, line.path) +
			bounded(s->line.path_bytes - 1, PATH_BYTES) + 1;

	s->news.news = news;
	s->news.id = id;
	return send_news(&s->news, bytes);
}

WALKER int begin_request(struct scan *s, struct connection *c, u32 has_no_body)
{
	if (!s || !c)
		return false;

	u32 waiting = c->begun - c->ended;

	if ((waiting && c->was_joined_late) || waiting == MAX_PIPELINED ||
	    (waiting >= HEAD_BITS && (c->heads || has_no_body)))
		return false;
	if (has_no_body)
		__sync_fetch_and_or(&c->heads, 1ULL << c->begun % HEAD_BITS);
	if (!c->line.path_bytes)
		add_to_path(&c->line, '/');
	env_copy(&s->line, &c->line);
	s->news.moment = c->arrived;
	announce(s, REQUEST_BEGAN, c->first_id + c->begun);
	c->begun++;
	c->reader = s->news.thread.tid;
	c->failures = 0;
	return true;
}

WALKER int end_request(struct scan *s, struct connection *c, u32 news)
{
	if (!s || !c || c->begun == c->ended)
		return STEP_DONE;
	s->news.status = c->out.status;
	s->news.answerer = c->answerer;
	s->news.moment = news == REQUEST_ANSWERED ? c->written_at : s->news.at;
	announce(s, news, c->first_id + c->ended);
	__sync_fetch_and_and(&c->heads, ~(1ULL << c->ended % HEAD_BITS));
	c->ended++;
	c->answerer = 0;
	c->out = (struct parser){ 0 };
	return STEP_ON;
}

struct ending {
	struct scan *s;
	struct connection *c;
	u32 news;
};

static long end_next(__attribute__((unused)) u32 turn, struct ending *ending)
{
	return end_request(ending->s, ending->c, ending->news) != STEP_ON;
}

WALKER int end_all_requests(struct scan *s, struct connection *c, u32 news)
{
	bpf_loop(MAX_PIPELINED, end_next, &(struct ending){ s, c, news }, 0);
	return 0;
}

WALKER int ignore_connection(struct scan *s, struct connection *c, u32 reason)
{
	u64 index = opaque(reason);

	if (!s || !c || index >= UNFOLLOWED_KINDS)
		return true;
	count_unfollowed(index);
	c->protocol = PROTOCOL_IGNORED;
	c->failures = 0;
	s->is_over = true;
	return true;
}
