/* Rules for the functions of Go that change stacks, or that C or the kernel calls. */
#pragma once

#include "elf/go_functions.h"
#include "elf/unwind_rule.h"

/* What a file's Go runtime keeps where, read off its code. The caller frees it with g_free. */
struct go_runtime *go_runtime_read(const struct elf_file *file, const GArray *go_functions);
/* Sorted struct ruled_range if the function's depths do not tell the whole story; else NULL. */
GArray *go_special_rules(struct go_runtime *runtime, const struct go_function *function);
