/* Unwind tables: for each offset in a file, how to find the caller's frame. */
#pragma once

#include "arch_unwind.h"

/* So that a node, with the kernel's header, fills a 1 KiB allocation. */
enum {
	NODE_ROWS = 80,
	MAX_UNWIND_NODES = 65536,
};

/* A table is a B-tree whose root is node 0. A row holds up to the next; unused ones start at ~0. */
struct unwind_node {
	u32 starts[NODE_ROWS];
	union unwind_rule rules[NODE_ROWS];
};

struct unwind_key {
	u64 file;
	u64 index;
};
