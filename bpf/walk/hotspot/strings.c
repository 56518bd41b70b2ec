/* The text of a java.lang.String, as UTF-8. */
#include "walk/hotspot/hotspot.h"

enum {
	/* A longer one is cut. Each may take three bytes of the symbol's part. */
	MAX_UNITS = 256,
	CODER_UTF16 = 1,
	/* arrayOopDesc: the length follows the class, and the elements the length. */
	MARK_BYTES = 8,
	LENGTH_BYTES = 4,
	/* Before this, the elements begin at a whole word. */
	FIRST_TO_PACK_ARRAYS = 23,

	HIGH_SURROGATE = 0xd800,
	LOW_SURROGATE = 0xdc00,
	SURROGATE_BITS = 10,
	FIRST_SUPPLEMENTARY = 0x10000,
	REPLACEMENT = 0xfffd,
};

static ALWAYS_INLINE void put_byte(struct walk *w, u32 byte)
{
	w->symbol.text[bounded(w->symbol.text_bytes++, SYMBOL_PART_BYTES)] = (char)byte;
}

static ALWAYS_INLINE void put_character(struct walk *w, u32 code)
{
	u32 more = (code >= 0x80) + (code >= 0x800) + (code >= FIRST_SUPPLEMENTARY);

	put_byte(w, more ? 0xff80 >> more | code >> 6 * more : code);
	for (u32 i = 0; i < 3 && i < more; i++)
		put_byte(w, 0x80 | (code >> 6 * (more - 1 - i) & 0x3f));
}

/* The units are in the scratch words. The cursor counts bytes up to high, and wanted is the coder.
 */
static ALWAYS_INLINE u32 peek_unit(struct walk *w)
{
	const struct hotspot_state *state = hotspot_state(w);
	u64 word = w->scratch[bounded(state->cursor / 8, sizeof(w->scratch) / 8)];

	if (state->cursor >= state->high)
		return 0;
	return word >> state->cursor % 8 * 8 & (state->wanted == CODER_UTF16 ? 0xffff : 0xff);
}

static ALWAYS_INLINE bool is_surrogate(u32 unit, u32 half)
{
	return unit >> SURROGATE_BITS == half >> SURROGATE_BITS;
}

static ALWAYS_INLINE int convert_character(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u32 code = peek_unit(w);

	if (!code)
		return STEP_DONE;
	state->cursor += 1 + state->wanted;

	u32 low = peek_unit(w);

	if (is_surrogate(code, HIGH_SURROGATE) && is_surrogate(low, LOW_SURROGATE)) {
		code = FIRST_SUPPLEMENTARY + ((code - HIGH_SURROGATE) << SURROGATE_BITS) + low -
		       LOW_SURROGATE;
		state->cursor += 2;
	} else if (is_surrogate(code, HIGH_SURROGATE) || is_surrogate(code, LOW_SURROGATE)) {
		code = REPLACEMENT;
	}
	put_character(w, code);
	return STEP_ON;
}

DEFINE_LOOP(convert_characters, convert_character)

/* Whether the name of its class has that many bytes, and ends in these, up to eight. */
static ALWAYS_INLINE int hotspot_is_instance(struct walk *w, u64 object, u64 name_end,
					     u32 name_bytes)
{
	if (!object)
		return false;

	const struct hotspot_fields *at = hotspot_at(w);
	u64 name = read_u64(w, hotspot_class_of(w, object) + at->class_name.offset);
	u32 compared = name_bytes < 8 ? name_bytes : 8;

	return read_unsigned(w, name + at->symbol_bytes.offset, at->symbol_bytes.bytes) ==
		       name_bytes &&
	       code_begins(read_unsigned(w, name + at->symbol_text.offset + name_bytes - compared,
					 compared),
			   name_end, compared);
}

ALWAYS_INLINE u64 hotspot_length_offset(struct walk *w)
{
	const struct hotspot_monitors *facts = &hotspot_layout(w)->monitors;

	if (hotspot_global(w, facts->compact_headers, 1))
		return MARK_BYTES;
	return MARK_BYTES + (hotspot_global(w, facts->compressed_classes, 1) ? 4 : 8);
}

/* Copies a byte[] or char[] to the scratch words, and sets the state's high to how much of it. */
static ALWAYS_INLINE bool copy_units(struct walk *w, u64 array, bool of_chars)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 offset = hotspot_length_offset(w), bytes = (u64)read_u32(w, array + offset) << of_chars;
	u64 most = (u64)MAX_UNITS << state->wanted;

	offset += LENGTH_BYTES;
	if (hotspot_layout(w)->major_version < FIRST_TO_PACK_ARRAYS)
		offset += offset % 8;
	state->high = bytes < most ? bytes : most;
	return env_read(w, w->scratch, bounded(state->high, sizeof(w->scratch)), array + offset);
}

WALKER int hotspot_add_string(struct walk *w, u64 string)
{
	/* The end of "java/lang/String". */
	const u64 string_class =
		(u64)TEXT_OF('g', '/', 'S', 't') << 32 | TEXT_OF('r', 'i', 'n', 'g');

	if (!w || !hotspot_is_instance(w, string, string_class, sizeof("java/lang/String") - 1))
		return false;

	const struct hotspot_threads *threads = &hotspot_layout(w)->threads;
	struct hotspot_state *state = hotspot_state(w);
	u64 array = hotspot_follow(w, hotspot_reference(w, string, threads->string_value));
	u64 coder = string + hotspot_global(w, threads->string_coder, 4);
	bool of_chars = !threads->string_coder;

	state->wanted = of_chars ? CODER_UTF16 : read_unsigned(w, coder, 1);
	if (state->wanted > CODER_UTF16 ||
	    !hotspot_is_instance(w, array, '[' << 8 | (of_chars ? 'C' : 'B'), 2) ||
	    !copy_units(w, array, of_chars) || w->fault)
		return false;
	state->cursor = 0;
	convert_characters(w, MAX_UNITS);
	w->symbol.parts[0].bytes = w->symbol.text_bytes;
	/* Whole words are hashed, and the first two are compared with the kernel's name. */
	for (u32 i = 0; i < TASK_NAME_BYTES; i++)
		put_byte(w, 0);
	w->symbol.text_bytes -= w->symbol.text_bytes % 8;
	return true;
}
