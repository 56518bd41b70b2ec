#include "stack/catalog.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "native/debug_file.h"
#include "native/unwind_table.h"
#include "process/files.h"

/* A file that is forgotten and met again costs a new table, and some samples of short processes. */
#define LONG_IDLE G_TIME_SPAN_HOUR
/* For a deleted file, whose space is held while it is open, and for any in a crowded catalog. */
#define SHORT_IDLE (15 * G_TIME_SPAN_SECOND)

enum {
	CROWD = 2048
};

struct catalog {
	struct catalog_hooks hooks;
	/* Guards the table, and each file's info and verdict. */
	GMutex lock;
	GHashTable *files; /* id to struct code_file */
	gint64 now;
};

static void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void code_file_free(gpointer data)
{
	struct code_file *file = data;

	close_if_open(&file->fd);
	close_if_open(&file->debug_fd);
	close_if_open(&file->root);
	g_clear_pointer(&file->image, runtime_image_free);
	g_clear_pointer(&file->table, g_array_unref);
	g_free(file->problem);
	g_free(file->path);
	g_free(file->name);
	g_free(file);
}

/* Takes both descriptors. */
static struct code_file *add_file(struct catalog *catalog, u64 id, int fd, const char *path,
				  int root)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->lock);
	struct code_file *file = g_hash_table_lookup(catalog->files, &id);

	if (file || id == NO_FILE) {
		close_if_open(&fd);
		close_if_open(&root);
		return file;
	}
	file = g_new(struct code_file, 1);
	*file = (struct code_file){
		id, fd, g_strdup(path), g_path_get_basename(path), .debug_fd = -1, .root = root
	};
	file->last_use = catalog->now;
	g_hash_table_insert(catalog->files, &file->id, file);
	return file;
}

/* Every 64-bit process has the same vDSO as this one. Its section headers come last. */
static void add_vdso(struct catalog *catalog)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd >= 0 && write(fd, image, image->e_shoff + image->e_shnum * image->e_shentsize) < 0)
		close_if_open(&fd);
	add_file(catalog, VDSO_FILE, fd, "vdso", -1);
}

struct catalog *catalog_new(const struct catalog_hooks *hooks)
{
	struct catalog *catalog = g_new0(struct catalog, 1);

	catalog->hooks = *hooks;
	catalog->now = g_get_monotonic_time();
	g_mutex_init(&catalog->lock);
	catalog->files = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, code_file_free);
	add_vdso(catalog);
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	g_hash_table_unref(catalog->files);
	g_mutex_clear(&catalog->lock);
	g_free(catalog);
}

static u64 identify(struct catalog *catalog, int fd)
{
	return fd < 0 ? NO_FILE : catalog->hooks.identify(catalog->hooks.context, fd);
}

void catalog_scan(struct catalog *catalog, struct process *process)
{
	for (guint i = 0; i < process->mappings->len; i++) {
		struct process_mapping *mapping =
			&g_array_index(process->mappings, struct process_mapping, i);

		if (g_str_equal(mapping->path, "[vdso]"))
			mapping->file = VDSO_FILE;
		if (!mapping->executable || !mapping->inode)
			continue;

		int fd = process_open_mapped_file(process, mapping);

		mapping->file = identify(catalog, fd);
		if (mapping->file && !catalog_find(catalog, mapping->file))
			add_file(catalog, mapping->file, fd, mapping->path,
				 process_open_root(process));
		else
			close_if_open(&fd);
	}
}

struct code_file *catalog_add_path(struct catalog *catalog, const char *path)
{
	/* By the name that /proc would give it, so that frames are spelled the same either way. */
	g_autofree char *real = realpath(path, NULL);
	int fd = real ? open_regular_file(AT_FDCWD, real) : -1;

	return add_file(catalog, identify(catalog, fd), fd, real, open("/", O_PATH | O_CLOEXEC));
}

struct code_file *catalog_find(struct catalog *catalog, u64 id)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->lock);
	struct code_file *file = g_hash_table_lookup(catalog->files, &id);

	if (file)
		file->last_use = catalog->now;
	return file;
}

GPtrArray *catalog_files(struct catalog *catalog)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->lock);
	GPtrArray *files = g_ptr_array_new();
	GHashTableIter iterator;
	gpointer file;

	g_hash_table_iter_init(&iterator, catalog->files);
	while (g_hash_table_iter_next(&iterator, NULL, &file))
		g_ptr_array_add(files, file);
	return files;
}

