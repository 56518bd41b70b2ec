#include "process/descendants.h"

#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static void add_family(uint32_t pid, GHashTable *seen, GArray *all)
{
	if (pid == (uint32_t)getpid() || !g_hash_table_add(seen, GUINT_TO_POINTER(pid)))
		return;
	g_array_append_val(all, pid);

	g_autofree char *folder = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);

	for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
		g_autofree char *path = g_build_filename(folder, tid, "children", NULL);
		g_autofree char *children = NULL;
		char *next;

		if (!g_file_get_contents(path, &children, NULL, NULL))
			continue;
		for (uint32_t child = strtoul(children, &next, 10); child;
		     child = strtoul(next, &next, 10))
			add_family(child, seen, all);
	}
}

GArray *with_descendants(const GArray *pids)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GArray *all = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (guint i = 0; i < pids->len; i++)
		add_family(g_array_index(pids, uint32_t, i), seen, all);
	return all;
}
