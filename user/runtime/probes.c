#include "runtime/probes.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"

const struct runtime_event *runtime_event_find(const struct runtime *runtime, const char *name)
{
	for (const struct runtime_event *event = runtime->probes->events; event->name; event++)
		if (g_str_equal(event->name, name))
			return event;
	return NULL;
}

char *runtime_titles(bool (*picks)(const struct runtime *runtime, const void *context),
		     const void *context)
{
	g_autoptr(GPtrArray) titles = g_ptr_array_new();
	GString *list = g_string_new(NULL);

	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
		if (picks(*runtime, context))
			g_ptr_array_add(titles, (gpointer)(*runtime)->title);
	for (guint i = 0; i < titles->len; i++)
		g_string_append_printf(list, "%s%s",
				       !i                    ? ""
				       : i + 1 < titles->len ? ", "
							     : " or ",
				       (char *)titles->pdata[i]);
	return g_string_free(list, FALSE);
}

static bool needs_enabling(const struct runtime *runtime, const char *name)
{
	const struct runtime_event *event = runtime_event_find(runtime, name);

	return event && event->enable;
}

/* False if the file holds no runtime. */
static bool enable_in_file(const char *name, const char *path, char **line)
{
	int fd = open_regular_file(AT_FDCWD, path);
	g_autoptr(ElfFile) elf = fd < 0 ? NULL : elf_file_open(fd, NULL);
	const struct runtime *runtime = elf ? runtime_recognise(elf) : NULL;

	if (runtime && needs_enabling(runtime, name))
		*line = runtime_event_find(runtime, name)->enable(elf);
	if (fd >= 0)
		close(fd);
	return runtime;
}

/* The runtime that the command is known to run; or, with none, one that it may yet start. */
char *runtimes_enable_event(const char *name, char *const *expected_files)
{
	const struct runtime *const *runtime = runtimes;
	char *line = NULL;

	while (*runtime && !needs_enabling(*runtime, name))
		runtime++;
	for (char *const *path = expected_files; *runtime && path && *path; path++)
		if (enable_in_file(name, *path, &line))
			return line;
	for (; *runtime && !line; runtime++)
		if (needs_enabling(*runtime, name))
			line = runtime_event_find(*runtime, name)->enable(NULL);
	return line;
}

const char *runtimes_explain_silence(const char *probe)
{
	for (const struct runtime *const *runtime = runtimes; *runtime; runtime++)
		for (const struct silent_probe *silent = (*runtime)->probes->silent;
		     silent && silent->pattern; silent++)
			if (g_pattern_match_simple(silent->pattern, probe))
				return silent->cause;
	return NULL;
}

char *add_to_environment(const char *name, const char *options)
{
	const char *before = g_getenv(name);
	g_autofree char *after = g_strconcat(before ?: "", before ? " " : "", options, NULL);

	g_setenv(name, after, TRUE);
	return g_strconcat(name, "=", after, NULL);
}
