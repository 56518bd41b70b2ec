#include "stack/catalog.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "control.h"
#include "stack/catalog_private.h"
#include "stack/idle_files.h"

enum {
	/* Left for looking at processes, for probes and for the output. */
	SPARE_DESCRIPTORS = 64,
	/* Of one file. Only samples that are not yet named still have an older one. */
	MAX_ALIASES = 256,
};

static void code_file_free(gpointer data)
{
	struct code_file *file = data;

	close_if_open(&file->fd);
	close_if_open(&file->debug_fd);
	close_if_open(&file->shared_dwarf_fd);
	close_if_open(&file->root);
	g_clear_pointer(&file->image, runtime_image_free);
	g_clear_pointer(&file->table, g_array_unref);
	g_ptr_array_unref(file->aliases);
	g_hash_table_unref(file->lessons);
	g_array_unref(file->own_layouts);
	g_free(file->problem);
	g_free(file->path);
	g_free(file->name);
	g_free(file);
}

/* A new descriptor is the lowest free one, so its number tells how many are left. */
static bool has_room(const struct catalog *catalog, int fd)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return g_hash_table_size(catalog->files) < MAX_FILES &&
	       (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}

static u64 inode_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_ino;
}

/* Takes both descriptors. */
static struct code_file *add_file(struct catalog *catalog, u64 id, int fd, const char *path,
				  int root)
{
	HOLD_LOCK(&catalog->lock);
	struct code_file *file = g_hash_table_lookup(catalog->files, &id);

	bool refused = !file && id != NO_FILE && !has_room(catalog, fd);

	catalog->counts.refused_files += refused;
	if (file || id == NO_FILE || refused) {
		close_if_open(&fd);
		close_if_open(&root);
		return file;
	}
	file = g_new(struct code_file, 1);
	*file = (struct code_file){ id,
				    fd,
				    g_strdup(path),
				    g_path_get_basename(path),
				    .debug_fd = -1,
				    .shared_dwarf_fd = -1,
				    .root = root };
	file->last_use = catalog->now;
	file->aliases = g_ptr_array_new();
	file->lessons = g_hash_table_new(NULL, NULL);
	file->own_layouts = g_array_new(FALSE, FALSE, sizeof(struct own_layout));
	file->version.stamp = file_stamp(fd);
	file->inode = inode_of(fd);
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
	catalog->files = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, code_file_free);
	catalog->aliases = g_hash_table_new(NULL, NULL);
	add_vdso(catalog);
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	g_hash_table_unref(catalog->aliases);
	g_hash_table_unref(catalog->files);
	g_free(catalog);
}

static u64 identify(struct catalog *catalog, int fd)
{
	return fd < 0 ? NO_FILE : catalog->hooks.identify(catalog->hooks.context, fd);
}

static void add_alias(struct catalog *catalog, struct code_file *file, u64 id)
{
	HOLD_LOCK(&catalog->lock);

	if (file->aliases->len == MAX_ALIASES) {
		gpointer oldest = g_ptr_array_remove_index(file->aliases, 0);

		catalog->hooks.withdraw(catalog->hooks.context, (u64)oldest);
		g_hash_table_remove(catalog->aliases, oldest);
	}
	if (g_hash_table_insert(catalog->aliases, GSIZE_TO_POINTER(id), file))
		g_ptr_array_add(file->aliases, GSIZE_TO_POINTER(id));
	catalog->hooks.publish_info(catalog->hooks.context, id,
				    &(struct file_info){ .same_as = file->id });
}

/* A file whose times have changed, and nothing else, keeps the id that it had. */
static u64 identify_content(struct catalog *catalog, int fd)
{
	u64 id = identify(catalog, fd), inode = inode_of(fd);
	const struct code_file *known = catalog_find(catalog, id);

	if (known || id == NO_FILE)
		return known ? known->id : NO_FILE;

	g_autoptr(GPtrArray) files = catalog_files(catalog);

	for (guint i = 0; i < files->len; i++) {
		struct code_file *old = files->pdata[i];

		if (old->inode == inode && old->version.fingerprint &&
		    identify(catalog, old->fd) == id &&
		    file_version_holds(&old->version, old->fd)) {
			add_alias(catalog, old, id);
			return old->id;
		}
	}
	return id;
}

/* The file that /proc gives for a mapping may be a copy that was made since. */
static u64 identify_mapped(struct catalog *catalog, int fd, const struct process *process,
			   const struct process_mapping *mapping)
{
	u64 id = identify_content(catalog, fd);
	u64 mapped = catalog->hooks.identify_mapping && may_be_copied_up(fd)
			     ? catalog->hooks.identify_mapping(catalog->hooks.context, process->tid,
							       mapping->range.start)
			     : NO_FILE;

	if (mapped == NO_FILE || mapped == id)
		return id;
	return catalog_find(catalog, mapped) || file_matches_mapping(fd, process, mapping)
		       ? mapped
		       : NO_FILE;
}

