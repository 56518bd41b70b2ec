#include "process/process.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

/* bpf/sample/mappings.c has the same rule. */
static bool holds_generated_code(const struct process *process,
				 const struct process_mapping *mapping)
{
	char magic[SELFMAG];

	if (mapping->is_shared || g_str_equal(mapping->path, "/dev/zero") ||
	    g_str_equal(mapping->path, "/anon_hugepage"))
		return true;
	return !mapping->offset &&
	       process_read(process, mapping->range.start, magic, sizeof(magic)) &&
	       memcmp(magic, ELFMAG, sizeof(magic)) != 0;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void add_mapping(struct process *process, char *line)
{
	struct process_mapping mapping = { 0 };
	char permissions[5];
	unsigned major, minor;
	int path = 0;

	if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &mapping.range.start,
		   &mapping.range.end, permissions, &mapping.offset, &major, &minor, &mapping.inode,
		   &path) != 7)
		return;
	if (g_str_has_suffix(line + path, " (deleted)"))
		*strrchr(line, ' ') = '\0';
	mapping.executable = permissions[2] == 'x';
	mapping.is_readable = permissions[0] == 'r';
	mapping.is_shared = permissions[3] == 's';
	mapping.is_private_data = permissions[1] == 'w' && !mapping.is_shared;
	mapping.device = (u64)major << 32 | minor;
	mapping.path = line + path;
	if (mapping.executable && mapping.inode && holds_generated_code(process, &mapping))
		mapping.inode = 0;
	g_array_append_val(process->mappings, mapping);
}

static bool read_live(const struct process *process, u64 address, void *buffer, size_t size)
{
	return pread(process->memory, buffer, size, (off_t)address) == (ssize_t)size;
}

static int open_live_file(const struct process *process, const struct process_mapping *mapping)
{
	char link[MAPPING_LINK_BYTES];

	process_mapping_link(process, mapping, link);
	return open_regular_file(AT_FDCWD, link);
}

static int open_live_root(const struct process *process)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/root", process->tid);

	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static const struct process_source live = { read_live, open_live_file, open_live_root };

struct process *process_new(u32 tid, GArray *mappings, const struct process_source *source,
			    void *context)
{
	struct process *process = g_new(struct process, 1);

	*process = (struct process){ tid,     g_array_ref(mappings), source,
				     context, .memory = -1,          .references = 1 };
	return process;
}

struct process *process_new_ended(u32 tid)
{
	g_autoptr(GArray) mappings = g_array_new(FALSE, FALSE, sizeof(struct process_mapping));

	return process_new(tid, mappings, &live, NULL);
}

/* A read of an unmapped address fails, but one of an address space that is gone gives nothing. */
bool process_has_ended(const struct process *process)
{
	char byte;

	return pread(process->memory, &byte, 1, 0) == 0;
}

struct process *process_open(u32 tid, GError **error)
{
	g_autoptr(GArray) mappings = g_array_new(FALSE, FALSE, sizeof(struct process_mapping));
	g_autoptr(Process) process = process_new(tid, mappings, &live, NULL);
	g_autofree char *memory = g_strdup_printf("/proc/%u/mem", tid);
	g_autofree char *maps = g_strdup_printf("/proc/%u/maps", tid);

	process->memory = open(memory, O_RDONLY | O_CLOEXEC);
	if (process->memory < 0) {
		(void)failed(error, "cannot read process %u: %s", tid, g_strerror(errno));
		return NULL;
	}
	if (!g_file_get_contents(maps, &process->maps_text, NULL, error))
		return NULL;
	for (char *rest = process->maps_text, *line; (line = strsep(&rest, "\n"));)
		add_mapping(process, line);
	/* The list is read in parts, and stops short if the process ends meanwhile. */
	if (!process->mappings->len || process_has_ended(process)) {
		(void)failed(error, "cannot read process %u: it has exited", tid);
		return NULL;
	}
	return g_steal_pointer(&process);
}

struct process *process_open_any_thread(u32 pid)
{
	struct process *process = process_open(pid, NULL);
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GDir) threads = process ? NULL : g_dir_open(path, 0, NULL);

	for (const char *tid; !process && threads && (tid = g_dir_read_name(threads));)
		process = process_open(strtoul(tid, NULL, 10), NULL);
	return process;
}

struct process *process_acquire(struct process *process)
{
	process->references++;
	return process;
}

void process_release(struct process *process)
{
	if (--process->references)
		return;
	if (process->memory >= 0)
		close(process->memory);
	g_array_unref(process->mappings);
	g_free(process->maps_text);
	g_free(process);
}

bool process_read(const struct process *process, u64 address, void *buffer, size_t size)
{
	return process->source->read(process, address, buffer, size);
}

u64 process_read_number(const struct process *process, u64 address, u32 bytes)
{
	u64 value = 0;

	return process_read(process, address, &value, bytes) ? value : 0;
}

void process_mapping_link(const struct process *process, const struct process_mapping *mapping,
			  char link[MAPPING_LINK_BYTES])
{
	g_snprintf(link, MAPPING_LINK_BYTES, "/proc/%u/map_files/%llx-%llx", process->tid,
		   mapping->range.start, mapping->range.end);
}

int process_open_mapped_file(const struct process *process, const struct process_mapping *mapping)
{
	return process->source->open_mapped_file(process, mapping);
}

int process_open_root(const struct process *process)
{
	return process->source->open_root ? process->source->open_root(process) : -1;
}
