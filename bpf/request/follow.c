/*
 * Follows the connections that the target has accepted, through the ends of its system calls. Those
 * that it opens itself are never read.
 */
#include "request/connection.h"
#include "request/sockets.h"
#include "request/tcp.h"
#include "request/transfers.h"
#include "sample/target.h"

enum {
	MSG_OOB = 1,
	MSG_PEEK = 2,
	SHUT_RD = 0,
	/* msg_iov in struct user_msghdr. */
	MESSAGE_VECTOR = 16,
	/* A connection that was joined in the middle of a body fails once. */
	MAX_FAILURES = 2,
	/* A step takes a byte or more. This many last about a millisecond. */
	MAX_SCAN_STEPS = 1 << 18,
};

/* No packet waits that long: the real-time clock has been set. */
#define MAX_WAIT_NS (3600 * 1000000000ULL)

struct descriptor {
	u32 process, fd;
};

struct socket_id {
	u64 address, inode;
};

/* By the address of the socket. One whose close was missed goes when that is used again. */
DEFINE_HASH(connections, u64, struct connection, 0);
/* Where each was last read. After a close, nothing else says what the descriptor was. */
DEFINE_HASH(read_descriptors, struct descriptor, struct socket_id, 0);

/* Too large for the stack. */
static struct connection new_connection;

static __always_inline struct scan *begin_scan(void)
{
	struct scan *s = bpf_map_lookup_elem(&scans, &(u32){ 0 });

	if (s) {
		describe_current_thread(bpf_get_current_task_btf(), &s->news.thread);
		s->news.at = bpf_ktime_get_ns();
	}
	return s;
}

/* Ends an answer that was held back, if there is one. The socket may be gone, and then is 0. */
WALKER int let_answer_go(struct scan *s, struct connection *c, u64 address)
{
	if (!s || !c || !c->is_held_back || !__sync_lock_test_and_set(&c->is_held_back, false))
		return 0;
	c->written_at = time_of_write(tcp_of(address), s->news.at);
	return end_request(s, c, REQUEST_ANSWERED);
}

/* Nothing more will be written. */
WALKER int end_answers(struct scan *s, struct connection *c)
{
	if (!c)
		return 0;
	let_answer_go(s, c, 0);
	if (c->protocol == PROTOCOL_HTTP && http_ends_at_close(&c->out) && c->written_at)
		end_request(s, c, REQUEST_ANSWERED);
	return end_all_requests(s, c, REQUEST_DROPPED);
}

static __always_inline int close_connection(struct scan *s, u64 address, u64 inode)
{
	struct connection *c = bpf_map_lookup_elem(&connections, &address);

	if (!c || c->inode != inode)
		return 0;
	end_answers(s, c);
	if (c->failures)
		count_unfollowed(UNFOLLOWED_PROTOCOL);
	bpf_map_delete_elem(&connections, &address);
	return 0;
}

/* Makes sure that the accepted socket has a connection, if there is room. */
WALKER int open_connection(struct scan *s, u64 address)
{
	struct sock *socket = (struct sock *)address;
	struct connection *c = bpf_map_lookup_elem(&connections, &address);
	struct tcp_sock *tcp = tcp_of(address);
	u64 inode = inode_of_socket(socket);

	if (c && c->inode == inode)
		return 0;
	if (c)
		end_all_requests(s, c, REQUEST_LOST);
	c = bpf_map_update_elem(&connections, &address, &new_connection, BPF_ANY)
		    ? NULL
		    : bpf_map_lookup_elem(&connections, &address);
	if (!c)
		return 0;
	c->inode = inode;
	c->first_id = hash_mix(address, bpf_ktime_get_ns());
	c->was_joined_late = tcp && BPF_CORE_READ(tcp, bytes_sent);
	return 0;
}

/* A first read that holds no request says nothing until the next has failed too. */
WALKER int stop_reading(struct scan *s, struct connection *c)
{
	if (!c)
		return 0;
	if (c->was_joined_late || c->protocol == PROTOCOL_FASTCGI)
		end_all_requests(s, c, REQUEST_LOST);
	c->awaits_write = true;
	if (++c->failures == MAX_FAILURES)
		ignore_connection(s, c, UNFOLLOWED_PROTOCOL);
	return 0;
}

/* Answers can no longer be paired with their requests, until all that are owed have been written.
 */
WALKER int lose_track(struct scan *s, struct connection *c)
{
	if (!c)
		return 0;
	end_all_requests(s, c, REQUEST_LOST);
	c->out = (struct parser){ 0 };
	c->awaits_write = c->was_joined_late = true;
	return 0;
}

