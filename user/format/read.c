#include "format/read.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "format/foreign.h"
#include "format/input.h"

enum {
	SNIFFED_BYTES = 256,
	SNIFFED_TEXT_BYTES = 64,
	BUFFER_BYTES = 1 << 17,
};

/* Its first two strings: "", and the comment with the version. */
#define SAVED_FORM_START "\x32\x00\x32\x13wholestack format "

/* pprof has no signature, but its first tags and lengths are bytes that no text holds. */
static bool starts_as_text(const char *start, int size)
{
	for (int i = 0; i < MIN(size, SNIFFED_TEXT_BYTES); i++)
		if ((unsigned char)start[i] < ' ' && !(start[i] && strchr("\t\n\r\033", start[i])))
			return false;
	return true;
}

static struct profile *read_any(struct input *input, GError **error)
{
	char start[SNIFFED_BYTES];
	int size = gzread(input->file, start, sizeof(start));

	for (int i = size; i-- > 0;)
		gzungetc((unsigned char)start[i], input->file);
	if (starts_as_hprof(start, size))
		return read_hprof(input, error);
	if (size > 0 && !check_not_foreign(start, size, error))
		return NULL;
	input->is_saved_form = size >= (int)sizeof(SAVED_FORM_START) &&
			       memcmp(start, SAVED_FORM_START, sizeof(SAVED_FORM_START) - 1) == 0;
	return starts_as_text(start, size) ? read_folded(input, error) : read_pprof(input, error);
}

/* A fault of the stream explains whatever a reader made of it, so it replaces that error. */
static bool check_stream(gzFile file, GError **error)
{
	int code;
	const char *message = gzerror(file, &code);
	/* zlib starts with the file's name. */
	const char *cause = strrchr(message, ':');

	if (code == Z_OK)
		return true;
	cause = cause ? cause + 2 : message;
	g_clear_error(error);
	if (code == Z_ERRNO)
		return failed(error, "%s", cause);
	return failed(error, "the gzip data is damaged or cut short after %ld unpacked bytes: %s",
		      (long)gztell(file), cause);
}

struct profile *profile_read(const char *path, GPtrArray *warnings, GError **error)
{
	bool is_stdin = g_str_equal(path, "-");
	const char *name = is_stdin ? "the standard input" : path;
	g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(g_free);
	struct input input = { is_stdin ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re"),
			       own };

	if (!input.file) {
		(void)failed(error, "cannot read %s: %s", name, g_strerror(errno));
		return NULL;
	}
	gzbuffer(input.file, BUFFER_BYTES);

	struct profile *profile = read_any(&input, error);

	if (!check_stream(input.file, error))
		g_clear_pointer(&profile, profile_free);
	gzclose(input.file);
	if (!profile)
		g_prefix_error(error, "cannot read %s: ", name);
	for (guint i = 0; profile && i < own->len; i++)
		g_ptr_array_add(warnings, g_strdup_printf("%s: %s", name, (char *)own->pdata[i]));
	return profile;
}
