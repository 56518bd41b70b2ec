#include "support/agent/periods.h"

#include "agent/folder.h"
#include "format/read.h"
#include "support/run.h"

guint count_periods(void)
{
	g_autoptr(GPtrArray) files = folder_list(PERIODS, NULL);

	return files ? files->len : 0;
}

void await_periods(guint more)
{
	for (guint wanted = count_periods() + more; count_periods() < wanted;)
		g_usleep(20000);
}

struct profile *load_profile(const char *path)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new();
	struct profile *profile = profile_read(path, warnings, NULL);

	ck_assert_ptr_nonnull(profile);
	return profile;
}

int count_open(int pid, const char *name)
{
	return (int)strtol(run("ls -l /proc/%d/fd | grep -c '%s'", pid, name).out, NULL, 10);
}
