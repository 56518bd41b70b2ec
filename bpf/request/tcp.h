/* What TCP itself knows of a connection. Any other socket is taken to know nothing. */
#pragma once

#include "prelude.h"

enum {
	TCP_NAGLE_CORK = 2
};

/* NULL for any other socket. */
static __always_inline struct tcp_sock *tcp_of(u64 address)
{
	return BPF_CORE_READ((struct sock *)address, sk_protocol) == IPPROTO_TCP
		       ? (struct tcp_sock *)address
		       : NULL;
}

static __always_inline bool has_unsent_bytes(struct tcp_sock *tcp)
{
	return BPF_CORE_READ(tcp, snd_nxt) != BPF_CORE_READ(tcp, write_seq);
}

/* The server has written bytes that stay until it says so, with TCP_CORK. */
static __always_inline bool holds_bytes_back(struct tcp_sock *tcp)
{
	return tcp && has_unsent_bytes(tcp) &&
	       BPF_CORE_READ_BITFIELD_PROBED(tcp, nonagle) & TCP_NAGLE_CORK;
}

/*
 * A write wakes its reader, which may take the CPU before the call ends. TCP knows when the last
 * bytes left: one field has that once they are acknowledged, and another until then.
 */
static __always_inline u64 time_of_write(struct tcp_sock *tcp, u64 now)
{
	if (!tcp || has_unsent_bytes(tcp))
		return now;

	u64 sent = BPF_CORE_READ(tcp, snd_una) == BPF_CORE_READ(tcp, write_seq)
			   ? BPF_CORE_READ(tcp, first_tx_mstamp) * 1000
			   : BPF_CORE_READ(tcp, tcp_wstamp_ns);

	return sent < now ? sent : now;
}
