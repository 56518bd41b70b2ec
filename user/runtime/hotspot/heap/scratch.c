/*
 * A child process removes what was made, as soon as a pipe from the profiler closes. So there is
 * one way to clean up, whether the profiler finishes, fails, is interrupted or is killed.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "runtime/hotspot/heap/jvm.h"

enum {
	/* The JVM may be adding files, until the folder is gone. */
	MAX_SWEEPS = 1000
};

static int open_own_folder(const struct scratch *scratch)
{
	return openat(scratch->parent, strrchr(scratch->path, '/') + 1,
		      O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* After a fork, so it allocates nothing. */
static void empty_folder(const struct scratch *scratch)
{
	_Alignas(struct dirent64) char entries[1 << 14];
	int folder = open_own_folder(scratch);
	ssize_t size = getdents64(folder, entries, sizeof(entries));

	for (ssize_t at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
		unlinkat(folder, ((struct dirent64 *)(entries + at))->d_name, 0);
	close(folder);
}

static G_NORETURN void clean_up_later(const struct scratch *scratch, const struct jvm *jvm,
				      int lifeline)
{
	char byte;

	/* Out of reach of what is sent to the profiler's group. */
	setsid();
	close(scratch->lifeline);
	(void)!read(lifeline, &byte, 1);
	unlinkat(jvm->temporary, scratch->trigger, 0);
	for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
		empty_folder(scratch);
		if (!unlinkat(scratch->parent, strrchr(scratch->path, '/') + 1, AT_REMOVEDIR) ||
		    errno != ENOTEMPTY)
			break;
	}
	_exit(0);
}

static bool start_cleaner(struct scratch *scratch, const struct jvm *jvm)
{
	sigset_t all, before;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	scratch->lifeline = ends[1];
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	scratch->cleaner = fork();
	if (!scratch->cleaner)
		clean_up_later(scratch, jvm, ends[0]);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(ends[0]);
	return scratch->cleaner > 0;
}

bool scratch_make(struct scratch *scratch, const struct jvm *jvm, const char *parent,
		  GError **error)
{
	*scratch = (struct scratch){
		-1,
		g_strdup_printf("%s/.wholestack-%08x%08x", parent, g_random_int(), g_random_int()),
		g_strdup_printf(".attach_pid%u", jvm->own_pid),
		open_folder(jvm->root, parent),
		-1,
	};

	if (scratch->parent >= 0 && start_cleaner(scratch, jvm) &&
	    !mkdirat(scratch->parent, strrchr(scratch->path, '/') + 1, S_IRWXU))
		scratch->folder = open_own_folder(scratch);
	if (scratch->folder < 0)
		return failed(error, "cannot make a folder in its %s: %s", parent,
			      g_strerror(errno));

	struct stat status;

	return (!fstat(scratch->folder, &status) && status.st_uid == jvm->uid &&
		!(status.st_mode & (S_IRWXG | S_IRWXO))) ||
	       failed(error, "a folder in its %s cannot be kept from other users", parent);
}

void scratch_remove(struct scratch *scratch)
{
	const int handles[] = { scratch->folder, scratch->parent, scratch->lifeline };

	for (size_t i = 0; i < G_N_ELEMENTS(handles); i++)
		if (handles[i] >= 0)
			close(handles[i]);
	while (scratch->cleaner > 0 && waitpid(scratch->cleaner, NULL, 0) < 0 && errno == EINTR)
		continue;
	g_free(scratch->path);
	g_free(scratch->trigger);
}
