/*
 * What laying out a runtime asked of its file through elf/elf_file.h. The linker sends those calls
 * here, so there is one log. Of other files only signatures are asked, and they have none.
 */
#pragma once

#include "replay/record/stub_file.h"

/* From now on, what is asked is added to these needs. With NULL, nothing is. */
void file_log_use(struct file_needs *used);
