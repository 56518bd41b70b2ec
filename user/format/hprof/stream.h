/* The bytes of a dump. After the first failure every read gives zeros, so callers check seldom. */
#pragma once

#include <stdint.h>
#include <zlib.h>

#include "base/failure.h"
#include "types.h"

enum {
	STREAM_MAX_TAKE = 1 << 20
};

struct stream {
	gzFile file;
	/* It is a file that is not packed, so that reading it again costs little. */
	bool can_rewind;
	u32 id_bytes;
	/* Of the next byte, and of the end of the record that it is in. */
	u64 position, record_end;
	/* The first failure. */
	GError *error;

	u8 *buffer;
	size_t at, filled;
};

struct stream stream_new(gzFile file);
void stream_clear(struct stream *stream);

/* Keeps the complaint, with the position, unless there is one already. */
void stream_fail(struct stream *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool stream_has_ended(struct stream *stream);
/* Fails unless the record has so many more bytes. */
bool stream_expect(struct stream *stream, u64 size);
/* At most STREAM_MAX_TAKE. They last until the next read. */
const u8 *stream_take(struct stream *stream, size_t size);
void stream_skip(struct stream *stream, u64 size);
/* Between records, and only if it can. */
void stream_rewind(struct stream *stream);

/* Big-endian, of 1, 2, 4 or 8 bytes. */
static inline u64 number_at(const u8 *bytes, u32 size)
{
	u64 wide;
	u32 narrow;

	if (size < sizeof(narrow))
		return size == 1 ? bytes[0] : bytes[0] << 8 | bytes[1];
	if (size == sizeof(narrow)) {
		__builtin_memcpy(&narrow, bytes, sizeof(narrow));
		return GUINT32_FROM_BE(narrow);
	}
	__builtin_memcpy(&wide, bytes, sizeof(wide));
	return GUINT64_FROM_BE(wide);
}

static inline u64 stream_number(struct stream *stream, u32 size)
{
	return number_at(stream_take(stream, size), size);
}

static inline u32 stream_u32(struct stream *stream)
{
	return stream_number(stream, sizeof(u32));
}

static inline u64 stream_id(struct stream *stream)
{
	return stream_number(stream, stream->id_bytes);
}
