/* Where a file's functions begin and end, from .eh_frame, which stripping leaves in place. */
#pragma once

#include "elf/elf_file.h"

/* Sorted struct address_range. Empty if the file has no .eh_frame. */
GArray *functions_read(const struct elf_file *file);

/*
 * A compiler moves a function's rare paths to a part that looks like a function of its own. This
 * finds it among the body's struct code_reference, or gives an empty range.
 */
struct address_range functions_cold_part(const GArray *functions, const struct address_range *body,
					 const GArray *references);
