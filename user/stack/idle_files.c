#include "stack/idle_files.h"

#include <sys/stat.h>

/* A file that is forgotten and met again costs a new table, and some samples of short processes. */
#define LONG_IDLE G_TIME_SPAN_HOUR
/* For a deleted file, whose space is held while it is open, and for any in a crowded catalog. */
#define SHORT_IDLE (15 * G_TIME_SPAN_SECOND)

enum {
	CROWD = 2048,
	/* This many files that nobody maps are kept, for commands that run again and again. */
	SPARE_FILES = 128,
};

/* Only the last process that was seen with it is asked. A mistake costs a new table. */
static bool is_unmapped(const struct code_file *file)
{
	g_autofree char *path = g_file_read_link(file->last_mapping, NULL);

	return file->id != VDSO_FILE && !(path && g_str_has_prefix(path, file->path));
}

static gint worthiest_first(gconstpointer left, gconstpointer right)
{
	const struct code_file *a = *(struct code_file *const *)left;
	const struct code_file *b = *(struct code_file *const *)right;

	return !a->runtime - !b->runtime
		       ?: (a->last_use < b->last_use) - (a->last_use > b->last_use);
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

GPtrArray *choose_idle_files(const GPtrArray *files, gint64 now)
{
	g_autoptr(GPtrArray) unmapped = g_ptr_array_new();
	GPtrArray *idle = g_ptr_array_new();

	for (guint i = 0; i < files->len; i++) {
		struct code_file *file = files->pdata[i];

		if (is_idle(file, now - file->last_use, files->len > CROWD))
			g_ptr_array_add(idle, file);
		else if (files->len > SPARE_FILES && file->last_use < now && is_unmapped(file))
			g_ptr_array_add(unmapped, file);
	}
	g_ptr_array_sort(unmapped, worthiest_first);
	for (guint i = SPARE_FILES; i < unmapped->len; i++)
		g_ptr_array_add(idle, unmapped->pdata[i]);
	return idle;
}

void spare_needed_files(GPtrArray *idle, struct catalog *catalog, const struct sample_store *store)
{
	for (guint i = idle->len; i--;)
		if (((struct code_file *)idle->pdata[i])->runtime)
			g_ptr_array_remove_index_fast(idle, i);
	if (!idle->len)
		return;

	g_autoptr(GHashTable) needed = store_files(store);
	GHashTableIter iterator;
	gpointer id;

	g_hash_table_iter_init(&iterator, needed);
	while (g_hash_table_iter_next(&iterator, &id, NULL))
		g_ptr_array_remove_fast(idle, catalog_find(catalog, GPOINTER_TO_SIZE(id)));
}
