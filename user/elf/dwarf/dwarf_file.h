/*
 * Hands an untrusted file to libdw, and keeps libdw from opening others: it would follow any path
 * that the file names, to a FIFO or a device too, and in the profiler's root. The one way left is
 * to ask dwarf_get_units or dwarf_cu_info for a split unit, so never do that.
 */
#pragma once

#include <elfutils/libdw.h>

struct dwarf_file {
	Dwarf *own;
	/* What dwz moved to a file that several share. It is empty if that was not found. */
	Dwarf *shared;
};

/*
 * NULL if it has no DWARF, or more than 2 GiB of it. shared_fd is from debug_file_open_shared. It
 * and the Elf stay the caller's, and must outlive the result.
 */
struct dwarf_file *dwarf_file_open(Elf *elf, int shared_fd);
void dwarf_file_free(struct dwarf_file *file);
