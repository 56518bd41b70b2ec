/* Hands an untrusted file to libdw. */
#pragma once

#include <elfutils/libdw.h>

/* NULL if it has no DWARF, or more than 2 GiB of it. The caller ends it, and then the Elf. */
Dwarf *dwarf_file_open(Elf *elf);