/* False if bytes have passed that were not seen, as through io_uring. A FIN counts as one. */
WALKER int is_in_sequence(struct scan *s, struct connection *c, u64 address)
{
	struct tcp_sock *tcp = tcp_of(address);

	if (!s || !c || !tcp)
		return true;

	u32 *known = s->is_answer ? &c->write_sequence : &c->read_sequence;
	u32 now = s->is_answer ? BPF_CORE_READ(tcp, write_seq) : BPF_CORE_READ(tcp, copied_seq);
	u32 missed = c->has_sequences ? now - *known - (u32)s->left : 0;

	if (!c->has_sequences)
		c->write_sequence = BPF_CORE_READ(tcp, write_seq);
	c->has_sequences = true;
	*known = now;
	return missed <= 1;
}

WALKER int note_descriptor(struct scan *s, u32 fd, u64 address, u64 inode)
{
	struct descriptor key = { bpf_get_current_pid_tgid() >> 32, fd };
	const struct socket_id *known = bpf_map_lookup_elem(&read_descriptors, &key);

	if (known && known->inode == inode)
		return 0;
	if (known)
		close_connection(s, known->address, known->inode);
	if (inode)
		bpf_map_update_elem(&read_descriptors, &key, &(struct socket_id){ address, inode },
				    BPF_ANY);
	else if (known)
		bpf_map_delete_elem(&read_descriptors, &key);
	return 0;
}

struct scanning {
	struct scan *s;
	struct connection *c;
	u32 is_sound;
};

static long scan_turn(__attribute__((unused)) u32 turn, struct scanning *scanning)
{
	scanning->is_sound = scan_step(scanning->s, scanning->c);
	return !scanning->is_sound || !scanning->s->left || scanning->s->is_over;
}

/* Passes s->left bytes through the parser. Inlined, since Linux 6.1 allows only 8 nested calls. */
static __always_inline bool scan_bytes(struct scan *s, struct connection *c)
{
	struct scanning scanning = { s, c };

	s->at = s->end = s->is_over = 0;
	bpf_loop(MAX_SCAN_STEPS, scan_turn, &scanning, 0);
	return scanning.is_sound && (!s->left || s->is_over);
}

WALKER int follow_read(struct scan *s, u64 address, u32 fd)
{
	open_connection(s, address);

	struct connection *c = bpf_map_lookup_elem(&connections, &address);

	if (!s || !c) {
		count_unfollowed(UNFOLLOWED_LOST);
		return 0;
	}
	note_descriptor(s, fd, address, c->inode);
	let_answer_go(s, c, address);
	if (c->protocol == PROTOCOL_IGNORED)
		return 0;
	if (!is_in_sequence(s, c, address))
		lose_track(s, c);
	if (c->begun != c->ended && c->reader != s->news.thread.tid && c->in.state)
		announce(s, REQUEST_READ, c->first_id + c->begun - 1);
	c->reader = s->news.thread.tid;
	if (!c->awaits_write && !scan_bytes(s, c))
		stop_reading(s, c);
	c->stamp = 0;
	return 0;
}

static __always_inline bool begins_answer(const struct scan *s)
{
	u64 start = s->vector ? user_word(s->vector) : s->address;

	return !(__builtin_bswap64(user_word(start)) >> 8 ^ 0x485454502f312eULL); /* "HTTP/1." */
}

static __always_inline struct connection *find_connection(u64 address)
{
	struct connection *c = bpf_map_lookup_elem(&connections, &address);

	return c && c->inode == inode_of_socket((struct sock *)address) ? c : NULL;
}

WALKER int follow_write(struct scan *s, u64 address, u32 has_failed)
{
	struct connection *c = find_connection(address);

	let_answer_go(s, c, 0);
	if (!s || (c && c->protocol == PROTOCOL_IGNORED))
		return 0;
	if (c && !has_failed && !is_in_sequence(s, c, address))
		lose_track(s, c);
	if (!c || (c->begun == c->ended && !c->out.skip)) {
		if (!has_failed && begins_answer(s))
			count_unfollowed(UNFOLLOWED_UNASKED);
	} else if (has_failed) {
		c->answerer = c->answerer ?: s->news.thread.tid;
		c->written_at = 0;
	} else {
		c->written_at = time_of_write(tcp_of(address), s->news.at);
		s->is_corked = holds_bytes_back(tcp_of(address));
		if (!scan_bytes(s, c))
			lose_track(s, c);
	}
	if (c && c->awaits_write && c->begun == c->ended && c->protocol != PROTOCOL_IGNORED) {
		c->awaits_write = false;
		c->in = (struct parser){ 0 };
		c->protocol = PROTOCOL_UNDECIDED;
	}
	return 0;
}

