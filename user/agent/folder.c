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
	NS_IN_MS = 1000000
};

struct folder {
	struct destination destination; /* its name is the path */
	uint64_t max_bytes;
	gint64 max_age;
	GPtrArray *files;
	uint64_t bytes;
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

static bool write_file(const char *path, const void *bytes, size_t size, GError **error)
{
	g_autoptr(OutputFile) file = output_file_open(path, error);

	if (!file)
		return false;
	fwrite(bytes, 1, size, output_file_stream(file));
	return output_file_commit(file, error);
}

static struct delivery deliver(struct destination *destination, const struct parcel *parcel,
			       G_GNUC_UNUSED const gint *cancelled)
{
	struct folder *folder = (struct folder *)destination;
	g_autoptr(GError) error = NULL;
	g_autofree char *name = name_for(parcel);
	g_autofree char *path = g_build_filename(destination->name, name, NULL);
	gsize size;
	const char *bytes = g_bytes_get_data(parcel->bytes, &size);

	make_room(folder, size);
	/* Someone may have cleaned up. */
	if (!output_path_make_folder(destination->name, &error) ||
	    !write_file(path, bytes, size, &error))
		return (struct delivery){ UNAVAILABLE, g_strdup(error->message) };

	struct period_file file = { g_steal_pointer(&path), parcel->start_ns, parcel->duration_ns,
				    size };

	g_ptr_array_add(folder->files, g_memdup2(&file, sizeof(file)));
	folder->bytes += size;
	return (struct delivery){ DELIVERED };
}

static void pack(const struct profile *profile, GPtrArray *parcels)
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
		{ g_strdup(path), pack, deliver, folder_free }, max_bytes, max_age, files
	};
	for (guint i = 0; i < files->len; i++)
		folder->bytes += ((struct period_file *)files->pdata[i])->bytes;
	return &folder->destination;
}
