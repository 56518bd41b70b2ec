#include "process/perf_map.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_NAME_BYTES = 1024,
	MAX_LINE_BYTES = 1 << 16,
	/* Entries are indexed by each block of addresses that they touch. */
	BLOCK_BYTES = 4096,
	MAX_CODE_BYTES = 64 << 20,
	BLOCK_COST = 96,
	/* Past this many entries in one block, an address goes without a name. */
	MAX_SCANNED = 4096,
	TAIL_BYTES = 256,
};

struct entry {
	u64 start;
	u64 size;
	const char *name;
	struct time_range written;
};

struct perf_map {
	GArray *entries;
	GHashTable *blocks; /* to a GArray of indices in entries, oldest first */
	GStringChunk *names;
	size_t bytes;
	gint64 updated;
	/* When older entries were last forgotten, and last made void by a rewrite; or 0. */
	gint64 forgotten;
	gint64 rewritten;
	/* The writer has left half a line, so it buffers: an entry may come long after its code. */
	bool is_buffered;

	/* How far the file was read, and the bytes just before there. */
	ino_t inode;
	off_t offset;
	char tail[TAIL_BYTES];
	size_t tail_bytes;
	/* The offset is inside a line that is not wanted. */
	bool skipping;
};

struct perf_map *perf_map_new(void)
{
	struct perf_map *map = g_new0(struct perf_map, 1);

	map->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	map->blocks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	map->names = g_string_chunk_new(BLOCK_BYTES);
	return map;
}

void perf_map_free(struct perf_map *map)
{
	g_array_unref(map->entries);
	g_hash_table_unref(map->blocks);
	g_string_chunk_free(map->names);
	g_free(map);
}

size_t perf_map_bytes(const struct perf_map *map)
{
	return map->bytes;
}

static void forget(struct perf_map *map, gint64 now)
{
	g_free(g_array_steal(map->entries, NULL));
	g_hash_table_remove_all(map->blocks);
	g_string_chunk_clear(map->names);
	map->bytes = 0;
	map->forgotten = now;
}

static bool parse_number(char **text, u64 *number)
{
	char *start = *text + strspn(*text, " \t");

	*number = g_ascii_strtoull(start, text, 16);
	return g_ascii_isxdigit(*start) && (**text == ' ' || **text == '\t');
}

static void add_line(struct perf_map *map, char *line, struct time_range written)
{
	struct entry entry = { .written = written };

	if (!parse_number(&line, &entry.start) || !parse_number(&line, &entry.size) ||
	    !entry.size || entry.size > MAX_CODE_BYTES || entry.start + entry.size < entry.start)
		return;

	size_t length = strnlen(g_strstrip(line), MAX_NAME_BYTES);

	entry.name = g_string_chunk_insert_len(map->names, line, (gssize)length);
	map->bytes += sizeof(entry) + length;
	for (u64 block = entry.start / BLOCK_BYTES;
	     block <= (entry.start + entry.size - 1) / BLOCK_BYTES; block++) {
		GArray *indices = g_hash_table_lookup(map->blocks, GSIZE_TO_POINTER(block));

		if (!indices) {
			indices = g_array_new(FALSE, FALSE, sizeof(guint));
			g_hash_table_insert(map->blocks, GSIZE_TO_POINTER(block), indices);
			map->bytes += BLOCK_COST;
		}
		g_array_append_val(indices, map->entries->len);
		map->bytes += sizeof(guint);
	}
	g_array_append_val(map->entries, entry);
}

/* The whole lines of the text, of which it gives the length. */
static size_t add_lines(struct perf_map *map, char *text, size_t bytes, size_t room,
			struct time_range written)
{
	char *line = text;

	for (char *end; (end = memchr(line, '\n', text + bytes - line)); line = end + 1) {
		*end = '\0';
		if (!map->skipping)
			add_line(map, line, written);
		map->skipping = false;
		/* What follows is not read either, so that one update does a bounded job. */
		if (map->bytes > room) {
			forget(map, written.until);
			map->skipping = text[bytes - 1] != '\n' && end != text + bytes - 1;
			return bytes;
		}
	}
	map->is_buffered |= line != text + bytes;
	/* Half a line is read again next time, unless it is already too long. */
	if (text + bytes - line < MAX_LINE_BYTES)
		return line - text;
	map->skipping = true;
	return bytes;
}

static size_t read_tail(int fd, off_t offset, char tail[TAIL_BYTES])
{
	off_t bytes = MIN(offset, TAIL_BYTES);

	return MAX(pread(fd, tail, bytes, offset - bytes), 0);
}

static bool is_rewritten(const struct perf_map *map, int fd, const struct stat *status)
{
	char tail[TAIL_BYTES];

	return map->offset && (status->st_ino != map->inode ||
			       read_tail(fd, map->offset, tail) != map->tail_bytes ||
			       memcmp(tail, map->tail, map->tail_bytes) != 0);
}

bool perf_map_update(struct perf_map *map, int fd, size_t room)
{
	struct time_range written = { .since = map->updated };
	struct stat status;

	map->updated = g_get_monotonic_time();
	if (fd < 0 || fstat(fd, &status) != 0)
		return false;
	written.until = g_get_monotonic_time();
	if (is_rewritten(map, fd, &status)) {
		map->offset = 0;
		map->skipping = false;
		map->rewritten = written.until;
	}
	map->inode = status.st_ino;

	/* Text takes up to four times its size once it is indexed. The last entries matter most. */
	off_t most = (off_t)room / 4;

	if (status.st_size - map->offset > most) {
		forget(map, written.until);
		map->offset = status.st_size - most;
		map->skipping = true;
	}

	size_t wanted = MAX(status.st_size - map->offset, 0);
	g_autofree char *text = g_malloc(wanted + 1);
	ssize_t bytes = pread(fd, text, wanted, map->offset);
	size_t used = bytes > 0 ? add_lines(map, text, bytes, room, written) : 0;

	map->offset += (off_t)used;
	map->tail_bytes = read_tail(fd, map->offset, map->tail);
	return used;
}

/* The names that an address may have had. */
struct candidates {
	const char *name;
	bool differ;
};

static void consider(struct candidates *candidates, const char *name)
{
	candidates->differ |= candidates->name && !g_str_equal(candidates->name, name);
	candidates->name = name;
}

static const char *only_name(struct candidates candidates)
{
	return candidates.differ || !candidates.name || !*candidates.name ? NULL : candidates.name;
}

const char *perf_map_find(const struct perf_map *map, u64 address, struct time_range range)
{
	const GArray *indices =
		g_hash_table_lookup(map->blocks, GSIZE_TO_POINTER(address / BLOCK_BYTES));
	struct candidates during = { 0 }, later = { 0 };

	if (!indices || (map->forgotten && range.since < map->forgotten))
		return NULL;
	for (guint i = indices->len, scanned = 0; i--; scanned++) {
		const struct entry *entry = &g_array_index(map->entries, struct entry,
							   g_array_index(indices, guint, i));

		if (scanned == MAX_SCANNED)
			return NULL;
		if (entry->written.until < map->rewritten && range.since >= map->rewritten)
			break;
		if (address - entry->start >= entry->size)
			continue;
		consider(entry->written.since >= range.until && !map->is_buffered ? &later
										  : &during,
			 entry->name);
		/* It had replaced all older ones before the range began. */
		if (entry->written.until <= range.since)
			break;
	}
	/* Some JITs write their map only when asked to, or as they exit. */
	return only_name(during.name || map->forgotten ? during : later);
}
