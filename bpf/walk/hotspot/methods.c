/* The symbol and line of a Method. */
#include "walk/hotspot/hotspot.h"

enum {
	/* In the line table a byte is 5 bits of bci and 3 of line, both added, or one of these. */
	LINES_END = 0,
	LINES_ESCAPE = 0xff,
	LINE_BITS = 3,
	MAX_LINE_ENTRIES = 1 << 16,
};

static ALWAYS_INLINE u32 next_signed(struct walk *w)
{
	u32 zigzag = hotspot_next_number(w);

	return zigzag >> 1 ^ -(zigzag & 1);
}

/* Entries are in no order. As in the JVM, the first exact one wins, or else the last nearest. */
static ALWAYS_INLINE int next_line_entry(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u32 byte = hotspot_read(w, state->cursor++, 1);

	if (byte == LINES_END)
		return STEP_DONE;
	if (byte == LINES_ESCAPE) {
		state->at_bci += next_signed(w);
		state->at_line += next_signed(w);
	} else {
		state->at_bci += byte >> LINE_BITS;
		state->at_line += byte % (1 << LINE_BITS);
	}
	w->symbol.first_line = w->symbol.first_line ?: state->at_line;
	if (state->at_bci <= state->wanted && state->at_bci >= state->best_bci) {
		state->best_bci = state->at_bci;
		state->line = state->at_line;
	}
	return state->at_bci == state->wanted ? STEP_DONE : STEP_ON;
}

DEFINE_LOOP(read_line_entries, next_line_entry)

static ALWAYS_INLINE void find_line(struct walk *w, u64 body)
{
	const struct hotspot_layout *layout = hotspot_layout(w);
	struct hotspot_state *state = hotspot_state(w);

	state->at_bci = state->at_line = state->best_bci = state->line = 0;
	if (!(hotspot_get(w, body, layout->at.const_flags) & layout->has_lines_flag))
		return;
	state->wanted = state->bci % HOTSPOT_NO_BCI;
	state->cursor =
		body + layout->const_bytes + hotspot_get(w, body, layout->at.const_code_bytes);
	read_line_entries(w, MAX_LINE_ENTRIES);
}

WALKER int hotspot_bci_of(struct walk *w, u64 bcp)
{
	if (!w)
		return -1;

	u64 body = hotspot_get(w, hotspot_state(w)->method, hotspot_at(w)->method_const);
	u64 bci = bcp - body - hotspot_layout(w)->const_bytes;

	if (bci < hotspot_get(w, body, hotspot_at(w)->const_code_bytes))
		return (int)bci;
	/* A native method has no bytecodes. */
	return !bcp || !bci ? HOTSPOT_NO_BCI : -1;
}

WALKER int hotspot_add_text(struct walk *w, u32 part, u64 symbol)
{
	if (!w)
		return false;

	u64 bytes = hotspot_get(w, symbol, hotspot_at(w)->symbol_bytes);
	u64 text = symbol + hotspot_at(w)->symbol_text.offset;

	if (bytes && symbol_add(w, part, text, bytes))
		return true;
	/* Notes the page, if the text runs on into an absent one. */
	hotspot_read(w, text + bytes - 1, 1);
	w->fault = true;
	return false;
}

static ALWAYS_INLINE u64 pool_entry(struct walk *w, u64 pool, u64 index)
{
	return hotspot_word(w, pool + hotspot_layout(w)->pool_bytes + index * 8);
}

static ALWAYS_INLINE int hotspot_add_names(struct walk *w, u64 body)
{
	const struct hotspot_fields *at = hotspot_at(w);
	u64 pool = hotspot_get(w, body, at->const_pool);
	u64 name = hotspot_get(w, body, at->const_name);
	u64 holder = hotspot_get(w, pool, at->pool_holder);
	u64 class_name = hotspot_get(w, holder, at->class_name);

	name = pool_entry(w, pool, name);
	/* A method that the JVM made up has a pool of its own, without the source file. */
	pool = hotspot_get(w, holder, at->class_pool);

	u64 source =
		hotspot_get(w, pool, at->pool_source) + hotspot_get(w, holder, at->class_source);

	return hotspot_add_text(w, HOTSPOT_METHOD, name) &&
	       hotspot_add_text(w, HOTSPOT_CLASS, class_name) &&
	       (!source || hotspot_add_text(w, HOTSPOT_SOURCE, pool_entry(w, pool, source)));
}

WALKER u64 hotspot_method_symbol(struct walk *w)
{
	if (!w)
		return 0;

	const struct hotspot_layout *layout = hotspot_layout(w);
	u64 method = hotspot_state(w)->method;
	u64 body = hotspot_get(w, method, layout->at.method_const);

	symbol_begin(w);
	if (hotspot_get(w, method, layout->at.method_flags) & layout->method_hidden_flag ||
	    hotspot_get(w, body, layout->at.const_flags) & layout->const_hidden_flag)
		w->symbol.flags = HOTSPOT_HIDDEN;
	find_line(w, body);
	return hotspot_add_names(w, body) && !w->fault ? symbol_finish(w) : 0;
}
