/* Finds the separate debug file of an ELF file, in the places where GDB would look. */
#pragma once

#include "elf/elf_file.h"

/*
 * path is the file's own, and root is a descriptor of the root folder that it is relative to. A
 * file with the right build id in the profiler's own root also serves. Gives a descriptor, or -1.
 */
int debug_file_open(const struct elf_file *file, const char *path, int root);

/*
 * The same for the file that dwz has moved a part of this one's DWARF to, which .gnu_debugaltlink
 * names. fd is the file that has the DWARF: the debug file, if there is one.
 */
int debug_file_open_shared(int fd, int root);
