#include "agent/headers.h"

#include <string.h>

enum {
	/* Hiding anything shorter would garble a message, and protect nothing. */
	SHORTEST_SECRET = 6
};

/* In the order of their precedence. */
enum source {
	PUBLIC,
	FROM_FILE,
	FROM_ENVIRONMENT,
	SOURCES
};

struct headers {
	GPtrArray *lines[SOURCES];
	char *file;
};

struct headers *headers_new(const char *const *lines)
{
	struct headers *headers = g_new0(struct headers, 1);

	for (enum source source = 0; source < SOURCES; source++)
		headers->lines[source] = g_ptr_array_new_with_free_func(g_free);
	for (; *lines; lines++)
		g_ptr_array_add(headers->lines[PUBLIC], g_strdup(*lines));
	return headers;
}

void headers_free(struct headers *headers)
{
	for (enum source source = 0; source < SOURCES; source++)
		g_ptr_array_unref(headers->lines[source]);
	g_free(headers->file);
	g_free(headers);
}

static bool add_if_sound(GPtrArray *lines, const char *line)
{
	bool is_sound =
		g_regex_match_simple("^[A-Za-z0-9_.-]+: *[^\\s\\pC][^\\pC]*\\z", line, 0, 0);

	if (is_sound)
		g_ptr_array_add(lines, g_strdup(line));
	return is_sound;
}

bool headers_add_lines(struct headers *headers, char *const *lines, GError **error)
{
	for (; lines && *lines; lines++)
		if (!add_if_sound(headers->lines[PUBLIC], *lines))
			return misused(error, "--header takes 'NAME: VALUE', on one line");
	return true;
}

static bool read_file(struct headers *headers, GError **error)
{
	g_autoptr(GPtrArray) sound = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *text = NULL;

	if (!g_file_get_contents(headers->file, &text, NULL, error))
		return false;

	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	for (guint i = 0; lines[i]; i++)
		if (*g_strstrip(lines[i]) && *lines[i] != '#' && !add_if_sound(sound, lines[i]))
			return failed(error, "line %u of %s is not NAME: VALUE", i + 1,
				      headers->file);
	if (!sound->len)
		return failed(error, "%s holds no header: give NAME: VALUE on each line",
			      headers->file);
	g_ptr_array_unref(headers->lines[FROM_FILE]);
	headers->lines[FROM_FILE] = g_steal_pointer(&sound);
	return true;
}

bool headers_add_file(struct headers *headers, const char *path, GError **error)
{
	headers->file = g_strdup(path);
	return read_file(headers, error);
}

static char *decode(char *text)
{
	g_autofree char *plain = text ? g_uri_unescape_string(g_strstrip(text), NULL) : NULL;

	return plain && g_utf8_validate(plain, -1, NULL) ? g_steal_pointer(&plain) : NULL;
}

char **split_pairs(const char *variable, const char *text, GError **error)
{
	g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
	g_auto(GStrv) items = g_strsplit(text ?: "", ",", 0);

	for (guint i = 0; items[i]; i++) {
		char *rest = g_strstrip(items[i]);

		if (!*rest)
			continue;

		g_autofree char *key = decode(strsep(&rest, "="));
		g_autofree char *value = decode(rest);

		if (!key || !*key || !value) {
			(void)misused(error,
				      "item %u of %s is not KEY=VALUE, in percent-encoded UTF-8",
				      i + 1, variable);
			return NULL;
		}
		g_strv_builder_add_many(parts, key, value, NULL);
	}
	return g_strv_builder_end(parts);
}

bool headers_add_pairs(struct headers *headers, const char *variable, const char *text,
		       GError **error)
{
	g_auto(GStrv) parts = split_pairs(variable, text, error);

	for (char **part = parts; part && *part; part += 2) {
		g_autofree char *line = g_strconcat(part[0], ": ", part[1], NULL);

		if (*part[1] &&
		    (strchr(part[0], ':') || !add_if_sound(headers->lines[FROM_ENVIRONMENT], line)))
			return misused(error, "%s has a name or a value that no header can have",
				       variable);
	}
	return parts;
}

static gboolean have_one_name(gconstpointer a, gconstpointer b)
{
	return g_ascii_strncasecmp(a, b, strcspn(a, ":") + 1) == 0;
}

GPtrArray *headers_list(struct headers *headers)
{
	GPtrArray *list = g_ptr_array_new();

	/* While the file is being replaced, its last lines serve. */
	if (headers->file)
		read_file(headers, NULL);
	for (enum source source = 0; source < SOURCES; source++) {
		for (guint i = 0; i < headers->lines[source]->len; i++) {
			char *line = headers->lines[source]->pdata[i];

			if (source == PUBLIC ||
			    !g_ptr_array_find_with_equal_func(list, line, have_one_name, NULL))
				g_ptr_array_add(list, line);
		}
	}
	return list;
}

/* Word by word, since a server may repeat the token without the "Bearer" before it. */
static void hide_line(gpointer line, gpointer text)
{
	g_auto(GStrv) words = g_strsplit(strchr(line, ':') + 1, " ", 0);

	for (char **word = words; *word; word++)
		if (strlen(*word) >= SHORTEST_SECRET)
			g_string_replace(text, *word, "[header]", 0);
}

void headers_hide(const struct headers *headers, GString *text)
{
	for (enum source source = FROM_FILE; source < SOURCES; source++)
		g_ptr_array_foreach(headers->lines[source], hide_line, text);
}
