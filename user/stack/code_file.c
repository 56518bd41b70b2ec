/* What is read from each file of the catalog, and from the processes that run it. */
#include <string.h>

#include "elf/debug_file.h"
#include "elf/unwind/unwind_table.h"
#include "stack/catalog_private.h"

enum {
	/* For each file: processes that are remembered, and those with a layout of their own. */
	MAX_LESSONS = 4096,
	MAX_OWN_LAYOUTS = 256,
};

bool code_file_is_intact(struct code_file *file)
{
	if (file_version_holds(&file->version, file->fd) &&
	    file_version_holds(&file->debug_version, file->debug_fd))
		return true;
	file->flaw = "it was written over before they were read";
	return false;
}

char *catalog_problem(struct catalog *catalog, const struct code_file *file)
{
	HOLD_LOCK(&catalog->lock);

	return g_strdup(file->problem);
}

char *code_file_version(struct code_file *file)
{
	HOLD_LOCK(&file->learning);

	return g_strdup(file->image->version);
}

char *catalog_warning(struct catalog *catalog, const struct code_file *file)
{
	g_autofree char *problem = catalog_problem(catalog, file);
	const char *flaw = file->flaw;

	if (problem)
		return g_strdup_printf("the %s in %s is profiled as native code: %s",
				       file->runtime->name, file->path, problem);
	return flaw ? g_strdup_printf("the frames of %s have no names: %s", file->path, flaw)
		    : NULL;
}

/* With the lock held. */
static void publish_info(struct catalog *catalog, struct code_file *file)
{
	file->info.unchecked = file->info.runtime && file->verdict == CHECK_NOT_YET;
	catalog->hooks.publish_info(catalog->hooks.context, file->id, &file->info);
}

static void examine_runtime(struct catalog *catalog, struct code_file *file, struct elf_file *elf,
			    struct elf_file *debug, const struct runtime *runtime)
{
	g_autoptr(GError) error = NULL;

	elf_file_set_shared_dwarf(debug ?: elf, file->shared_dwarf_fd);

	struct runtime_image *image = runtime_examine(runtime, elf, debug, &error);
	bool published = image && catalog->hooks.publish_runtime(catalog->hooks.context, file->id,
								 &image->raw);
	HOLD_LOCK(&catalog->lock);

	file->runtime = runtime;
	file->image = image;
	file->problem = image ? NULL : g_strdup(error->message);
	if (published) {
		file->info.runtime = runtime->kind;
		file->info.has_own_layouts = runtime->learn != NULL;
		publish_info(catalog, file);
	}
}

static void examine_elf(struct catalog *catalog, struct code_file *file, struct elf_file *elf)
{
	file->debug_fd = debug_file_open(elf, file->path, file->root);
	file->debug_version.stamp = file_stamp(file->debug_fd);

	g_autoptr(ElfFile) debug = file->debug_fd < 0 ? NULL : elf_file_open(file->debug_fd, NULL);
	const struct runtime *runtime = runtime_recognise(elf);

	file_version_read(&file->version, file->fd, elf);
	file_version_read(&file->debug_version, file->debug_fd, debug);
	file->shared_dwarf_fd =
		debug_file_open_shared(file->debug_fd >= 0 ? file->debug_fd : file->fd, file->root);
	if (runtime)
		examine_runtime(catalog, file, elf, debug, runtime);
}

static void examine(struct catalog *catalog, struct code_file *file)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, &error);

	if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
		file->flaw = g_intern_string(error->message);
	if (elf)
		examine_elf(catalog, file, elf);
	close_if_open(&file->root);
}

void catalog_examine(struct catalog *catalog, struct code_file *file)
{
	if (file->examined)
		return;

	HOLD_LOCK(&file->examining);

	if (!file->examined)
		examine(catalog, file);
	file->examined = true;
}

static void compile(struct catalog *catalog, struct code_file *file)
{
	g_autoptr(ElfFile) elf = code_file_is_intact(file) ? elf_file_open(file->fd, NULL) : NULL;

	file->table = unwind_table_build(elf);

	/* If the kernel has no room for it, samples in this file keep being finished here. */
	bool published =
		catalog->hooks.publish_table(catalog->hooks.context, file->id, file->table);
	HOLD_LOCK(&catalog->lock);

	file->info.has_table = published;
	catalog->counts.refused_tables += !published;
	if (published)
		publish_info(catalog, file);
}

