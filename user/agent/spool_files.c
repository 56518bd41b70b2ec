#include "agent/spool_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/files.h"
#include "output/output_path.h"

/* A name holds the rest of the parcel, and a checksum of its bytes. */
#define NAME_PATTERN "^\\d+-\\d+-\\d+-\\d+-[0-9a-f]{8}\\.request$"

static char *path_for(const char *folder, const struct parcel *parcel)
{
	gsize size;
	const Bytef *bytes = g_bytes_get_data(parcel->bytes, &size);

	return g_strdup_printf("%s/%" PRId64 "-%" PRId64 "-%u-%u-%08lx.request", folder,
			       parcel->start_ns, parcel->duration_ns, parcel->profiles,
			       parcel->rest, crc32_z(0, bytes, size));
}

bool spool_file_write(const char *folder, const struct parcel *parcel, GError **error)
{
	if (!output_path_make_folder(folder, error))
		return false;

	g_autofree char *path = path_for(folder, parcel);
	FILE *out = fopen(path, "wxe");

	if (!out)
		return failed(error, "cannot write %s: %s", path, g_strerror(errno));

	bool written = fwrite(g_bytes_get_data(parcel->bytes, NULL),
			      g_bytes_get_size(parcel->bytes), 1, out);

	if (fclose(out) == 0 && written)
		return true;
	(void)failed(error, "cannot write %s: %s", path, g_strerror(errno));
	unlink(path);
	return false;
}

void spool_file_remove(const char *folder, const struct parcel *parcel)
{
	g_autofree char *path = path_for(folder, parcel);

	unlink(path);
}

/* Never through a link: the folder may be another user's, and the bytes go to a server. */
static GBytes *read_bytes(const char *path)
{
	int fd = open_regular_file_itself(AT_FDCWD, path);

	if (fd < 0)
		return NULL;

	g_autofree char *opened = g_strdup_printf("/proc/self/fd/%d", fd);
	char *bytes = NULL;
	gsize size = 0;

	g_file_get_contents(opened, &bytes, &size, NULL);
	close(fd);
	return g_bytes_new_take(bytes, size);
}

static struct parcel *read_parcel(const char *folder, const char *name, const char *path)
{
	g_auto(GStrv) numbers = g_strsplit(name, "-", 0);
	struct parcel parcel = {
		read_bytes(path),
		g_ascii_strtoll(numbers[0], NULL, 10),
		g_ascii_strtoll(numbers[1], NULL, 10),
		g_ascii_strtoull(numbers[2], NULL, 10),
		g_ascii_strtoull(numbers[3], NULL, 10),
		.is_saved = true,
	};
	g_autofree char *rightful = parcel.bytes ? path_for(folder, &parcel) : NULL;

	if (g_strcmp0(rightful, path) == 0)
		return g_memdup2(&parcel, sizeof(parcel));
	g_bytes_unref(parcel.bytes);
	return NULL;
}

GPtrArray *spool_files_read(const char *folder, unsigned *damaged)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	GPtrArray *parcels = g_ptr_array_new();

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		if (!g_regex_match_simple(NAME_PATTERN, name, G_REGEX_RAW, 0))
			continue;

		g_autofree char *path = g_strconcat(folder, "/", name, NULL);
		struct parcel *parcel = read_parcel(folder, name, path);

		if (parcel) {
			g_ptr_array_add(parcels, parcel);
		} else {
			unlink(path);
			++*damaged;
		}
	}
	return parcels;
}
