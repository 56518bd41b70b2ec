#include "format/gzip.h"

#include <libdeflate.h>
#include <string.h>

enum {
	/* The fastest. zlib's takes three times as long, which is most of the time of a report. */
	GZIP_LEVEL = 1
};

GBytes *gzip_bytes(const void *bytes, size_t size)
{
	struct libdeflate_compressor *gzip = libdeflate_alloc_compressor(GZIP_LEVEL);

	if (!gzip)
		g_error("cannot compress: out of memory");

	size_t room = libdeflate_gzip_compress_bound(gzip, size);
	void *gzipped = g_malloc(room);
	size_t used = libdeflate_gzip_compress(gzip, bytes, size, gzipped, room);

	libdeflate_free_compressor(gzip);
	return g_bytes_new_take(g_realloc(gzipped, used), used);
}

size_t gzip_plain_size(GBytes *gzipped)
{
	gsize size;
	const char *bytes = g_bytes_get_data(gzipped, &size);
	guint32 trailer;

	memcpy(&trailer, bytes + size - sizeof(trailer), sizeof(trailer));
	return GUINT32_FROM_LE(trailer);
}
