#include "cli/inputs.h"

#include <string.h>

#include "cli/command.h"
#include "format/read.h"

struct profile *read_input(const char *path, GError **error)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct profile *profile = profile_read(path, warnings, error);

	for (guint i = 0; i < warnings->len; i++)
		say("%s", (char *)warnings->pdata[i]);
	return profile;
}

int count_operands(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (g_str_equal(argv[i], "--")) {
			memmove(argv + i, argv + i + 1, (argc - i - 1) * sizeof(*argv));
			return argc - 2;
		}
	}
	return argc - 1;
}
