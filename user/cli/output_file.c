#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/invoker.h"

struct output_file {
	char *path;
	/* Where the bytes go until the commit; NULL for stdout, pipes and devices. */
	char *temporary;
	FILE *stream;
	char buffer[1 << 16];
	/* Set for a file that must not replace another: the length of its name's stem. */
	int stem_length;
};

static bool cannot_write(const char *path, GError **error)
{
	return failed(error, "cannot write %s: %s: choose another place for the output", path,
		      g_strerror(errno));
}

static int open_temporary(struct output_file *file)
{
	g_autofree char *folder = g_path_get_dirname(file->path);
	g_autofree char *name = g_build_filename(folder, ".wholestack-XXXXXX", NULL);
	int fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);
	uid_t uid;
	gid_t gid;

	if (fd < 0)
		return -1;
	file->temporary = g_steal_pointer(&name);
	/* Some file systems have no owners. The profile is worth more than its owner. */
	if (invoking_user(&uid, &gid))
		(void)!fchown(fd, uid, gid);
	return fd;
}

static bool attach_stream(struct output_file *file, int fd, GError **error)
{
	file->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (!file->stream)
		return cannot_write(file->path, error);
	setvbuf(file->stream, file->buffer, _IOFBF, sizeof(file->buffer));
	return true;
}

struct output_file *output_file_open(const char *path, GError **error)
{
	g_autoptr(OutputFile) file = g_new0(struct output_file, 1);
	struct stat status;

	if (g_str_equal(path, "-")) {
		file->path = g_strdup("the standard output");
		file->stream = stdout;
		return g_steal_pointer(&file);
	}
	file->path = g_strdup(path);

	/* A link to a regular file is replaced, not followed: another user may have planted it. */
	bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
	int fd = special ? open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY) : open_temporary(file);

	return attach_stream(file, fd, error) ? g_steal_pointer(&file) : NULL;
}

struct output_file *output_file_open_new(const char *stem, const char *suffix, GError **error)
{
	g_autoptr(OutputFile) file = g_new0(struct output_file, 1);

	file->path = g_strconcat(stem, suffix, NULL);
	file->stem_length = (int)strlen(stem);
	return attach_stream(file, open_temporary(file), error) ? g_steal_pointer(&file) : NULL;
}

struct output_file *output_file_open_dated(GError **error)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stem = g_date_time_format(now, "wholestack-%Y%m%d-%H%M%S");

	return output_file_open_new(stem, ".pb.gz", error);
}

/* Creates an empty file under the first free name, for the commit to replace. */
static bool claim_name(struct output_file *file)
{
	g_autofree char *wanted = g_strdup(file->path);

	for (unsigned number = 2;; number++) {
		int fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (fd >= 0)
			return close(fd) == 0;
		if (errno != EEXIST)
			return false;
		g_free(file->path);
		file->path = g_strdup_printf("%.*s-%u%s", file->stem_length, wanted, number,
					     wanted + file->stem_length);
	}
}

const char *output_file_path(const struct output_file *file)
{
	return file->path;
}

FILE *output_file_stream(const struct output_file *file)
{
	return file->stream;
}

bool output_file_commit(struct output_file *file, GError **error)
{
	/* A reader that has seen enough, such as head, is no failure. */
	if ((fflush(file->stream) != 0 || ferror(file->stream)) && errno != EPIPE)
		return cannot_write(file->path, error);
	if (file->stem_length && !claim_name(file))
		return cannot_write(file->path, error);
	if (file->temporary && rename(file->temporary, file->path) != 0)
		return cannot_write(file->path, error);
	g_clear_pointer(&file->temporary, g_free);
	return true;
}

void output_file_free(struct output_file *file)
{
	if (file->stream && file->stream != stdout)
		fclose(file->stream);
	if (file->temporary)
		unlink(file->temporary);
	g_free(file->temporary);
	g_free(file->path);
	g_free(file);
}
