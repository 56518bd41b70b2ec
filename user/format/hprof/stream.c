#include "format/hprof/stream.h"

#include <string.h>

enum {
	/* Small enough to stay in the cache. */
	READ_BYTES = 1 << 18
};

struct stream stream_new(gzFile file)
{
	return (struct stream){ file, gzdirect(file) && gzoffset(file) >= 0,
				.record_end = UINT64_MAX,
				.buffer = g_malloc(STREAM_MAX_TAKE + READ_BYTES) };
}

void stream_clear(struct stream *stream)
{
	g_free(stream->buffer);
	g_clear_error(&stream->error);
}

void stream_fail(struct stream *stream, const char *format, ...)
{
	va_list arguments;

	if (stream->error)
		return;
	va_start(arguments, format);
	stream->error = g_error_new_valist(WHOLESTACK_ERROR, ERROR_FAILED, format, arguments);
	va_end(arguments);
	g_prefix_error(&stream->error, "byte %llu of the heap dump: ", stream->position);
}

static bool fill(struct stream *stream, size_t size)
{
	stream->filled -= stream->at;
	memmove(stream->buffer, stream->buffer + stream->at, stream->filled);
	stream->at = 0;
	while (stream->filled < size) {
		int count = gzread(stream->file, stream->buffer + stream->filled, READ_BYTES);

		if (count <= 0)
			return false;
		stream->filled += count;
	}
	return true;
}

bool stream_has_ended(struct stream *stream)
{
	return stream->error || (stream->at == stream->filled && !fill(stream, 1));
}

bool stream_expect(struct stream *stream, u64 size)
{
	if (size > stream->record_end - stream->position)
		stream_fail(stream, "it is damaged: %llu bytes do not fit in their record", size);
	return !stream->error;
}

const u8 *stream_take(struct stream *stream, size_t size)
{
	if (stream_expect(stream, size) && size > stream->filled - stream->at &&
	    !fill(stream, size))
		stream_fail(stream, "it is cut short");
	if (stream->error)
		return memset(stream->buffer, 0, size);
	stream->position += size;
	stream->at += size;
	return stream->buffer + stream->at - size;
}

void stream_skip(struct stream *stream, u64 size)
{
	while (size && stream_expect(stream, size)) {
		size_t part = MIN(size, MAX(stream->filled - stream->at, 1));

		stream_take(stream, part);
		size -= part;
	}
}

void stream_rewind(struct stream *stream)
{
	if (gzrewind(stream->file))
		stream_fail(stream, "it cannot be read a second time");
	stream->position = stream->at = stream->filled = 0;
}