const GArray *catalog_compile(struct catalog *catalog, struct code_file *file)
{
	if (file->compiled)
		return file->table;
	catalog_examine(catalog, file);

	HOLD_LOCK(&file->compiling);

	if (!file->compiled)
		compile(catalog, file);
	file->compiled = true;
	return file->table;
}

static void add_own_layout(struct catalog *catalog, struct code_file *file,
			   const struct own_layout *own)
{
	HOLD_LOCK(&catalog->lock);

	if (file->own_layouts->len == MAX_OWN_LAYOUTS) {
		catalog->hooks.withdraw(catalog->hooks.context,
					g_array_index(file->own_layouts, struct own_layout, 0).key);
		g_array_remove_index(file->own_layouts, 0);
	}
	g_array_append_vals(file->own_layouts, own, 1);
	catalog->hooks.publish_runtime(catalog->hooks.context, own->key, &own->raw);
}

/*
 * The first process to describe itself serves for all that agree with it, and for those that
 * cannot. One that disagrees goes by its own word, so a damaged one spoils no other.
 */
static enum check_result learn(struct catalog *catalog, struct code_file *file,
			       const struct process *process, u64 origin)
{
	g_autoptr(ElfFile) elf = elf_file_open(file->fd, NULL);
	g_autoptr(GError) error = NULL;
	struct runtime_image own = *file->image;
	struct loaded_file loaded = { elf, process, origin - own.raw.code_displacement };
	enum check_result result =
		elf ? file->runtime->learn(&own, &loaded, &error) : CHECK_NOT_YET;
	bool is_first = !file->learned || file->verdict == CHECK_FAILED;

	if (result != CHECK_NOT_YET && is_first)
		memcpy(file->image->version, own.version, sizeof(own.version));
	if (result == CHECK_FAILED && is_first) {
		catalog_set_verdict(catalog, file, result, error->message);
	} else if (result == CHECK_PASSED && is_first) {
		file->image->raw = own.raw;
		file->learned = true;
		catalog->hooks.publish_runtime(catalog->hooks.context, file->id, &own.raw);
	} else if (result == CHECK_PASSED &&
		   memcmp(&own.raw, &file->image->raw, sizeof(own.raw)) != 0) {
		add_own_layout(catalog, file,
			       &(struct own_layout){ own_layout_key(file->id, origin), own.raw });
	}
	return result;
}

static enum check_result lesson_of(const struct code_file *file, u64 origin)
{
	gpointer result;

	return g_hash_table_lookup_extended(file->lessons, GSIZE_TO_POINTER(origin), NULL, &result)
		       ? GPOINTER_TO_UINT(result)
		       : CHECK_NOT_YET;
}

bool code_file_refuses(struct code_file *file, u64 origin)
{
	HOLD_LOCK(&file->learning);

	return lesson_of(file, origin) == CHECK_FAILED;
}

struct raw_runtime catalog_load_runtime(struct catalog *catalog, struct code_file *file,
					const struct process *process, u64 origin)
{
	HOLD_LOCK(&file->learning);

	if (file->runtime->learn && lesson_of(file, origin) == CHECK_NOT_YET) {
		if (g_hash_table_size(file->lessons) == MAX_LESSONS)
			g_hash_table_remove_all(file->lessons);
		g_hash_table_insert(file->lessons, GSIZE_TO_POINTER(origin),
				    GUINT_TO_POINTER(learn(catalog, file, process, origin)));
	}
	for (guint i = 0; i < file->own_layouts->len; i++) {
		const struct own_layout *own =
			&g_array_index(file->own_layouts, struct own_layout, i);

		if (own->key == own_layout_key(file->id, origin))
			return own->raw;
	}
	return file->image->raw;
}

void catalog_set_verdict(struct catalog *catalog, struct code_file *file, enum check_result verdict,
			 const char *problem)
{
	HOLD_LOCK(&catalog->lock);

	if (file->verdict == CHECK_PASSED)
		return;
	file->verdict = verdict;
	g_free(file->problem);
	file->problem = g_strdup(problem);
	publish_info(catalog, file);
}
