/* Compressing what is already whole in memory. */
#pragma once

#include <glib.h>

GBytes *gzip_bytes(const void *bytes, size_t size);
/* How long the bytes were that gzip_bytes made these of, if below 4 GiB. */
size_t gzip_plain_size(GBytes *gzipped);
