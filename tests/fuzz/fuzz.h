/* Each file here is a libFuzzer target. scripts/fuzz.sh gives it seeds and runs it. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A descriptor, always the same, of a file that now holds just these bytes. */
static inline int file_of(const uint8_t *data, size_t size)
{
	static int fd;

	fd = fd ?: memfd_create("input", MFD_CLOEXEC);
	g_assert_true(ftruncate(fd, (off_t)size) == 0 &&
		      pwrite(fd, data, size, 0) == (ssize_t)size);
	return fd;
}
