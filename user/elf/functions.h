/* Where a file's functions begin and end, from .eh_frame, which stripping leaves in place. */
#pragma once

#include "elf/elf_file.h"

/* Sorted struct address_range. Empty if the file has no .eh_frame. */
GArray *functions_read(const struct elf_file *file);
