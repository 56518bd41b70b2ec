/* Compressing what is already whole in memory. */
#pragma once

#include <glib.h>

GBytes *gzip_bytes(const void *bytes, size_t size);
