#include "request/peer.h"

#include <bpf/bpf_endian.h>

#include "request.h"
#include "request/sockets.h"
#include "request/transfers.h"
#include "sample/slot.h"
#include "walk/system_calls.h"

enum {
	NO_DESCRIPTOR = -1,
	/* Runtimes poll a descriptor of their own beside the one that the program waits for. */
	MAX_POLLED = 2,
	/* Of a set for select. */
	MAX_SET_WORDS = 16,
	NAME_BYTES = 112,
};

/* The only descriptor of a set, or NO_DESCRIPTOR. */
WALKER int only_in_set(u64 set, u32 count)
{
	u64 found = 0, first = 0;

	for (u32 i = 0; i < MAX_SET_WORDS && i * 64 < count; i++) {
		u64 word = user_word(set + i * sizeof(u64));

		if (word && (found || word & (word - 1)))
			return NO_DESCRIPTOR;
		first = word ? i * 64 : first;
		found |= word;
	}
	return found ? (int)first + __builtin_popcountll(found - 1) : NO_DESCRIPTOR;
}

static __always_inline int awaited_descriptor(struct task_struct *task)
{
	const struct pt_regs *saved = saved_registers(task);
	struct transfer transfer = transfer_of(saved);
	s64 call = call_number(saved);
	u64 first = call_argument(saved, 1), second = call_argument(saved, 2);

	if (transfer.kind == TRANSFER_READ || transfer.kind == TRANSFER_WRITE)
		return (int)transfer.fd;
	if (waits_for_first_argument(call))
		return (int)first;
	if (kind_of_call(call) == CALL_POLL && (u32)second - 1 < MAX_POLLED)
		return (int)user_word(first);
	if (kind_of_call(call) == CALL_SELECT && second)
		return only_in_set(second, first);
	return NO_DESCRIPTOR;
}

/* Each part has a place of its own, padded with zeros, because words are what is hashed. */
static __always_inline void add_name(struct raw_symbol *symbol, u32 part, const void *name)
{
	char *text = symbol->text + part * NAME_BYTES;

	__builtin_memset(text, 0, NAME_BYTES);

	long bytes = bpf_probe_read_kernel_str(text, NAME_BYTES, name);

	symbol->parts[part].start = part * NAME_BYTES;
	symbol->parts[part].bytes = bytes > 0 ? bytes - 1 : 0;
	symbol->text_bytes = (part + 1) * NAME_BYTES;
}

static __always_inline bool describe_socket(struct raw_symbol *symbol, struct sock *socket)
{
	if (is_accepted(socket)) {
		symbol->flags = PEER_CLIENT;
		return BPF_CORE_READ(socket, __sk_common.skc_state) != TCP_LISTEN;
	}
	if (family_of(socket) == AF_UNIX) {
		struct unix_sock *peer = (void *)BPF_CORE_READ((struct unix_sock *)socket, peer);
		struct unix_address *address = BPF_CORE_READ(peer, addr);

		symbol->flags = PEER_SOCKET;
		add_name(symbol, 0,
			 (void *)address + bpf_core_field_offset(struct unix_address, name) +
				 sizeof(u16));
		return true;
	}
	symbol->flags = PEER_PORT;
	symbol->first_line = bpf_ntohs(BPF_CORE_READ(socket, __sk_common.skc_dport));
	return symbol->first_line;
}

static __always_inline int describe_peer(struct walk *w, u64 address)
{
	struct file *file = (struct file *)address;
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);

	symbol_begin(w);
	w->symbol.runtime = RUNTIME_NONE;
	switch (type_of_file(file)) {
	case S_IFSOCK:
		return describe_socket(&w->symbol, socket_of_file(file));
	case S_IFIFO:
		w->symbol.flags = PEER_PIPE;
		return true;
	case S_IFREG:
	case S_IFDIR:
		w->symbol.flags = PEER_FILE;
		add_name(&w->symbol, 0, BPF_CORE_READ(dentry, d_name.name));
		add_name(&w->symbol, 1, BPF_CORE_READ(dentry, d_parent, d_name.name));
		return true;
	default:
		return false;
	}
}

WALKER u64 name_peer(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct file *file = file_of_descriptor(task, awaited_descriptor(task));
	struct walk *w = file ? walk_claim() : NULL;

	if (!w)
		return 0;

	u64 id = describe_peer(w, (u64)file) ? symbol_finish(w) : 0;

	walk_release(w);
	return id;
}
