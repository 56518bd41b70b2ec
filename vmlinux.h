/*
 * The kernel types that the BPF programs use, with only the fields that they use. The offsets here
 * mean nothing: libbpf relocates every access against the running kernel's BTF.
 */
#ifndef __VMLINUX_H__
#define __VMLINUX_H__

#include <linux/bpf.h>

#include "arch_vmlinux.h"
#include "types.h"

#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_USER_WORKER 0x00004000
#define PF_KTHREAD 0x00200000
#define VM_EXEC 0x00000004
#define VM_MAYSHARE 0x00000080
#define VM_HUGETLB 0x00400000
#define MM_ANONPAGES 1
#define MM_SWAPENTS 2
#define S_IFMT 0170000
#define S_IFIFO 0010000
#define S_IFDIR 0040000
#define S_IFREG 0100000
#define S_IFSOCK 0140000
#define AF_UNIX 1
#define SOCK_STREAM 1
#define IPPROTO_TCP 6
#define TCP_LISTEN 10

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct timespec64 {
	long long tv_sec;
	long tv_nsec;
};

struct super_block {
	u32 s_dev;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	long long i_size;
	u32 i_generation;
	/* From Linux 6.11. */
	long long i_ctime_sec;
	u32 i_ctime_nsec;
};

struct inode___6_1 {
	struct timespec64 i_ctime;
};

struct inode___6_6 {
	struct timespec64 __i_ctime;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mnt_namespace;

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
	struct mnt_namespace *mnt_ns;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct inode *f_inode;
	struct path f_path;
	void *private_data;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct socket {
	struct file *file;
	struct sock *sk;
};

struct sock_common {
	u16 skc_dport;
	unsigned short skc_family;
	unsigned char skc_state;
};

struct sock {
	struct sock_common __sk_common; /* NOLINT: the kernel's name */
	u16 sk_type, sk_protocol;
	u32 sk_max_ack_backlog;
	struct socket *sk_socket;
};

struct tcp_sock {
	u32 copied_seq, write_seq, snd_nxt, snd_una;
	u8 nonagle : 4;
	u64 bytes_sent, tcp_wstamp_ns, first_tx_mstamp;
};

struct sockaddr_un {
};

struct unix_address {
	struct sockaddr_un name[1];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct sk_buff {
	struct sock *sk;
	s64 tstamp;
};

/* It begins with its struct file. */
struct backing_file {
	/* From Linux 6.7. */
	struct path user_path;
};

struct maple_tree {
	void *ma_root;
};

typedef struct {
	void *vdso;
} mm_context_t;

typedef struct seqcount {
	unsigned int sequence;
} seqcount_t;

struct percpu_counter {
	s64 count;
	s32 *counters;
};

struct mm_struct___6_4 {
	int mm_lock_seq;
};

struct mm_struct {
	/* From Linux 6.14. */
	seqcount_t mm_lock_seq;
	struct maple_tree mm_mt;
	int map_count;
	unsigned long brk;
	mm_context_t context;
	/* From Linux 6.2. */
	struct percpu_counter rss_stat[4];
};

/* It is an array of atomic_long_t. */
struct mm_rss_stat {
};

struct mm_struct___6_1 {
	struct mm_rss_stat rss_stat;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags, vm_pgoff;
	struct mm_struct *vm_mm;
	struct file *vm_file;
	unsigned int vm_lock_seq;
};

struct pid_namespace;

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct kernfs_node {
	u64 id;
};

struct cgroup_subsys_state {
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self; /* first in every kernel */
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
};

struct sched_entity {
	u64 sum_exec_runtime;
};

struct sched_info {
	unsigned long long run_delay;
};

struct task_struct {
	unsigned int __state, flags, on_cpu;
	int pid, tgid;
	unsigned int in_execve : 1;
	unsigned long nvcsw, nivcsw;
	u64 start_time;
	char comm[16];
	struct mm_struct *mm;
	struct task_struct *real_parent, *group_leader;
	struct pid *thread_pid;
	struct signal_struct *signal;
	struct files_struct *files;
	struct css_set *cgroups;
	struct sched_entity se;
	struct sched_info sched_info;
	/* Up to Linux 6.1, an array whose last element is for software events. */
	void *perf_event_ctxp;
	struct thread_struct thread;
};

struct task_rss_stat {
	int count[4];
};

struct task_struct___6_1 {
	void *perf_event_ctxp[2];
	struct task_rss_stat rss_stat;
};

struct bpf_array {
	void *pptrs[1];
};

struct seq_file;

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

#endif
