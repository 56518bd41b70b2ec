/* The kernel's copy of the catalog: what the walkers know of each file. */
#pragma once

#include "kernel/kernel.h"
#include "stack/catalog.h"

struct catalog_hooks kernel_catalog_hooks(struct kernel *kernel);
