#include "base/short_path.h"

#include <string.h>

enum {
	KEPT_COMPONENTS = 3
};

static const char *after_last_match(const char *path, const GRegex *pattern)
{
	g_autoptr(GMatchInfo) match = NULL;
	int end = 0;

	/* Matches may overlap by their slash, as in /lib/ruby/gems/. */
	while (pattern && g_regex_match_full(pattern, path, -1, MAX(end - 1, 0), 0, &match, NULL)) {
		g_match_info_fetch_pos(match, 0, NULL, &end);
		g_clear_pointer(&match, g_match_info_unref);
	}
	return end ? path + end : NULL;
}

const char *short_path(const char *path, const GRegex *library_folders)
{
	const char *separator = path + strcspn(path, ":/");

	/* These are names, as is SCHEME:NAME. */
	if (*path == '<' || *path == '(' || (separator[0] == ':' && separator[1] != '/'))
		return path;

	const char *in_library = after_last_match(path, library_folders);
	int slashes = 0;

	if (in_library)
		return in_library;
	for (const char *at = path + strlen(path); at > path + 1; at--)
		if (at[-1] == '/' && ++slashes == KEPT_COMPONENTS)
			return at;
	return path;
}
