#include "stack/late_sample.h"

#include <string.h>

/* Not GBytes, whose count of references ThreadSanitizer cannot see. */
struct piece_bytes {
	_Atomic unsigned references;
	size_t size;
	char data[];
};

struct place {
	u64 content, used_ns;
	struct piece_bytes *bytes;
};

struct sample_joiner {
	/* By their ids, the samples that have only pieces so far. */
	GHashTable *begun;
	struct place places[PIECE_PLACES];
	u64 tidied_ns;
};

static void piece_bytes_release(struct piece_bytes *bytes)
{
	if (!--bytes->references)
		g_free(bytes);
}

static void piece_clear(gpointer piece)
{
	g_clear_pointer(&((struct sample_piece *)piece)->bytes, piece_bytes_release);
}

static GArray *pieces_new(void)
{
	GArray *pieces = g_array_new(FALSE, FALSE, sizeof(struct sample_piece));

	g_array_set_clear_func(pieces, piece_clear);
	return pieces;
}

struct late_sample *late_sample_new(const struct raw_stack *stack, size_t bytes)
{
	struct late_sample *sample = g_new(struct late_sample, 1);

	*sample = (struct late_sample){ g_memdup2(stack, bytes), pieces_new(), pieces_new(), bytes,
					.references = 1 };
	return sample;
}

struct late_sample *late_sample_acquire(struct late_sample *sample)
{
	sample->references++;
	return sample;
}

void late_sample_release(struct late_sample *sample)
{
	if (--sample->references)
		return;
	g_array_unref(sample->pages);
	g_array_unref(sample->mappings);
	g_free(sample->stack);
	g_free(sample);
}

bool late_sample_read(const struct late_sample *sample, u64 address, void *to, size_t bytes)
{
	for (size_t done = 0, part; done < bytes; done += part) {
		const struct sample_piece *page = ranges_find(sample->pages, address + done);

		if (!page)
			return false;
		part = MIN(bytes - done, page->range.end - (address + done));
		memcpy((char *)to + done, page->bytes->data + (address + done - page->range.start),
		       part);
	}
	return true;
}

char *mapping_piece_path(const struct sample_piece *mapping)
{
	const struct piece_bytes *names = mapping->bytes;
	GString *path = names ? g_string_new(NULL) : NULL;

	for (size_t at = 0, length; names && at < names->size; at += length + 1) {
		length = strnlen(names->data + at, names->size - at);
		g_string_prepend_c(g_string_prepend_len(path, names->data + at, (gssize)length),
				   '/');
	}
	return path ? g_string_free(path, FALSE) : NULL;
}

/* A sample whose pieces are still coming. */
struct begun {
	struct late_sample *sample;
	u64 stopped_ns;
};

static void begun_free(gpointer begun)
{
	late_sample_release(((struct begun *)begun)->sample);
	g_free(begun);
}

struct sample_joiner *sample_joiner_new(void)
{
	struct sample_joiner *joiner = g_new0(struct sample_joiner, 1);

	joiner->begun = g_hash_table_new_full(NULL, NULL, NULL, begun_free);
	return joiner;
}

void sample_joiner_free(struct sample_joiner *joiner)
{
	for (u32 i = 0; i < PIECE_PLACES; i++)
		g_clear_pointer(&joiner->places[i].bytes, piece_bytes_release);
	g_hash_table_unref(joiner->begun);
	g_free(joiner);
}

/* With a margin, since the records of two CPUs may come out of order. */
static bool is_stale(const struct sample_joiner *joiner, u64 used_ns)
{
	return used_ns + 2ULL * PLACE_LIFE_NS < joiner->tidied_ns;
}

/* Its last record found no room in the ring. */
static gboolean is_abandoned(G_GNUC_UNUSED gpointer id, gpointer begun, gpointer joiner)
{
	return is_stale(joiner, ((struct begun *)begun)->stopped_ns);
}

static void tidy(struct sample_joiner *joiner, u64 now_ns)
{
	if (now_ns < joiner->tidied_ns + PLACE_LIFE_NS)
		return;
	joiner->tidied_ns = now_ns;
	g_hash_table_foreach_remove(joiner->begun, is_abandoned, joiner);
	for (u32 i = 0; i < PIECE_PLACES; i++)
		if (is_stale(joiner, joiner->places[i].used_ns))
			g_clear_pointer(&joiner->places[i].bytes, piece_bytes_release);
}

static struct late_sample *find_begun(struct sample_joiner *joiner, u64 id, u64 stopped_ns)
{
	struct begun *begun = g_hash_table_lookup(joiner->begun, GSIZE_TO_POINTER(id));

	if (!begun) {
		tidy(joiner, stopped_ns);
		begun = g_new(struct begun, 1);
		*begun = (struct begun){ late_sample_new(NULL, 0), stopped_ns };
		g_hash_table_insert(joiner->begun, GSIZE_TO_POINTER(id), begun);
	}
	return begun->sample;
}

/* A new reference. NULL if none were sent, or another CPU has just taken their place. */
static struct piece_bytes *bytes_of(struct sample_joiner *joiner, const struct raw_piece *raw,
				    size_t size)
{
	struct place *place = &joiner->places[raw->place % PIECE_PLACES];

	if (size) {
		g_clear_pointer(&place->bytes, piece_bytes_release);
		place->content = raw->content;
		place->bytes = g_malloc(sizeof(*place->bytes) + size);
		place->bytes->references = 1;
		place->bytes->size = size;
		memcpy(place->bytes->data, raw->bytes, size);
	}
	if (!place->bytes || place->content != raw->content)
		return NULL;
	place->used_ns = raw->stopped_ns;
	place->bytes->references++;
	return place->bytes;
}

static void add_piece(struct sample_joiner *joiner, const struct raw_piece *raw, size_t size)
{
	struct late_sample *sample = find_begun(joiner, raw->sample, raw->stopped_ns);
	struct sample_piece piece = { { raw->start, raw->end },
				      raw->offset,
				      raw->content,
				      bytes_of(joiner, raw, size - PIECE_HEAD_BYTES) };

	sample->bytes += size;
	if (raw->type == RECORD_CODE_MAPPING)
		g_array_append_val(sample->mappings, piece);
	else if (piece.bytes)
		g_array_append_val(sample->pages, piece);
}

struct late_sample *sample_joiner_add(struct sample_joiner *joiner, const void *record, size_t size)
{
	const struct raw_stack *stack = record;

	if (stack->type != RECORD_UNFINISHED) {
		add_piece(joiner, record, size);
		return NULL;
	}

	struct late_sample *sample =
		late_sample_acquire(find_begun(joiner, stack->id, stack->stopped_ns));

	g_hash_table_remove(joiner->begun, GSIZE_TO_POINTER(stack->id));
	sample->stack = g_memdup2(stack, size);
	sample->bytes += size;
	ranges_sort(sample->pages);
	ranges_sort(sample->mappings);
	return sample;
}
