/*
 * For LD_PRELOAD in the profiler. It stops itself when it comes, for the STOP_VISIT-th time, to
 * read the structure at STOP_ADDRESS in another process. A visit lasts until it reads the one at
 * NEXT_ADDRESS.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	STRUCTURE_BYTES = 256
};

static unsigned long setting(const char *name)
{
	return strtoul(getenv(name) ?: "0", NULL, 10);
}

static bool is_inside(off_t address, const char *structure)
{
	return address - setting(structure) < STRUCTURE_BYTES;
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
	static __thread unsigned long visits;
	static __thread bool visiting;

	if (is_inside(offset, "NEXT_ADDRESS")) {
		visiting = false;
	} else if (!visiting && is_inside(offset, "STOP_ADDRESS")) {
		visiting = true;
		if (++visits == setting("STOP_VISIT"))
			raise(SIGSTOP);
	}
	return syscall(SYS_pread64, fd, buf, nbytes, offset);
}
