#include "output/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/output_path.h"

struct output_file {
	char *path;
	/* A handle on the folder that it goes to; -1 for stdout, pipes and devices. */
	int folder;
	/* The name that the bytes have there until the commit. */
	char *temporary;
	FILE *stream;
	bool is_private;
	/* 0, or the errno of making the temporary file. */
	int failure;
	char buffer[1 << 16];
	/* Set for a file that must not replace another: the length of its name's stem. */
	int stem_length;
};

static bool attach_stream(struct output_file *file, int fd)
{
	file->stream = fd < 0 ? NULL : fdopen(fd, "w");
	return file->stream && !setvbuf(file->stream, file->buffer, _IOFBF, sizeof(file->buffer));
}

static bool open_temporary(struct output_file *file)
{
	g_autofree char *name =
		g_strdup_printf(".wholestack-%08x%08x", g_random_int(), g_random_int());
	int fd = openat(file->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			file->is_private ? 0600 : 0666);

	if (fd < 0)
		return false;
	file->temporary = g_steal_pointer(&name);
	give_to_invoker(fd);
	return attach_stream(file, fd);
}

static void close_stream(struct output_file *file)
{
	if (file->stream && file->stream != stdout)
		fclose(file->stream);
	if (file->temporary)
		unlinkat(file->folder, file->temporary, 0);
	file->stream = NULL;
	g_clear_pointer(&file->temporary, g_free);
}

/* The temporary file is made again when it is needed, so that a killed recording leaves none. */
static bool try_temporary(struct output_file *file)
{
	if (!open_temporary(file))
		return false;
	close_stream(file);
	return true;
}

/* A link to a regular file is replaced, as the file would be. Anything else is written into. */
static bool open_in_folder(struct output_file *file, struct path_walk *walk)
{
	g_autofree char *name = g_path_get_basename(file->path);
	int present = file->stem_length ? -1 : output_path_follow(walk, file->folder, name);
	g_autofree char *same = g_strdup_printf("/proc/self/fd/%d", present);
	struct stat status;
	bool opened;

	if (present < 0)
		return (file->stem_length || errno == ENOENT) && try_temporary(file);
	if (!walk->is_descriptor && !fstat(present, &status) && S_ISREG(status.st_mode)) {
		opened = try_temporary(file);
	} else {
		opened =
			attach_stream(file, open(same, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY));
		close(file->folder);
		file->folder = -1;
	}
	close(present);
	return opened;
}

static struct output_file *open_path(const char *path, int stem_length, GError **error)
{
	g_autoptr(OutputFile) file = g_new0(struct output_file, 1);
	g_autofree char *folder = g_path_get_dirname(path);
	struct path_walk walk = { 0 };

	file->path = g_strdup(path);
	file->stem_length = stem_length;
	file->folder = output_path_follow(&walk, AT_FDCWD, folder);
	if (file->folder >= 0 && open_in_folder(file, &walk))
		return g_steal_pointer(&file);
	output_path_failed(&walk, path, error);
	return NULL;
}

struct output_file *output_file_open(const char *path, GError **error)
{
	if (!g_str_equal(path, "-"))
		return open_path(path, 0, error);
	if ((fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY) {
		(void)failed(error, "the standard output is not open for writing: give -o FILE");
		return NULL;
	}

	struct output_file *file = g_new0(struct output_file, 1);

	file->path = g_strdup("the standard output");
	file->folder = -1;
	file->stream = stdout;
	return file;
}

struct output_file *output_file_open_new(const char *stem, const char *suffix, GError **error)
{
	g_autofree char *path = g_strconcat(stem, suffix, NULL);

	return open_path(path, (int)strlen(stem), error);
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
		g_autofree char *name = g_path_get_basename(file->path);
		int fd = openat(file->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (fd >= 0)
			return close(fd) == 0;
		if (errno != EEXIST)
			return false;
		g_free(file->path);
		file->path = g_strdup_printf("%.*s-%u%s", file->stem_length, wanted, number,
					     wanted + file->stem_length);
	}
}

void output_file_make_private(struct output_file *file)
{
	file->is_private = true;
}

const char *output_file_path(const struct output_file *file)
{
	return file->path;
}

FILE *output_file_stream(struct output_file *file)
{
	if (!file->stream && !open_temporary(file)) {
		file->failure = errno;
		/* It discards what it is given. The commit tells why. */
		file->stream = fopencookie(NULL, "w", (cookie_io_functions_t){ 0 });
	}
	return file->stream;
}

static bool put_in_place(struct output_file *file)
{
	if (file->stem_length && !claim_name(file))
		return false;

	g_autofree char *name = g_path_get_basename(file->path);

	return renameat(file->folder, file->temporary, file->folder, name) == 0;
}

bool output_file_commit(struct output_file *file, GError **error)
{
	FILE *stream = output_file_stream(file);

	errno = file->failure ?: errno;
	/* A reader that has seen enough, such as head, is no failure. */
	if (file->failure || ((fflush(stream) != 0 || ferror(stream)) && errno != EPIPE) ||
	    (file->temporary && !put_in_place(file))) {
		int cause = errno;

		/* The room that it took may be enough for the next output. */
		close_stream(file);
		errno = cause;
		return output_path_failed(NULL, file->path, error);
	}
	g_clear_pointer(&file->temporary, g_free);
	return true;
}

void output_file_free(struct output_file *file)
{
	close_stream(file);
	if (file->folder >= 0)
		close(file->folder);
	g_free(file->path);
	g_free(file);
}
