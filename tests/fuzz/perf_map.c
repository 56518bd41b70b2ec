/* A perf map that grows in three steps, and is then rewritten. */
#include "fuzz.h"

#include <string.h>

#include "process/perf_map.h"

enum {
	/* Small, so that inputs reach it. */
	ROOM = 8192,
	MAX_NAME_BYTES = 1024,
};

static void look_up_starts(const struct perf_map *map, const char *text, gint64 since)
{
	for (const char *line = text; line; line = strchr(line + 1, '\n')) {
		const char *name =
			perf_map_find(map, g_ascii_strtoull(line, NULL, 16),
				      (struct time_range){ since, g_get_monotonic_time() });

		g_assert_true(!name || (strlen(name) <= MAX_NAME_BYTES && !strchr(name, '\n')));
		if (!*line)
			break;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t parts[][2] = {
		{ 0, size / 3 }, { 0, size / 2 }, { 0, size }, { size / 4, size }
	};
	g_autoptr(PerfMap) map = perf_map_new();
	g_autofree char *text = g_strndup((const char *)data, size);

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		perf_map_update(map, file_of(data + parts[i][0], parts[i][1] - parts[i][0]), ROOM);
		g_assert_cmpuint(perf_map_bytes(map), <=, ROOM);
		look_up_starts(map, text, i % 2 ? g_get_monotonic_time() : 0);
	}
	return 0;
}