static void scan_mapping(struct catalog *catalog, const struct process *process,
			 struct process_mapping *mapping)
{
	int fd = process_open_mapped_file(process, mapping);
	struct code_file *file = catalog_find(
		catalog, mapping->file = identify_mapped(catalog, fd, process, mapping));

	if (mapping->file && !file) {
		/* Not the mapping's path: another library may have taken its place by now. */
		g_autofree char *path = descriptor_path(fd);

		file = add_file(catalog, mapping->file, fd, path ?: mapping->path,
				process_open_root(process));
	} else {
		close_if_open(&fd);
	}

	HOLD_LOCK(&catalog->lock);

	if (file)
		process_mapping_link(process, mapping, file->last_mapping);
}

/* The catalog holds the file open, so no other can have been given its inode meanwhile. */
static u64 file_seen_before(struct catalog *catalog, const struct process *earlier,
			    const struct process_mapping *mapping)
{
	const struct process_mapping *old =
		earlier ? ranges_find(earlier->mappings, mapping->range.start) : NULL;
	const struct code_file *file = old && old->inode == mapping->inode &&
						       old->device == mapping->device &&
						       g_str_equal(old->path, mapping->path)
					       ? catalog_find(catalog, old->file)
					       : NULL;

	return file && file_stamp(file->fd) == file->version.stamp ? file->id : NO_FILE;
}

void catalog_scan(struct catalog *catalog, struct process *process)
{
	catalog_scan_again(catalog, process, NULL);
}

void catalog_scan_again(struct catalog *catalog, struct process *process,
			const struct process *earlier)
{
	for (guint i = 0; i < process->mappings->len; i++) {
		struct process_mapping *mapping =
			&g_array_index(process->mappings, struct process_mapping, i);

		if (g_str_equal(mapping->path, "[vdso]"))
			mapping->file = VDSO_FILE;
		if (!mapping->executable || !mapping->inode)
			continue;
		mapping->file = file_seen_before(catalog, earlier, mapping);
		if (mapping->file == NO_FILE)
			scan_mapping(catalog, process, mapping);
	}
}

struct code_file *catalog_add_path(struct catalog *catalog, const char *path)
{
	/* By the name that /proc would give it, so that frames are spelled the same either way. */
	g_autofree char *real = realpath(path, NULL);
	int fd = real ? open_regular_file(AT_FDCWD, real) : -1;

	return add_file(catalog, identify_content(catalog, fd), fd, real,
			open("/", O_PATH | O_CLOEXEC));
}

void catalog_add_if_at(struct catalog *catalog, u64 id, const char *path)
{
	int fd = open_regular_file_itself(AT_FDCWD, path);

	if (identify(catalog, fd) == id)
		add_file(catalog, identify_content(catalog, fd), fd, path,
			 open("/", O_PATH | O_CLOEXEC));
	else
		close_if_open(&fd);
}

struct code_file *catalog_find(struct catalog *catalog, u64 id)
{
	HOLD_LOCK(&catalog->lock);
	struct code_file *file =
		g_hash_table_lookup(catalog->files, &id)
			?: g_hash_table_lookup(catalog->aliases, GSIZE_TO_POINTER(id));

	if (file)
		file->last_use = catalog->now;
	return file;
}

GPtrArray *catalog_files(struct catalog *catalog)
{
	HOLD_LOCK(&catalog->lock);
	GPtrArray *files = g_ptr_array_new();
	GHashTableIter iterator;
	gpointer file;

	g_hash_table_iter_init(&iterator, catalog->files);
	while (g_hash_table_iter_next(&iterator, NULL, &file))
		g_ptr_array_add(files, file);
	return files;
}

struct catalog_counts catalog_counts(struct catalog *catalog)
{
	HOLD_LOCK(&catalog->lock);

	catalog->counts.files = g_hash_table_size(catalog->files);
	return catalog->counts;
}

GPtrArray *catalog_idle_files(struct catalog *catalog, gint64 now)
{
	g_autoptr(GPtrArray) files = catalog_files(catalog);
	HOLD_LOCK(&catalog->lock);
	GPtrArray *idle = choose_idle_files(files, catalog->now);

	catalog->now = now;
	return idle;
}

void catalog_withdraw(struct catalog *catalog, const struct code_file *file)
{
	HOLD_LOCK(&catalog->lock);

	for (guint i = 0; i < file->aliases->len; i++)
		catalog->hooks.withdraw(catalog->hooks.context, (u64)file->aliases->pdata[i]);
	for (guint i = 0; i < file->own_layouts->len; i++)
		catalog->hooks.withdraw(catalog->hooks.context,
					g_array_index(file->own_layouts, struct own_layout, i).key);
	catalog->hooks.withdraw(catalog->hooks.context, file->id);
}

void catalog_remove(struct catalog *catalog, struct code_file *file)
{
	/* Again, since a late sample may have had it published meanwhile. */
	catalog_withdraw(catalog, file);

	HOLD_LOCK(&catalog->lock);

	for (guint i = 0; i < file->aliases->len; i++)
		g_hash_table_remove(catalog->aliases, file->aliases->pdata[i]);
	g_hash_table_remove(catalog->files, &file->id);
}