WALKER int follow_shutdown(struct scan *s, u64 address)
{
	return end_answers(s, find_connection(address));
}

WALKER int follow_option(struct scan *s, u64 address)
{
	return holds_bytes_back(tcp_of(address))
		       ? 0
		       : let_answer_go(s, find_connection(address), address);
}

/* Another thread may have been given the descriptor already, and may even have read it. */
WALKER int follow_close(u32 fd)
{
	struct descriptor key = { bpf_get_current_pid_tgid() >> 32, fd };
	const struct socket_id *known = bpf_map_lookup_elem(&read_descriptors, &key);
	struct sock *socket =
		known ? socket_of_file(file_of_descriptor(bpf_get_current_task_btf(), fd)) : NULL;

	if (known && (!socket || inode_of_socket(socket) != known->inode))
		note_descriptor(begin_scan(), fd, 0, 0);
	return 0;
}

static __always_inline void aim_scan(struct scan *s, const struct transfer *call, u64 bytes)
{
	s->is_answer = call->kind == TRANSFER_WRITE;
	s->left = bytes;
	s->address = call->form == FORM_BUFFER ? call->second : 0;
	s->buffer_left = call->form == FORM_BUFFER || call->form == FORM_UNSEEN ? bytes : 0;
	s->vector = call->form == FORM_MESSAGE  ? user_word(call->second + MESSAGE_VECTOR)
		    : call->form == FORM_VECTOR ? call->second
						: 0;
}

static __always_inline bool matters(const struct transfer *call, s64 result)
{
	const s64 again = -11, interrupted = -4, first_restart = -512;

	if (call->kind == TRANSFER_OPTION)
		return (u32)call->second == IPPROTO_TCP;
	if (call->kind == TRANSFER_SHUTDOWN)
		return (u32)call->second != SHUT_RD;
	if (call->kind == TRANSFER_READ)
		return result > 0 && !(call->flags & (MSG_OOB | MSG_PEEK));
	/* A write that has failed for good still shows which thread had the answer. */
	return result && result != again && result != interrupted && result > first_restart;
}

/* The arguments are the registers and the result. */
SEC("tp_btf/sys_exit")
int on_system_call(const u64 *arguments)
{
	struct transfer call = transfer_of((const struct pt_regs *)arguments[0]);

	if (call.kind == TRANSFER_NONE)
		return 0;

	struct task_struct *task = bpf_get_current_task_btf();
	s64 result = (s64)arguments[1];

	if (!find_current_target(task))
		return 0;
	if (call.kind == TRANSFER_CLOSE)
		return follow_close(call.fd);
	if (!matters(&call, result))
		return 0;

	struct sock *socket = socket_of_file(file_of_descriptor(task, call.fd));
	struct scan *s = is_accepted(socket) ? begin_scan() : NULL;

	if (!s)
		return 0;
	if (call.kind == TRANSFER_SHUTDOWN)
		return follow_shutdown(s, (u64)socket);
	if (call.kind == TRANSFER_OPTION)
		return follow_option(s, (u64)socket);
	aim_scan(s, &call, result > 0 ? result : 0);
	return call.kind == TRANSFER_READ ? follow_read(s, (u64)socket, call.fd)
					  : follow_write(s, (u64)socket, result < 0);
}

/*
 * A packet is being copied to its reader. It knows when it arrived, which may be long before, while
 * it waited for a worker. The argument is the struct sk_buff.
 */
SEC("raw_tp/skb_copy_datagram_iovec")
int on_packet_read(struct bpf_raw_tracepoint_args *context)
{
	if (!find_current_target(bpf_get_current_task_btf()))
		return 0;

	struct sk_buff *packet = (struct sk_buff *)context->args[0];
	struct sock *socket = BPF_CORE_READ(packet, sk);
	u64 address = (u64)socket;
	u64 arrived = BPF_CORE_READ(packet, tstamp) - request_control.clock_offset;

	if (bpf_ktime_get_ns() - arrived > MAX_WAIT_NS || !is_accepted(socket) ||
	    family_of(socket) == AF_UNIX)
		return 0;
	open_connection(begin_scan(), address);

	struct connection *c = bpf_map_lookup_elem(&connections, &address);

	if (c && !c->stamp)
		c->stamp = arrived;
	return 0;
}
