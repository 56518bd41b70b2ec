#include "request/endpoints.h"

#include <string.h>

enum {
	/* With a digit, this many characters are taken for an id; and more than these, without. */
	SHORTEST_ID = 8,
	LONGEST_WORD = 32,
	/* Any further name below one path is taken for a title or a slug, and becomes *. */
	MAX_SIBLINGS = 64,
	/* Scanners ask for thousands of paths that do not exist. They get this part of the names.
	 */
	NOT_FOUND = 404,
	NOT_FOUND_PART = 10,
};

struct endpoints {
	u16 limit, not_found;
	GPtrArray *names;
	/* Each name's number, plus one. */
	GHashTable *numbers;
	/* For the start of each name up to a slash or its end, the number of segments that follow
	 * it. */
	GHashTable *branches;
};

/* Its letters can all be a to f. */
static bool is_uuid(const char *segment)
{
	return g_uuid_string_is_valid(segment);
}

static bool is_id(const char *segment)
{
	size_t length = strlen(segment);

	return (length && strspn(segment, G_CSET_DIGITS) == length) || length > LONGEST_WORD ||
	       (length >= SHORTEST_ID && strpbrk(segment, G_CSET_DIGITS)) || is_uuid(segment) ||
	       strchr(segment, '@') || strstr(segment, "%40");
}

char *mask_path(const char *path)
{
	g_auto(GStrv) segments = g_strsplit(path, "/", 0);
	GString *masked = g_string_new(NULL);

	for (char **segment = segments; *segment; segment++)
		g_string_append_printf(masked, "%s%s", segment == segments ? "" : "/",
				       is_id(*segment) ? ":id" : *segment);
	return g_string_free(masked, FALSE);
}

/* A request to a proxy has a scheme, a host and perhaps a password before its path. */
static const char *without_origin(const char *target)
{
	const char *host = *target == '/' ? NULL : strstr(target, "://");

	return !host ? target : strchr(host + strlen("://"), '/') ?: "/";
}

char *spell_request_line(const struct request_line *line)
{
	g_autofree char *method = g_strndup(line->method, MIN(line->method_bytes, METHOD_BYTES));
	g_autofree char *target = g_strndup(line->path, MIN(line->path_bytes, PATH_BYTES));

	/* The rule cannot judge half a segment. */
	if (line->is_cut)
		*(strrchr(target, '/') ?: target) = 0;

	g_autofree char *path = mask_path(without_origin(target));

	return g_strconcat(g_strcanon(method, G_CSET_A_2_Z "-", '_'), " ", path,
			   line->is_cut ? "/…" : "", NULL);
}

struct endpoints *endpoints_new(u16 limit)
{
	struct endpoints endpoints = {
		limit,
		.names = g_ptr_array_new_with_free_func(g_free),
		.numbers = g_hash_table_new(g_str_hash, g_str_equal),
		.branches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};

	return g_memdup2(&endpoints, sizeof(endpoints));
}

void endpoints_free(struct endpoints *endpoints)
{
	g_hash_table_unref(endpoints->branches);
	g_hash_table_unref(endpoints->numbers);
	g_ptr_array_unref(endpoints->names);
	g_free(endpoints);
}

static u16 number_of(struct endpoints *endpoints, const char *name)
{
	if (!g_hash_table_contains(endpoints->numbers, name)) {
		char *own = g_strdup(name);

		g_ptr_array_add(endpoints->names, own);
		g_hash_table_insert(endpoints->numbers, own,
				    GUINT_TO_POINTER(endpoints->names->len));
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(endpoints->numbers, name)) - 1;
}

/* The line with * for each segment that has too many siblings. With `adds`, the others are kept. */
static char *fold_branches(GHashTable *branches, const char *line, bool adds)
{
	g_auto(GStrv) segments = g_strsplit(line, "/", 0);
	GString *name = g_string_new(*segments);

	for (char **segment = segments + 1; *segments && *segment; segment++) {
		g_autofree char *parent = g_strdup(name->str);
		guint siblings = GPOINTER_TO_UINT(g_hash_table_lookup(branches, parent));

		g_string_append_printf(name, "/%s", *segment);
		if (g_hash_table_contains(branches, name->str))
			continue;
		if (siblings >= MAX_SIBLINGS) {
			g_string_printf(name, "%s/*", parent);
		} else if (adds) {
			g_hash_table_insert(branches, g_strdup(name->str), NULL);
			g_hash_table_insert(branches, g_steal_pointer(&parent),
					    GUINT_TO_POINTER(siblings + 1));
		}
	}
	return g_string_free(name, FALSE);
}

u16 endpoints_find(struct endpoints *endpoints, const char *line, u16 status)
{
	bool has_room = endpoints->names->len < endpoints->limit;

	if (g_hash_table_contains(endpoints->numbers, line))
		return number_of(endpoints, line);
	if (status == NOT_FOUND) {
		has_room &= endpoints->not_found < endpoints->limit / NOT_FOUND_PART;
		endpoints->not_found += has_room;
		return number_of(endpoints, has_room ? line : "other paths, not found");
	}

	g_autofree char *name = fold_branches(endpoints->branches, line, has_room);

	return number_of(endpoints, has_room || g_hash_table_contains(endpoints->numbers, name)
					    ? name
					    : "other paths");
}

const char *endpoints_name(const struct endpoints *endpoints, u16 number)
{
	return endpoints->names->pdata[number];
}