static bool is_idle(const struct code_file *file, gint64 idle, bool crowded)
{
	struct stat status;

	if (file->id == VDSO_FILE || idle < SHORT_IDLE)
		return false;
	/* Language frames that go unwalked while a runtime is unknown cannot be made up for. */
	return idle >= LONG_IDLE ||
	       (!file->runtime && (crowded || (!fstat(file->fd, &status) && !status.st_nlink)));
}

GPtrArray *catalog_idle_files(struct catalog *catalog, gint64 now)
{
	GPtrArray *files = catalog_files(catalog);
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->lock);
	bool crowded = files->len > CROWD;

	for (guint i = files->len; i--;) {
		const struct code_file *file = files->pdata[i];

		if (!is_idle(file, catalog->now - file->last_use, crowded))
			g_ptr_array_remove_index_fast(files, i);
	}
	catalog->now = now;
	return files;
}

void catalog_withdraw(struct catalog *catalog, const struct code_file *file)
{
	catalog->hooks.withdraw(catalog->hooks.context, file->id);
}

void catalog_remove(struct catalog *catalog, struct code_file *file)
{
	/* Again, since a late sample may have had it published meanwhile. */
	catalog_withdraw(catalog, file);
	g_hash_table_remove(catalog->files, &file->id);
}

char *catalog_problem(struct catalog *catalog, const struct code_file *file)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->lock);

	return g_strdup(file->problem);
}

/* With the lock held. */
static void publish_info(struct catalog *catalog, struct code_file *file)
{
	file->info.unchecked = file->info.runtime && file->verdict == CHECK_NOT_YET;
	catalog->hooks.publish_info(catalog->hooks.context, file->id, &file->info);
}

static void examine_runtime(struct catalog *catalog, struct code_file *file, struct elf_file *elf)
{
	g_autoptr(ElfFile) debug = file->debug_fd < 0 ? NULL : elf_file_open(file->debug_fd, NULL);
	g_autoptr(GError) error = NULL;

	file->image = runtime_examine(file->runtime, elf, debug, &error);
	if (!file->image) {
		file->problem = g_strdup(error->message);
	} else if (catalog->hooks.publish_runtime(catalog->hooks.context, file->id,
						  &file->image->raw)) {
		g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->lock);

		file->info.runtime = file->runtime->kind;
		publish_info(catalog, file);
	}
}

void catalog_examine(struct catalog *catalog, struct code_file *file)
{
	if (!g_once_init_enter(&file->examined))
		return;

	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);

	if (elf) {
		file->debug_fd = debug_file_open(elf, file->path, file->root);
		file->runtime = runtime_recognise(elf);
	}
	if (file->runtime)
		examine_runtime(catalog, file, elf);
	close_if_open(&file->root);
	g_once_init_leave(&file->examined, true);
}

const GArray *catalog_compile(struct catalog *catalog, struct code_file *file)
{
	catalog_examine(catalog, file);
	if (!g_once_init_enter(&file->compiled))
		return file->table;

	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);

	file->table = unwind_table_build(elf);
	/* If the kernel has no room for it, samples in this file keep being finished here. */
	if (catalog->hooks.publish_table(catalog->hooks.context, file->id, file->table)) {
		g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->lock);

		file->info.has_table = true;
		publish_info(catalog, file);
	}
	g_once_init_leave(&file->compiled, true);
	return file->table;
}

static void learn(struct catalog *catalog, struct code_file *file, const struct process *process,
		  u64 origin)
{
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);
	g_autoptr(GError) error = NULL;
	struct loaded_file loaded = { elf, process, origin - file->image->raw.code_displacement };
	enum check_result result =
		elf ? file->runtime->learn(file->image, &loaded, &error) : CHECK_NOT_YET;

	if (result == CHECK_FAILED)
		catalog_set_verdict(catalog, file, result, error->message);
	if (result == CHECK_PASSED)
		catalog->hooks.publish_runtime(catalog->hooks.context, file->id, &file->image->raw);
	file->learned = result != CHECK_NOT_YET;
	file->teacher = process->tid;
}

struct raw_runtime catalog_load_runtime(struct catalog *catalog, struct code_file *file,
					const struct process *process, u64 origin)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&file->learning);
	/* One damaged process must not spoil the file for the others. */
	bool doubted = file->verdict == CHECK_FAILED && file->teacher != process->tid;

	if (file->runtime->learn && (!file->learned || doubted))
		learn(catalog, file, process, origin);
	return file->image->raw;
}

void catalog_set_verdict(struct catalog *catalog, struct code_file *file, enum check_result verdict,
			 const char *problem)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&catalog->lock);

	if (file->verdict == CHECK_PASSED)
		return;
	file->verdict = verdict;
	g_free(file->problem);
	file->problem = g_strdup(problem);
	publish_info(catalog, file);
}
