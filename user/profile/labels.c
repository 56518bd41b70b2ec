#include "profile/labels.h"

#include <string.h>

#include "base/printable.h"

char **labels_split(const char *labels)
{
	g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
	g_auto(GStrv) lines = g_strsplit(labels, "\n", 0);

	for (char **line = lines; *line; line++) {
		char *value = *line, *key = strsep(&value, "=");

		if (value)
			g_strv_builder_add_many(parts, key, value, NULL);
	}
	return g_strv_builder_end(parts);
}

char *labels_find(const char *labels, const char *key)
{
	size_t length = strlen(key);

	for (const char *end; (end = strchr(labels, '\n')); labels = end + 1)
		if (strncmp(labels, key, length) == 0 && labels[length] == '=')
			return g_strndup(labels + length + 1, end - labels - length - 1);
	return NULL;
}

void labels_add(GString *labels, const char *key, const char *value)
{
	if (!value || !*value)
		return;

	g_autofree char *present = labels_find(labels->str, key);
	g_autofree char *pair = g_strconcat(key, "=", value, NULL);
	g_autofree char *line = printable(pair);

	if (!present)
		g_string_append_printf(labels, "%s\n", line);
}

bool thread_has_labels(const struct thread *thread, char *const *pairs)
{
	g_autoptr(GString) all = g_string_new(thread->labels);

	labels_add(all, LABEL_PROCESS, thread->process_name);

	g_auto(GStrv) lines = g_strsplit(all->str, "\n", 0);

	for (; *pairs; pairs++) {
		g_autofree char *pair = printable(*pairs);

		if (!g_strv_contains((const char *const *)lines, pair))
			return false;
	}
	return true;
}
