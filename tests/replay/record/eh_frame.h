/* Cuts a file's unwind information down to that of a few functions. */
#pragma once

#include "elf/elf_file.h"

/* Fills in an .eh_frame, for address 0, with the functions that hold these u64 addresses. */
void eh_frame_excerpt(const struct elf_file *file, const GArray *addresses, GByteArray *excerpt);
