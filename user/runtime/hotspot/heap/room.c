/* Where a dump fits. A full disk harms the target, and so does a tmpfs, which is its memory. */
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory_room.h"
#include "runtime/hotspot/heap/jvm.h"

enum {
	/* A reference takes 8 bytes in a dump, and an object's header 25. */
	DUMP_FOR_HEAP = 2,
	/* For names and classes. */
	FIXED_BYTES = 16 << 20,
};

static const struct hierarchy {
	/* What comes before the path in /proc/PID/cgroup. */
	const char *line;
	const char *folder, *limit, *usage;
} hierarchies[] = {
	{ "^0::(.*)", "/sys/fs/cgroup", "memory.max", "memory.current" },
	{ "^\\d+:memory:(.*)", "/sys/fs/cgroup/memory", "memory.limit_in_bytes",
	  "memory.usage_in_bytes" },
};

/* A generous guess at the size of the finished dump. */
static u64 dump_bytes(const struct jvm *jvm)
{
	return jvm->heap_bytes * DUMP_FOR_HEAP + FIXED_BYTES;
}

/* 0 if there is no such file, or it says "max". */
static u64 number_in(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static bool hierarchy_has_room(const struct hierarchy *hierarchy, const char *cgroups, u64 bytes)
{
	g_autoptr(GRegex) line =
		g_regex_new(hierarchy->line, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(line, cgroups, 0, &match))
		return true;

	g_autofree char *path = g_match_info_fetch(match, 1);
	g_autofree char *folder = g_strconcat(hierarchy->folder, path, NULL);

	for (; strlen(folder) >= strlen(hierarchy->folder); *strrchr(folder, '/') = '\0') {
		u64 limit = number_in(folder, hierarchy->limit);

		if (limit && number_in(folder, hierarchy->usage) + bytes > limit)
			return false;
	}
	return true;
}

static bool jvm_has_memory(const struct jvm *jvm, u64 bytes)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/cgroup", jvm->process->tid);
	g_autofree char *cgroups = NULL;

	g_file_get_contents(path, &cgroups, NULL, NULL);
	for (size_t i = 0; cgroups && i < G_N_ELEMENTS(hierarchies); i++)
		if (!hierarchy_has_room(&hierarchies[i], cgroups, bytes))
			return false;
	return memory_has_room(bytes);
}

static bool is_in_memory(const struct statfs *disk)
{
	return disk->f_type == TMPFS_MAGIC || disk->f_type == RAMFS_MAGIC;
}

/* NULL, or how much there is. Some file systems have no size. */
static char *find_shortage(const struct statfs *disk, u64 bytes)
{
	u64 left = (u64)disk->f_bavail * disk->f_bsize;
	g_autofree char *size = g_format_size(left);

	return disk->f_blocks && left < bytes ? g_strdup_printf("has %s free", size) : NULL;
}

/* NULL, or why the folder will not do. */
static char *find_fault(const struct jvm *jvm, const char *path, u64 bytes, struct statfs *disk)
{
	int folder = open_folder(jvm->root, path);
	bool is_usable = folder >= 0 && !fstatfs(folder, disk) &&
			 !faccessat(folder, ".", W_OK | X_OK, AT_EACCESS);

	if (folder >= 0)
		close(folder);
	if (!is_usable)
		return g_strdup("cannot be written to");
	if (is_in_memory(disk) && !jvm_has_memory(jvm, bytes))
		return g_strdup("would take more memory than it may have");
	return find_shortage(disk, bytes);
}

const char *find_room(const struct jvm *jvm, bool is_kept, GError **error)
{
	static const char *const paths[] = { "/tmp", "/var/tmp" };
	/* Either makes a copy, which may be on the same disk. */
	u64 bytes = dump_bytes(jvm) * (jvm->dumps_in_parts || is_kept ? 2 : 1);
	g_autofree char *size = g_format_size(bytes);
	g_autoptr(GString) faults = g_string_new(NULL);
	const char *in_memory = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		struct statfs disk = { 0 };
		g_autofree char *fault = find_fault(jvm, paths[i], bytes, &disk);

		if (fault)
			g_string_append_printf(faults, "%s its %s %s", i ? " and" : "", paths[i],
					       fault);
		else if (!is_in_memory(&disk))
			return paths[i];
		else
			in_memory = in_memory ?: paths[i];
	}
	if (!in_memory)
		(void)failed(error, "its dump may need %s, but%s: make room in one of them", size,
			     faults->str);
	return in_memory;
}

bool check_room_to_keep(const struct jvm *jvm, const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *size = g_format_size(dump_bytes(jvm));
	bool is_device =
		g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
	struct statfs disk;
	g_autofree char *shortage =
		is_device || statfs(folder, &disk) ? NULL : find_shortage(&disk, dump_bytes(jvm));

	return !shortage || failed(error, "its dump may need %s, but %s %s: keep it elsewhere",
				   size, folder, shortage);
}
