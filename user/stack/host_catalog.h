/* A catalog with no kernel behind it, for walks in user space alone. */
#pragma once

#include "stack/catalog.h"

extern const struct catalog_hooks host_catalog_hooks;

struct catalog *host_catalog_new(void);
