#include "sample/late.h"

enum {
	/* A process with more is not a brief one, and its mappings are left to user space. */
	MAX_LISTED_MAPPINGS = 1024,
	/* For all the stacks of one sample. */
	MAX_COPIED_PAGES = MAX_COPIED_BYTES / PAGE_BYTES + 128,
	HASH_LANES = 4,
};

struct piece_place {
	u64 content;
	u64 used_ns;
};

DEFINE_ARRAY(piece_places, struct piece_place, PIECE_PLACES);

static __always_inline u64 ring_bytes_waiting(void)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
}

static __always_inline struct piece_place *find_place(const struct walk *w)
{
	return bpf_map_lookup_elem(&piece_places, &(u32){ w->late.piece.place });
}

/* True if user space has the piece's bytes. */
static __always_inline int piece_is_known(struct walk *w)
{
	struct piece_place *place = find_place(w);

	if (!place || place->content != w->late.piece.content ||
	    place->used_ns + PLACE_LIFE_NS < w->stack.stopped_ns)
		return false;
	place->used_ns = w->stack.stopped_ns;
	return true;
}

static __always_inline int send_piece(struct walk *w, u64 bytes)
{
	struct piece_place *place = find_place(w);

	if (!place || bytes > PAGE_BYTES || ring_bytes_waiting() > RING_BYTES * 3 / 4 ||
	    !ring_send(&w->late.piece, PIECE_HEAD_BYTES + bytes, false))
		return false;
	if (bytes)
		*place = (struct piece_place){ w->late.piece.content, w->stack.stopped_ns };
	return true;
}

static __always_inline int send_next_mapping(struct walk *w)
{
	if (next_mapping_is_code(w)) {
		struct raw_piece *piece = &w->late.piece;
		const struct mapping *mapping = &w->mapping;

		piece->type = RECORD_CODE_MAPPING;
		piece->place = PAGE_PLACES + mapping->file % PATH_PLACES;
		piece->content = mapping->file;
		piece->start = mapping->start;
		piece->end = mapping->end;
		piece->offset = mapping->offset;

		bool needs_path =
			mapping->file > VDSO_FILE && !mapping->info.has_table && !piece_is_known(w);

		send_piece(w, needs_path ? write_file_path(w, w->late.file) : 0);
	}
	return w->late.at ? STEP_ON : STEP_DONE;
}

DEFINE_LOOP(repeat_send_mapping, send_next_mapping)

static __always_inline void send_mappings(struct walk *w)
{
	struct mm_struct *mm = (struct mm_struct *)w->address_space;

	w->late.at = 0;
	/* Generated code can be walked only while its process lives. A gap takes a turn too. */
	if (w->stack.unknown_file != NO_FILE && BPF_CORE_READ(mm, map_count) <= MAX_LISTED_MAPPINGS)
		repeat_send_mapping(w, 2 * MAX_LISTED_MAPPINGS + 1);
}

/* The processor works on the lanes side by side. */
WALKER u64 hash_page(struct walk *w)
{
	u64 a = 0, b = 1, c = 2, d = 3;

	if (!w)
		return 0;
	for (u32 i = 0; i < PAGE_BYTES / 8; i += HASH_LANES) {
		const u64 *words = &w->late.piece.words[i];

		a = hash_mix(a, words[0]);
		b = hash_mix(b, words[1]);
		c = hash_mix(c, words[2]);
		d = hash_mix(d, words[3]);
	}
	return hash_mix(hash_mix(hash_mix(hash_mix(0, a), b), c), d);
}

/* Most pages of a deep stack are as they were at the thread's last sample, and cross only once. */
static __always_inline bool send_page(struct walk *w, u64 address)
{
	struct raw_piece *piece = &w->late.piece;

	/* One that was never touched holds no frame. */
	if (!env_read(w, piece->bytes, PAGE_BYTES, address))
		return true;

	u64 content = hash_page(w);

	/* A run of equal pages, as in a large frame that is little used, takes one place. */
	if (piece->type != RECORD_PAGE || piece->content != content)
		piece->place =
			(address / PAGE_BYTES + hash_mix(w->stack.thread.tid, 0)) % PAGE_PLACES;
	piece->type = RECORD_PAGE;
	piece->content = content;
	piece->start = address;
	piece->end = address + PAGE_BYTES;
	return send_piece(w, piece_is_known(w) ? 0 : PAGE_BYTES);
}

static __always_inline int send_next_page(struct walk *w)
{
	if (w->late.range >= w->late.range_count)
		return STEP_DONE;

	const struct copied_range *range = &w->late.ranges[bounded(w->late.range, COPIED_RANGES)];
	u64 address = range->start + w->late.at;

	/* A runtime may keep its own stack between the root and the rest. */
	if (w->late.at == MAX_COPIED_BYTES && range->end - address > ROOT_BYTES)
		address = page_of(range->end - ROOT_BYTES);
	w->late.at = address + PAGE_BYTES - range->start;
	if (address + PAGE_BYTES >= range->end) {
		w->late.range++;
		w->late.at = 0;
	}
	return send_page(w, address) ? STEP_ON : STEP_DONE;
}

DEFINE_LOOP(repeat_send_page, send_next_page)

WALKER int late_add_range(struct walk *w, u64 start, u64 end)
{
	if (w && start < end && w->late.range_count < COPIED_RANGES)
		w->late.ranges[bounded(w->late.range_count++, COPIED_RANGES)] =
			(struct copied_range){ page_of(start), end };
	return 0;
}

static __always_inline void send_stacks(struct walk *w)
{
	u64 sp = w->stack.registers.general[REGISTER_SP];

	if (!walk_find_mapping(w, sp))
		return;
	w->late.range_count = 0;
	late_add_range(w, sp - RED_ZONE_BYTES, w->mapping.end);
	late_add_go_stacks(w);
	w->late.range = w->late.at = 0;
	repeat_send_page(w, MAX_COPIED_PAGES);
}

WALKER int send_unfinished(struct walk *w)
{
	/* The rest of the ring is kept for names and finished stacks. */
	if (!w || ring_bytes_waiting() > RING_BYTES / 2)
		return false;

	u64 id = w->stack.id;

	w->late.piece.stopped_ns = w->stack.stopped_ns = bpf_ktime_get_ns();
	w->late.piece.sample = w->stack.id = hash_mix(hash_mix(id, w->slot), w->stack.stopped_ns);
	send_mappings(w);
	send_stacks(w);
	w->stack.type = RECORD_UNFINISHED;

	u64 bytes = stack_record_bytes(w);

	if (bytes <= MAX_STACK_RECORD_BYTES && ring_send(&w->stack, bytes, true))
		return true;
	w->stack.type = RECORD_STACK;
	w->stack.id = id;
	return false;
}
