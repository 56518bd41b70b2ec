/* Applications that have a runtime linked into them, and so share one file with it. */
#pragma once

#include "runtime/runtime.h"

/* The file's named functions that are not the runtime's, as sorted struct address_range. */
GArray *host_program_functions(const struct runtime *runtime, struct elf_file *file);
/* Whether a function of the image's file, which has this name, is the application's. */
bool host_program_owns(const struct runtime_image *image, const char *file_name, u64 function);
/* The runtime whose messages the file holds, or NULL. For a file with no symbol of any. */
const struct runtime *host_program_unnamed_runtime(const struct elf_file *file);
