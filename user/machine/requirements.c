#include "machine/requirements.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

enum {
	/* A whole machine maps some thousands of files of code. */
	ENOUGH_DESCRIPTORS = 4096,
	/* PROC_USER_INIT_INO */
	FIRST_USER_NAMESPACE = 0xeffffffdU,
};

/* "" if it cannot be read. */
static char *read_setting(const char *path)
{
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strchomp(text) : g_strdup("");
}

static bool has_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

/* Those that are missing. CAP_SYS_ADMIN includes all three. */
static char *missing_capabilities(void)
{
	static const struct {
		int number;
		const char *name;
	} needed[] = {
		{ CAP_BPF, "CAP_BPF" },
		{ CAP_PERFMON, "CAP_PERFMON" },
		{ CAP_CHECKPOINT_RESTORE, "CAP_CHECKPOINT_RESTORE" },
	};
	GString *missing = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(needed) && !has_capability(CAP_SYS_ADMIN); i++)
		if (!has_capability(needed[i].number))
			g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
					       needed[i].name);
	return g_string_free(missing, FALSE);
}

static bool check_privileges(GString *found, GError **error)
{
	g_autofree char *missing = missing_capabilities();
	struct stat namespace;

	if (!stat("/proc/self/ns/user", &namespace) && namespace.st_ino != FIRST_USER_NAMESPACE)
		return failed(error, "privileges in a user namespace do not reach BPF: run on the "
				     "host, or in a privileged container that is not rootless");
	if (*missing && geteuid() == 0)
		return failed(error,
			      "recording needs %s, which this root lacks: run on the host, or give "
			      "them to the container",
			      missing);
	if (*missing)
		return failed(error, "recording needs root, or else %s: run with sudo", missing);
	g_string_append(found, geteuid() == 0 ? "root" : "capabilities, without root");
	return true;
}

static bool check_btf(GString *found, GError **error)
{
	g_string_append(found, KERNEL_BTF);
	return access(KERNEL_BTF, R_OK) == 0 ||
	       failed(error, "this kernel has no BTF at " KERNEL_BTF
			     ": boot one built with CONFIG_DEBUG_INFO_BTF=y, and mount /sys");
}

static bool check_lockdown(GString *found, GError **error)
{
	g_autofree char *modes = read_setting("/sys/kernel/security/lockdown");

	g_string_append(found, "BPF may read the kernel's memory");
	return !strstr(modes, "[confidentiality]") ||
	       failed(error, "the kernel is locked down, so BPF may not read its memory: boot with "
			     "lockdown=integrity");
}

static bool check_proc(GString *found, GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	g_string_append(found, "belongs to this PID namespace");
	return (self && strtol(self, NULL, 10) == getpid()) ||
	       failed(error, "/proc does not belong to this PID namespace: mount it, as "
			     "unshare --mount-proc does");
}

static bool check_opening(GString *found, GError **error)
{
	int folder = open_folder(AT_FDCWD, "/proc");

	g_string_append(found, "openat2 is allowed");
	return folder >= 0 ? close(folder) == 0
			   : failed(error,
				    "cannot open files with openat2: %s: allow it in the seccomp "
				    "filter, or switch off systemd's RestrictSUIDSGID; a kernel "
				    "before 5.6 may lack it",
				    g_strerror(errno));
}

static bool check_other_users(GString *found, GError **error)
{
	bool may_open = has_capability(CAP_DAC_READ_SEARCH) || has_capability(CAP_DAC_OVERRIDE);

	g_string_append(found, "their processes can be read");
	return (has_capability(CAP_SYS_PTRACE) && may_open) ||
	       failed(error, "other users' processes cannot be read, so their stacks will be "
			     "incomplete: run with sudo, or add CAP_SYS_PTRACE and "
			     "CAP_DAC_READ_SEARCH");
}

static bool check_kernel_names(GString *found, GError **error)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	unsigned long long address = 0;
	char type = 0;

	/* Per-CPU variables come first, and may be at 0. */
	while (symbols && type != 'T' && fscanf(symbols, "%llx %c%*[^\n]", &address, &type) == 2)
		;
	if (symbols)
		fclose(symbols);
	g_string_append(found, "/proc/kallsyms");
	return address || failed(error, "/proc/kallsyms hides its addresses, so kernel frames will "
					"be [unknown]: run with sudo or CAP_SYSLOG, and with "
					"kernel.kptr_restrict at most 1");
}

static bool check_descriptors(GString *found, GError **error)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	g_string_append_printf(found, "up to %lu", limit.rlim_max);
	return limit.rlim_max >= ENOUGH_DESCRIPTORS ||
	       failed(error, "%lu may be too few for a whole machine: raise ulimit -Hn to %d",
		      limit.rlim_max, ENOUGH_DESCRIPTORS);
}

static bool check_rate(GString *found, GError **error)
{
	enum {
		USUAL_HZ = 999
	};
	g_autofree char *rate = read_setting("/proc/sys/kernel/perf_event_max_sample_rate");

	g_string_append_printf(found, "up to %s Hz", rate);
	if (!*rate)
		return failed(error, "this kernel has no perf events: boot one built with "
				     "CONFIG_PERF_EVENTS=y");
	return strtol(rate, NULL, 10) >= USUAL_HZ ||
	       failed(error, "-F can be at most %s: raise kernel.perf_event_max_sample_rate", rate);
}

static bool check_uprobes(GString *found, GError **error)
{
	g_string_append(found, "the kernel has uprobes");
	return access("/sys/bus/event_source/devices/uprobe", F_OK) == 0 ||
	       failed(error, "this kernel has no uprobes, so only events that need no probe work: "
			     "boot one built with CONFIG_UPROBE_EVENTS=y");
}

const struct requirement requirements[] = {
	{ "privileges", NEED_ALWAYS, check_privileges },
	{ "BTF", NEED_ALWAYS, check_btf },
	{ "lockdown", NEED_ALWAYS, check_lockdown },
	{ "/proc", NEED_ALWAYS, check_proc },
	{ "system calls", NEED_ALWAYS, check_opening },
	{ "other users", NEED_FOR_NAMES, check_other_users },
	{ "kernel names", NEED_FOR_NAMES, check_kernel_names },
	{ "open files", NEED_AT_TIMES, check_descriptors },
	{ "sample rate", NEED_AT_TIMES, check_rate },
	{ "probes", NEED_AT_TIMES, check_uprobes },
	{ NULL },
};
