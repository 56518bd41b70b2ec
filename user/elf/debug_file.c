#include "elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* A larger file that has only a checksum to show for itself is not read. */
static const off_t MAX_CHECKSUM_BYTES = 1L << 30;

struct wanted {
	const void *build_id;
	ssize_t build_id_bytes;
	GElf_Word checksum;
};

static bool matches(int fd, const struct wanted *wanted)
{
	g_autoptr(ElfFile) candidate = elf_file_open(fd, NULL);
	const void *build_id;

	if (!candidate)
		return false;
	if (wanted->build_id_bytes <= 0)
		return file_checksum(fd, MAX_CHECKSUM_BYTES) == wanted->checksum;
	return dwelf_elf_gnu_build_id(elf_file_handle(candidate), &build_id) ==
		       wanted->build_id_bytes &&
	       memcmp(build_id, wanted->build_id, wanted->build_id_bytes) == 0;
}

static int open_matching(int root, const char *path, const struct wanted *wanted)
{
	int fd = open_regular_file(root, path);

	if (fd < 0 || matches(fd, wanted))
		return fd;
	close(fd);
	return -1;
}

static int open_by_build_id(int root, const struct wanted *wanted)
{
	g_autoptr(GString) path = g_string_new(DEBUG_FOLDER "/.build-id/");

	if (wanted->build_id_bytes <= 0)
		return -1;
	for (ssize_t i = 0; i < wanted->build_id_bytes; i++)
		g_string_append_printf(path, i == 0 ? "%02x/" : "%02x",
				       ((const u8 *)wanted->build_id)[i]);
	g_string_append(path, ".debug");

	int fd = open_matching(root, path->str, wanted);

	return fd >= 0 ? fd : open_matching(AT_FDCWD, path->str, wanted);
}

int debug_file_open(const struct elf_file *file, const char *path, int root)
{
	struct wanted wanted = { 0 };
	const char *link = dwelf_elf_gnu_debuglink(elf_file_handle(file), &wanted.checksum);
	g_autofree char *folder = g_path_get_dirname(path);
	const char *const places[][2] = { { "", "" }, { "", ".debug" }, { DEBUG_FOLDER, "" } };

	wanted.build_id_bytes = dwelf_elf_gnu_build_id(elf_file_handle(file), &wanted.build_id);

	int fd = open_by_build_id(root, &wanted);

	for (size_t i = 0; fd < 0 && link && i < G_N_ELEMENTS(places); i++) {
		g_autofree char *candidate =
			g_build_filename(places[i][0], folder, places[i][1], link, NULL);

		fd = open_matching(root, candidate, &wanted);
	}
	return fd;
}

/* The kernel spells the path of a file in a chroot from outside it. */
static char *folder_in_root(int fd, int root)
{
	g_autofree char *path = descriptor_path(fd);
	g_autofree char *top = descriptor_path(root);
	bool is_below = path && top && g_str_has_prefix(path, top) && path[strlen(top)] == '/';

	return g_path_get_dirname(is_below ? path + strlen(top) : path ?: "/");
}

static int open_in_own_debug_folder(const char *path, const struct wanted *wanted)
{
	g_autofree char *plain = g_canonicalize_filename(path, "/");

	return g_str_has_prefix(plain, DEBUG_FOLDER "/") ? open_matching(AT_FDCWD, plain, wanted)
							 : -1;
}

int debug_file_open_shared(int fd, int root)
{
	g_autoptr(ElfFile) file = elf_file_open(fd, NULL);
	GElf_Shdr header;
	const Elf_Data *link = file ? elf_file_section(file, ".gnu_debugaltlink", &header) : NULL;
	/* A path, and after its NUL a build id. */
	const char *name = link ? link->d_buf : NULL;
	size_t name_bytes = name ? strnlen(name, link->d_size) + 1 : 0;

	if (!name || name_bytes >= link->d_size || link->d_size > 2 * PATH_MAX)
		return -1;

	struct wanted wanted = { name + name_bytes, (ssize_t)(link->d_size - name_bytes) };
	g_autofree char *folder = folder_in_root(fd, root);
	g_autofree char *path = g_build_filename(*name == '/' ? "" : folder, name, NULL);
	int shared = open_by_build_id(root, &wanted);

	if (shared < 0)
		shared = open_matching(root, path, &wanted);
	/* A debug file from the profiler's own root has its shared part there too. */
	return shared >= 0 ? shared : open_in_own_debug_folder(path, &wanted);
}
