/* The places in a stripped Ruby where it allocates and collects. */
#pragma once

#include "runtime/probes.h"

find_points_function ruby_find_allocations;
find_points_function ruby_find_lifetimes;
find_points_function ruby_find_pauses;
find_points_function ruby_find_refills;

/* Of the file's functions, those that make an object when the allocator's quick path cannot. */
GArray *ruby_slow_paths(const struct elf_file *file, const GArray *functions);
