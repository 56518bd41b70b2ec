#include "kernel/features.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

/* One of its ways to be recognised is set. */
struct feature {
	const char *name;
	/* The first of Linus's releases that has it. */
	const char *since;
	enum bpf_func_id helper;
	struct {
		const char *type, *member;
	} field;
	bool (*try)(void);
};

static bool loads(const struct bpf_insn *instructions, size_t count)
{
	int fd = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "GPL", instructions, count, NULL);

	return fd >= 0 && close(fd) == 0;
}

static bool loads_empty_program(void)
{
	const struct bpf_insn program[] = { { BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
					    { BPF_JMP | BPF_EXIT } };

	return loads(program, G_N_ELEMENTS(program));
}

static bool loads_exchange(void)
{
	const struct bpf_insn program[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, -8 },
		{ BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_10, BPF_REG_0, -8, BPF_CMPXCHG },
		{ BPF_JMP | BPF_EXIT },
	};

	return loads(program, G_N_ELEMENTS(program));
}

#define HELPER(name, since)                                                                        \
	{                                                                                          \
		"bpf_" #name, since, .helper = BPF_FUNC_##name                                     \
	}

static const struct feature features[] = {
	{ "BPF's ring buffers", "5.8", .helper = BPF_FUNC_ringbuf_output },
	{ "BPF's iterator of tasks", "5.8", .field = { "bpf_iter__task", "task" } },
	HELPER(get_task_stack, "5.9"),
	HELPER(get_current_task_btf, "5.11"),
	{ "BPF's atomic exchange", "5.12", .try = loads_exchange },
	HELPER(for_each_map_elem, "5.13"),
	{ "task_struct.__state", "5.14", .field = { "task_struct", "__state" } },
	HELPER(task_pt_regs, "5.15"),
	HELPER(get_attach_cookie, "5.15"),
	HELPER(loop, "5.17"),
	{ "the maple tree of mappings", "6.1", .field = { "mm_struct", "mm_mt" } },
};

/* It may be inside a member that has no name. */
static bool has_member(const struct btf *types, int id, const char *name)
{
	const struct btf_type *type = id > 0 ? btf__type_by_id(types, id) : NULL;

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (member->name_off
			    ? g_str_equal(btf__name_by_offset(types, member->name_off), name)
			    : has_member(types, (int)member->type, name))
			return true;
	}
	return false;
}

static bool is_present(const struct feature *feature, const struct btf *types)
{
	if (feature->try)
		return feature->try();
	/* The type of uprobes' programs may call every helper in the table. */
	if (feature->helper)
		return libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, feature->helper, NULL) > 0;
	return has_member(types,
			  btf__find_by_name_kind(types, feature->field.type, BTF_KIND_STRUCT),
			  feature->field.member);
}

bool kernel_has_features(GError **error)
{
	/* Or else every feature would seem to be missing. */
	if (!loads_empty_program())
		return errno == EPERM || errno == EACCES
			       ? failed(error,
					"no BPF program may be loaded: %s: allow bpf in the seccomp "
					"filter, or in SELinux's or AppArmor's policy",
					g_strerror(errno))
			       : failed(error,
					"no BPF program can be loaded: %s: boot a kernel built with "
					"CONFIG_BPF_SYSCALL=y and CONFIG_BPF_EVENTS=y",
					g_strerror(errno));

	struct btf *types = btf__load_vmlinux_btf();
	g_autoptr(GString) missing = g_string_new(NULL);

	if (!types)
		return failed(error, "this kernel's BTF cannot be read: use a newer wholestack");
	for (size_t i = 0; i < G_N_ELEMENTS(features); i++)
		if (!is_present(&features[i], types))
			g_string_append_printf(missing, "%s%s (%s)", missing->len ? ", " : "",
					       features[i].name, features[i].since);
	btf__free(types);
	return !missing->len ||
	       failed(error,
		      "this kernel lacks %s: boot Linux 6.1 or later, or a vendor's "
		      "kernel with those backported",
		      missing->str);
}
