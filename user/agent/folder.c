#include "agent/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/output_file.h"
#include "output/output_path.h"
#include "view/view.h"

/* The start in UTC and the length: wholestack-20260131T235950.123Z-10000ms.pb.gz */
#define NAME_PATTERN "^wholestack-(\\d{8}T\\d{6}\\.\\d{3}Z)-(\\d{1,12})ms\\.pb\\.gz$"

enum {
	BLOCK_BYTES = 4096,
};

struct folder {
	struct destination destination; /* its name is the path */
	uint64_t max_bytes;
	gint64 max_age;
	GPtrArray *files;
	uint64_t bytes;
	/* What a full disk has cost since a file was last written. */
	uint64_t freed_bytes;
};

static void period_file_free(gpointer file)
{
	g_free(((struct period_file *)file)->path);
	g_free(file);
}

static char *name_for(const struct parcel *parcel)
{
	int64_t start_ms = parcel->start_ns / NS_IN_MS;
	g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(start_ms / 1000);
	g_autofree char *second = g_date_time_format(start, "%Y%m%dT%H%M%S");

	return g_strdup_printf("wholestack-%s.%03dZ-%" PRId64 "ms.pb.gz", second,
			       (int)(start_ms % 1000), parcel->duration_ns / NS_IN_MS);
}

static void add_if_ours(GPtrArray *files, const GRegex *pattern, const char *folder,
			const char *name)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(pattern, name, 0, &match))
		return;

	g_autofree char *start_text = g_match_info_fetch(match, 1);
	g_autofree char *length = g_match_info_fetch(match, 2);
	g_autoptr(GDateTime) start = g_date_time_new_from_iso8601(start_text, NULL);
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct period_file file = { .duration_ns = g_ascii_strtoll(length, NULL, 10) * NS_IN_MS };
	struct stat status;

	if (!start || g_date_time_to_unix(start) < 0 || g_date_time_get_year(start) > LAST_YEAR ||
	    stat(path, &status))
		return;
	file.path = g_steal_pointer(&path);
	file.start_ns = epoch_ns(start);
	file.bytes = status.st_size;
	g_ptr_array_add(files, g_memdup2(&file, sizeof(file)));
}

static gint oldest_first(gconstpointer left, gconstpointer right)
{
	return ORDER((*(struct period_file *const *)left)->start_ns,
		     (*(struct period_file *const *)right)->start_ns);
}

GPtrArray *folder_list(const char *path, GError **error)
{
	g_autoptr(GRegex) pattern = g_regex_new(NAME_PATTERN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);

	if (!entries) {
		(void)failed(error, "cannot read %s: %s", path, g_strerror(errno));
		return NULL;
	}

	GPtrArray *files = g_ptr_array_new_with_free_func(period_file_free);

	for (const char *name; (name = g_dir_read_name(entries));)
		add_if_ours(files, pattern, path, name);
	g_ptr_array_sort(files, oldest_first);
	return files;
}

static void make_room(struct folder *folder, uint64_t wanted)
{
	int64_t oldest_end = folder->max_age ? g_get_real_time() - folder->max_age : 0;
	guint gone = 0;

	for (; gone < folder->files->len; gone++) {
		const struct period_file *file = folder->files->pdata[gone];

		if (folder->bytes + wanted <= folder->max_bytes &&
		    (file->start_ns + file->duration_ns) / 1000 >= oldest_end)
			break;
		unlink(file->path);
		folder->bytes -= file->bytes;
	}
	g_ptr_array_remove_range(folder->files, 0, gone);
}

/* 0, or an errno. */
static int write_file(const struct folder *folder, const char *path, GBytes *bytes, GError **error)
{
	/* Someone may have cleaned up. */
	g_autoptr(OutputFile) file = output_path_make_folder(folder->destination.name, error)
					     ? output_file_open(path, error)
					     : NULL;

	if (file)
		fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes),
		       output_file_stream(file));
	return file && output_file_commit(file, error) ? 0 : errno ?: EIO;
}

static bool is_full(int cause)
{
	return cause == ENOSPC || cause == EDQUOT;
}

static uint64_t in_whole_blocks(uint64_t bytes)
{
	return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

/* Once twice the room has not helped, another program is taking it, and the history is kept. */
static bool delete_oldest_for(struct folder *folder, uint64_t wanted)
{
	if (!folder->files->len || folder->freed_bytes >= 2 * in_whole_blocks(wanted))
		return false;

	const struct period_file *oldest = folder->files->pdata[0];

	unlink(oldest->path);
	folder->bytes -= oldest->bytes;
	folder->freed_bytes += in_whole_blocks(oldest->bytes);
	g_ptr_array_remove_index(folder->files, 0);
	return true;
}

static char *describe_full_disk(const struct folder *folder, const char *result)
{
	g_autofree char *held = g_format_size_full(folder->bytes, G_FORMAT_SIZE_IEC_UNITS);

	return g_strdup_printf(
		"the disk is full, %s: free some space, or set --max-size below the %s "
		"that the agent's files take",
		result, held);
}

static struct delivery deliver(struct destination *destination, const struct parcel *parcel,
			       G_GNUC_UNUSED const gint *cancelled)
{
	struct folder *folder = (struct folder *)destination;
	g_autoptr(GError) error = NULL;
	g_autofree char *name = name_for(parcel);
	g_autofree char *path = g_build_filename(destination->name, name, NULL);
	gsize size = g_bytes_get_size(parcel->bytes);
	bool has_deleted = false;
	int cause;

	make_room(folder, size);
	while (is_full(cause = write_file(folder, path, parcel->bytes, &error)) &&
	       delete_oldest_for(folder, size)) {
		g_clear_error(&error);
		has_deleted = true;
	}
	if (cause)
		return (struct delivery){
			UNAVAILABLE,
			is_full(cause) && folder->bytes
				? describe_full_disk(folder,
						     "and deleting old profiles made no room")
				: g_strdup(error->message)
		};

	struct period_file file = { g_steal_pointer(&path), parcel->start_ns, parcel->duration_ns,
				    size };

	g_ptr_array_add(folder->files, g_memdup2(&file, sizeof(file)));
	folder->bytes += size;
	folder->freed_bytes = 0;
	return (struct delivery){
		DELIVERED,
		.warning = has_deleted ? describe_full_disk(folder,
							    "so the oldest profiles are deleted")
				       : NULL
	};
}

static void pack(G_GNUC_UNUSED const struct destination *destination, const struct profile *profile,
		 GPtrArray *parcels)
{
	g_ptr_array_add(parcels, parcel_new(pack_pprof(profile), profile));
}

static void folder_free(struct destination *destination)
{
	g_ptr_array_unref(((struct folder *)destination)->files);
	g_free(destination->name);
	g_free(destination);
}

struct destination *folder_open(const char *path, uint64_t max_bytes, gint64 max_age,
				GError **error)
{
	GPtrArray *files = output_path_make_folder(path, error) ? folder_list(path, error) : NULL;

	if (!files)
		return NULL;

	struct folder *folder = g_new(struct folder, 1);

	*folder = (struct folder){
		{ g_strdup(path), "dir", pack, deliver, folder_free }, max_bytes, max_age, files
	};
	for (guint i = 0; i < files->len; i++)
		folder->bytes += ((struct period_file *)files->pdata[i])->bytes;
	return &folder->destination;
}
