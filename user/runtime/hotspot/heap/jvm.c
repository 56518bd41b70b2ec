/* Who a JVM is, and whether it can be attached to. */
#include "runtime/hotspot/heap/jvm.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "runtime/hotspot/vm_structs.h"
#include "walk/hotspot/hotspot.h"

enum {
	FIRST_TO_DUMP_IN_PARTS = 22
};

static bool has_thread(u32 pid, const char *comm)
{
	g_autofree char *folder = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);

	for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
		g_autofree char *path = g_build_filename(folder, tid, "comm", NULL), *name = NULL;

		if (g_file_get_contents(path, &name, NULL, NULL) && g_str_has_prefix(name, comm))
			return true;
	}
	return false;
}

static bool read_flag(const struct vm_structs *structs, const struct loaded_file *loaded,
		      const char *flag, void *value, size_t size, GError **error)
{
	u64 address = vm_structs_flag(structs, loaded, flag);

	return (address && process_read(loaded->process, address, value, size)) ||
	       failed(error, "its option %s cannot be read", flag);
}

static const char *find_signal_danger(const struct jvm *jvm, const char *status, bool is_reduced)
{
	u64 caught = g_ascii_strtoull(proc_value(status, "SigCgt"), NULL, 16);

	if (is_reduced)
		return "it was started with -Xrs, and has no socket in /tmp: unless it is still "
		       "starting, that was deleted, and only a restart brings it back";
	if (!(caught & 1 << (SIGQUIT - 1)))
		return "it does not catch SIGQUIT, which would end it: if it is starting, try again";
	return has_thread(jvm->pid, "Signal Dispatch")
		       ? NULL
		       : "it has no thread for signals: if it is starting, try again";
}

static bool read_options(struct jvm *jvm, const struct heap_target *target, const char *status,
			 GError **error)
{
	const struct loaded_file *loaded = &target->loaded;
	g_autoptr(VmStructs) structs = vm_structs_read(loaded);
	u64 greatest_heap, resident_kb = 0;
	u8 is_disabled, is_reduced;

	if (!read_flag(structs, loaded, "DisableAttachMechanism", &is_disabled, 1, error) ||
	    !read_flag(structs, loaded, "ReduceSignalUsage", &is_reduced, 1, error) ||
	    !read_flag(structs, loaded, "MaxHeapSize", &greatest_heap, sizeof(u64), error))
		return false;
	if (is_disabled)
		return failed(error, "it cannot be attached to: restart it without "
				     "-XX:+DisableAttachMechanism");
	/* ZGC's heap is shared memory. */
	for (const char *const *key =
		     (const char *const[]){ "RssAnon", "RssShmem", "VmSwap", "HugetlbPages", NULL };
	     *key; key++)
		resident_kb += proc_number(status, *key, 0);
	jvm->heap_bytes = MIN(greatest_heap, resident_kb << 10);
	jvm->dumps_in_parts = hotspot_layout(target->walk)->major_version >= FIRST_TO_DUMP_IN_PARTS;
	jvm->signal_danger = find_signal_danger(jvm, status, is_reduced);
	return true;
}

bool jvm_examine(struct jvm *jvm, const struct heap_target *target, GError **error)
{
	const struct process *process = target->loaded.process;
	g_autofree char *status = proc_status(process->tid);

	*jvm = (struct jvm){ process, .handle = -1, .root = -1, .temporary = -1 };
	if (!status)
		return failed(error, "it has exited");
	jvm->pid = proc_number(status, "Tgid", 0);
	jvm->own_pid = proc_number(status, "NStgid", UINT_MAX) ?: jvm->pid;
	jvm->uid = proc_number(status, "Uid", 1);
	jvm->gid = proc_number(status, "Gid", 1);
	jvm->handle = (int)syscall(SYS_pidfd_open, jvm->pid, 0);
	jvm->root = process_open_root(process);
	/* If it is still there, none of that was of another process with the same pid. */
	if (process_has_ended(process))
		return failed(error, "it has exited");
	if (jvm->handle < 0 || jvm->root < 0)
		return failed(error, "it cannot be opened: %s", g_strerror(errno));
	if (*proc_value(status, "State") == 'T')
		return failed(error, "it is stopped, so it cannot answer: continue it first");
	jvm->temporary = open_folder(jvm->root, "/tmp");
	if (jvm->temporary < 0)
		return failed(error, "it cannot be attached to, as it has no /tmp for its socket");
	return read_options(jvm, target, status, error);
}

void jvm_clear(struct jvm *jvm)
{
	const int handles[] = { jvm->handle, jvm->root, jvm->temporary };

	for (size_t i = 0; i < G_N_ELEMENTS(handles); i++)
		if (handles[i] >= 0)
			close(handles[i]);
}

/* The raw calls change only this thread. The real ids stay, so that user cannot signal it. */
bool as_jvm_user(const struct jvm *jvm, bool (*work)(void *context, GError **error), void *context,
		 GError **error)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();
	bool was_done =
		syscall(SYS_setresgid, -1, jvm->gid, -1) || syscall(SYS_setresuid, -1, jvm->uid, -1)
			? failed(error, "it answers only to user %u in group %u: run it with sudo",
				 jvm->uid, jvm->gid)
			: work(context, error);

	if (syscall(SYS_setresuid, -1, uid, -1) || syscall(SYS_setresgid, -1, gid, -1))
		g_error("cannot return to user %u: %s", uid, g_strerror(errno));
	return was_done;
}
