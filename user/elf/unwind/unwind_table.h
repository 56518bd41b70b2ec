/* Compiles what a file says or shows of its frames into the table that the native walk searches. */
#pragma once

#include "elf/elf_file.h"
#include "unwind.h"

/* The nodes of the table, as struct unwind_node. Without a file, a table that knows nothing. */
GArray *unwind_table_build(struct elf_file *file);
