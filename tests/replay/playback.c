#include "replay/playback.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "replay/code_facts.h"
#include "replay/replay_file.h"

struct piece {
	struct address_range range;
	const u8 *bytes;
};

/* Strings and bytes point into the replay, of which the stops are a part. */
struct playback {
	GVariant *stops;
	gsize next;
	GArray *files;  /* descriptors, of which one is -1 if no walk needed that file */
	GArray *memory; /* struct piece */
	struct played_stop stop;
};

static GArray *read_pieces(GVariant *stored)
{
	GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));

	for (gsize i = 0; i < g_variant_n_children(stored); i++) {
		g_autoptr(GVariant) bytes = NULL;
		struct piece piece;
		gsize size;

		g_variant_get_child(stored, i, "(t@ay)", &piece.range.start, &bytes);
		piece.bytes = g_variant_get_fixed_array(bytes, &size, 1);
		piece.range.end = piece.range.start + size;
		g_array_append_val(pieces, piece);
	}
	return pieces;
}

/* The slash makes the name the last part of the descriptor's path, where the catalog takes it. */
static int make_file(const char *name, GVariant *stored)
{
	g_autoptr(GArray) pieces = read_pieces(stored);
	g_autofree char *path = g_strconcat("/", name, NULL);
	int fd = pieces->len ? memfd_create(path, MFD_CLOEXEC) : -1;

	for (guint i = 0; i < pieces->len; i++) {
		const struct piece *piece = &g_array_index(pieces, struct piece, i);
		ssize_t size = piece->range.end - piece->range.start;

		if (pwrite(fd, piece->bytes, size, piece->range.start) != size)
			g_error("cannot make a file in memory for %s", name);
	}
	return fd;
}

struct playback *playback_new(GVariant *replay)
{
	struct playback *playback = g_new0(struct playback, 1);
	g_autoptr(GVariant) files = g_variant_get_child_value(replay, REPLAY_FILES);
	g_autoptr(GVariant) facts = g_variant_get_child_value(replay, REPLAY_FACTS);

	playback->stops = g_variant_get_child_value(replay, REPLAY_STOPS);
	playback->files = g_array_new(FALSE, FALSE, sizeof(int));
	for (gsize i = 0; i < g_variant_n_children(files); i++) {
		g_autoptr(GVariant) pieces = NULL;
		const char *name;

		g_variant_get_child(files, i, "(&s@" PIECES_TYPE ")", &name, &pieces);
		g_array_append_vals(playback->files, &(int){ make_file(name, pieces) }, 1);
	}
	code_facts_play(facts);
	return playback;
}

static void leave_stop(struct playback *playback)
{
	g_clear_pointer(&playback->stop.thread.process, process_release);
	g_clear_pointer(&playback->memory, g_array_unref);
	playback->stop = (struct played_stop){ 0 };
}

void playback_free(struct playback *playback)
{
	leave_stop(playback);
	code_facts_play(NULL);
	for (guint i = 0; i < playback->files->len; i++)
		if (g_array_index(playback->files, int, i) >= 0)
			close(g_array_index(playback->files, int, i));
	g_array_unref(playback->files);
	g_variant_unref(playback->stops);
	g_free(playback);
}

static bool read_memory(const struct process *process, u64 address, void *buffer, size_t size)
{
	struct playback *playback = process->context;
	const struct piece *piece = ranges_find(playback->memory, address);

	if (piece && size <= piece->range.end - address) {
		memcpy(buffer, piece->bytes + (address - piece->range.start), size);
		return true;
	}
	if (!playback->stop.missed_address && ranges_find(process->mappings, address))
		playback->stop.missed_address = address;
	return !size;
}

/* A file's number stands for its inode. */
static int open_file(const struct process *process, const struct process_mapping *mapping)
{
	const GArray *files = ((struct playback *)process->context)->files;
	int fd = mapping->inode - 1 < files->len ? g_array_index(files, int, mapping->inode - 1)
						 : -1;

	return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static struct process *make_process(struct playback *playback, GVariant *stored)
{
	static const struct process_source source = { read_memory, open_file };
	g_autoptr(GArray) mappings = g_array_new(FALSE, FALSE, sizeof(struct process_mapping));

	for (gsize i = 0; i < g_variant_n_children(stored); i++) {
		struct process_mapping mapping = { .path = "" };
		gboolean executable;
		guint32 file;

		g_variant_get_child(stored, i, MAPPING_TYPE, &mapping.range.start,
				    &mapping.range.end, &mapping.offset, &executable, &file);
		mapping.executable = executable;
		mapping.inode = file;
		g_array_append_val(mappings, mapping);
	}
	return process_new(0, mappings, &source, playback);
}

static size_t count_code_bytes(const GArray *memory, const GArray *mappings)
{
	size_t bytes = 0;

	for (guint i = 0; i < memory->len; i++) {
		const struct address_range *range = &g_array_index(memory, struct piece, i).range;
		const struct process_mapping *mapping = ranges_find(mappings, range->start);

		if (mapping && mapping->executable && mapping->inode)
			bytes += range->end - range->start;
	}
	return bytes;
}

const struct played_stop *playback_next(struct playback *playback)
{
	struct played_stop *stop = &playback->stop;
	g_autoptr(GVariant) registers = NULL;
	g_autoptr(GVariant) mappings = NULL;
	g_autoptr(GVariant) memory = NULL;
	gboolean is_main;

	leave_stop(playback);
	if (playback->next == g_variant_n_children(playback->stops))
		return NULL;
	g_variant_get_child(playback->stops, playback->next++,
			    "(&s&s@ayb@a" MAPPING_TYPE "@" PIECES_TYPE ")", &stop->run,
			    &stop->backtrace, &registers, &is_main, &mappings, &memory);
	g_assert_cmpuint(g_variant_get_size(registers), ==, sizeof(stop->thread.registers));
	g_variant_store(registers, &stop->thread.registers);
	stop->thread.is_main = is_main;
	stop->thread.process = make_process(playback, mappings);
	playback->memory = read_pieces(memory);
	stop->code_bytes = count_code_bytes(playback->memory, stop->thread.process->mappings);
	return stop;
}
