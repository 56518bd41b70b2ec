/* From the current task's descriptors to its files and sockets, which are untracked addresses. */
#pragma once

#include "prelude.h"

static __always_inline struct file *file_of_descriptor(struct task_struct *task, u32 fd)
{
	const struct fdtable *table = task->files->fdt;
	struct file *file = NULL;

	if (fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(void *), table->fd + fd);
	return file;
}

static __always_inline u32 type_of_file(struct file *file)
{
	return BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT;
}

/* NULL for any other file. */
static __always_inline struct sock *socket_of_file(struct file *file)
{
	if (!file || type_of_file(file) != S_IFSOCK)
		return NULL;

	struct socket *socket = BPF_CORE_READ(file, private_data);

	return BPF_CORE_READ(socket, sk);
}

static __always_inline u32 family_of(struct sock *socket)
{
	return BPF_CORE_READ(socket, __sk_common.skc_family);
}

/* One that was accepted has its listener's backlog, or its listener's name. */
static __always_inline bool is_accepted(struct sock *socket)
{
	if (!socket || BPF_CORE_READ(socket, sk_type) != SOCK_STREAM)
		return false;
	if (family_of(socket) == AF_UNIX)
		return BPF_CORE_READ((struct unix_sock *)socket, addr) != NULL;
	return BPF_CORE_READ(socket, sk_max_ack_backlog) != 0;
}

/* It tells a socket from an earlier one at the same address. */
static __always_inline u64 inode_of_socket(struct sock *socket)
{
	return BPF_CORE_READ(socket, sk_socket, file, f_inode, i_ino);
}
