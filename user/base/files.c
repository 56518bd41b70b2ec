#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <libdeflate.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_handle(int root, const char *path, int flags)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = root == AT_FDCWD ? 0 : RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int open_folder(int root, const char *path)
{
	return open_handle(root, path, O_DIRECTORY);
}

static int open_regular(int root, const char *path, int flags)
{
	int handle = open_handle(root, path, flags);
	struct stat status;
	int fd = -1;

	if (handle < 0)
		return -1;
	errno = EINVAL;
	if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode)) {
		g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", handle);

		fd = open(same, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	close(handle);
	return fd;
}

int open_regular_file(int root, const char *path)
{
	return open_regular(root, path, 0);
}

int open_regular_file_itself(int root, const char *path)
{
	return open_regular(root, path, O_NOFOLLOW);
}

char *descriptor_path(int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	char *path = g_file_read_link(link, NULL);

	if (path && g_str_has_suffix(path, " (deleted)"))
		*strrchr(path, ' ') = '\0';
	return path;
}

uint32_t file_checksum(int fd, off_t limit)
{
	char chunk[1 << 16];
	uint32_t sum = 0;
	ssize_t count;

	for (off_t at = 0;
	     at < limit &&
	     (count = pread(fd, chunk, MIN((off_t)sizeof(chunk), limit - at), at)) > 0;
	     at += count)
		sum = libdeflate_crc32(sum, chunk, count);
	return sum;
}

char *proc_status(uint32_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", tid);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

const char *proc_value(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strncmp(line, key, length) == 0 && line[length] == ':')
			return line + length + 1 + strspn(line + length + 1, " \t");
	}
	return "";
}

uint64_t proc_number(const char *text, const char *key, unsigned index)
{
	char *rest = (char *)proc_value(text, key);
	uint64_t number = g_ascii_strtoull(rest, &rest, 10);

	while (index-- && *rest == '\t')
		number = g_ascii_strtoull(rest, &rest, 10);
	return number;
}
