/* The names of kernel addresses, from /proc/kallsyms. */
#pragma once

#include "base/ranges.h"

struct kernel_symbols;

/* Empty if the kernel hides its addresses. */
struct kernel_symbols *kernel_symbols_read(void);
void kernel_symbols_free(struct kernel_symbols *symbols);
/* NULL if no function holds the address. */
const char *kernel_symbols_find(const struct kernel_symbols *symbols, u64 address);
