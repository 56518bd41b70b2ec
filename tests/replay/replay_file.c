#include "replay/replay_file.h"

#include <lzma.h>
#include <string.h>

#include "arch_replay.h"

enum {
	/* Stops repeat most of each other's pages, which a dictionary of 8 MiB finds. */
	XZ_PRESET = 6,
	STEP_BYTES = 1 << 20,
};

char *replay_path(const char *build)
{
	return g_strdup_printf(REPLAY_FOLDER "/%.*s/%s.xz", (int)strcspn(build, "-"), build, build);
}

/* Ends the stream. NULL if the input is not what it takes. */
static GBytes *convert(lzma_stream *stream, const void *input, size_t size)
{
	g_autoptr(GByteArray) output = g_byte_array_new();
	lzma_ret result = LZMA_OK;

	stream->next_in = input;
	stream->avail_in = size;
	while (result == LZMA_OK) {
		g_byte_array_set_size(output, stream->total_out + STEP_BYTES);
		stream->next_out = output->data + stream->total_out;
		stream->avail_out = STEP_BYTES;
		result = lzma_code(stream, LZMA_FINISH);
	}
	g_byte_array_set_size(output, stream->total_out);
	lzma_end(stream);
	return result == LZMA_STREAM_END ? g_byte_array_free_to_bytes(g_steal_pointer(&output))
					 : NULL;
}

/* The file says its own type, so one of another format is not misread. */
bool replay_save(const char *build, GVariant *replay, GError **error)
{
	g_autoptr(GVariant) typed = g_variant_ref_sink(g_variant_new_variant(replay));
	g_autofree char *path = replay_path(build);
	g_autofree char *folder = g_path_get_dirname(path);
	lzma_stream stream = LZMA_STREAM_INIT;
	g_autoptr(GBytes) packed =
		lzma_easy_encoder(&stream, XZ_PRESET | LZMA_PRESET_EXTREME, LZMA_CHECK_CRC32) ==
				LZMA_OK
			? convert(&stream, g_variant_get_data(typed), g_variant_get_size(typed))
			: NULL;

	if (!packed)
		return failed(error, "cannot compress %s", path);
	g_mkdir_with_parents(folder, 0755);
	return g_file_set_contents(path, g_bytes_get_data(packed, NULL),
				   (gssize)g_bytes_get_size(packed), error);
}

GVariant *replay_load(const char *build, GError **error)
{
	g_autofree char *path = replay_path(build);
	g_autofree char *packed = NULL;
	lzma_stream stream = LZMA_STREAM_INIT;
	gsize size;

	if (!g_file_get_contents(path, &packed, &size, error))
		return NULL;

	g_autoptr(GBytes) bytes = lzma_stream_decoder(&stream, UINT64_MAX, 0) == LZMA_OK
					  ? convert(&stream, packed, size)
					  : NULL;
	g_autoptr(GVariant) typed = bytes ? g_variant_ref_sink(g_variant_new_from_bytes(
						    G_VARIANT_TYPE_VARIANT, bytes, FALSE))
					  : NULL;
	g_autoptr(GVariant) replay = typed ? g_variant_get_variant(typed) : NULL;

	if (replay && g_variant_is_of_type(replay, G_VARIANT_TYPE(REPLAY_TYPE)))
		return g_steal_pointer(&replay);
	(void)failed(error, "%s is damaged, or of an earlier format", path);
	return NULL;
}

void add_piece(GVariantBuilder *pieces, guint64 start, const void *bytes, size_t size)
{
	g_variant_builder_add(pieces, "(t@ay)", start,
			      g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, size, 1));
}
