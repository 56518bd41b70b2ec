/* The places in a stripped Ruby where it allocates and collects. */
#pragma once

#include "runtime/probes.h"

find_points_function ruby_find_allocations;
find_points_function ruby_find_lifetimes;
find_points_function ruby_find_pauses;
