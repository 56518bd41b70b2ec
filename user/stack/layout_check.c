#include "stack/layout_check.h"

#include "stack/host_walk.h"

/* The process is running, so one look can catch a structure half changed. */
enum {
	ATTEMPTS = 3,
	PAUSE_US = 1000,
	MAX_SETTLED = 1 << 14,
};

struct layout_checker {
	struct catalog *catalog;
	struct host_walk *walk;
	/* Hashes of a file and a process that need no further look. */
	GHashTable *settled;
};

struct layout_checker *layout_checker_new(struct catalog *catalog)
{
	struct layout_checker checker = { catalog,
					  host_walk_new(catalog, (struct record_sink){ 0 }),
					  g_hash_table_new(NULL, NULL) };

	return g_memdup2(&checker, sizeof(checker));
}

void layout_checker_free(struct layout_checker *checker)
{
	host_walk_free(checker->walk);
	g_hash_table_unref(checker->settled);
	g_free(checker);
}

/* There is no error if the catalog has the reason already. */
static enum check_result check_once(struct layout_checker *checker, struct code_file *file, u32 tid,
				    u64 address, GError **error)
{
	g_autoptr(Process) process = process_open(tid, NULL);

	if (!process)
		return CHECK_NOT_YET;
	catalog_scan(checker->catalog, process);

	struct walk *w = host_walk_begin(checker->walk, process);

	if (!walk_bind_runtime(w, address) || w->runtime.place.file != file->id)
		return CHECK_NOT_YET;
	if (code_file_refuses(file, w->runtime.mapping.start - w->runtime.mapping.offset))
		return CHECK_FAILED;
	return file->runtime->check(file->image, w, error);
}

bool layout_needs_check(const struct code_file *file)
{
	return file && file->image && (file->verdict != CHECK_PASSED || file->runtime->learn);
}

void layout_checker_try(struct layout_checker *checker, struct runtime_place place, u32 pid,
			u32 tid)
{
	struct code_file *code = catalog_find(checker->catalog, place.file);
	gpointer key = GSIZE_TO_POINTER(hash_mix(place.file, pid));
	g_autoptr(GError) error = NULL;
	enum check_result result = CHECK_FAILED;

	if (!layout_needs_check(code) || g_hash_table_contains(checker->settled, key))
		return;
	for (u32 attempt = 0; attempt < ATTEMPTS && result == CHECK_FAILED; attempt++) {
		g_usleep(attempt * PAUSE_US);
		g_clear_error(&error);
		result = check_once(checker, code, tid, place.address, &error);
	}
	if (result == CHECK_NOT_YET)
		return;
	if (g_hash_table_size(checker->settled) >= MAX_SETTLED)
		g_hash_table_remove_all(checker->settled);
	g_hash_table_add(checker->settled, key);
	if (result == CHECK_PASSED) {
		catalog_set_verdict(checker->catalog, code, result, NULL);
	} else if (error) {
		g_autofree char *version = code_file_version(code);

		g_prefix_error(&error, "it is not laid out as version %s should be: ", version);
		catalog_set_verdict(checker->catalog, code, result, error->message);
	}
}
