/* Native unwinding through the code that YJIT and ZJIT generate, which has no unwind tables. */
#include "walk/runtimes.h"

enum {
	/* YJIT's entry pushes three registers, and then its code only pushes around a few calls. */
	ENTRY_PUSHES_BYTES = 24,
	MAX_PUSHED_WORDS = 32,
	/* With frame pointers, the entry's frame is those three words and one of padding. */
	ENTRY_FRAME_BYTES = 32,
	MAX_ZJIT_FRAME_BYTES = 1 << 16,
};

static inline bool returns_to_ruby(struct walk *w, u64 address)
{
	return mapping_contains(&w->runtime.mapping, address) && is_return_address(w, address);
}

/* ZJIT's methods call each other natively, and each has a frame pointer. */
static inline bool has_frame_pointer(struct walk *w)
{
	const u64 *general = w->stack.registers.general;
	u64 frame_bytes = general[REGISTER_BP] - general[REGISTER_SP];

	if (frame_bytes > MAX_ZJIT_FRAME_BYTES)
		return false;

	u64 caller = window_peek(w, 0, general[REGISTER_BP] + 8);

	if (frame_bytes <= ENTRY_FRAME_BYTES && returns_to_ruby(w, caller))
		return true;
	return is_return_address(w, caller) && w->mapping.file == NO_FILE;
}

static ALWAYS_INLINE int ruby_return_address_at(struct walk *w, u64 slot)
{
	return returns_to_ruby(w, window_u64(w, 0, slot));
}

WALKER int ruby_step_generated(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	struct registers *registers = &w->stack.registers;
	bool framed = has_frame_pointer(w);
	/* Only a frame that was interrupted can be inside the entry's own pushes or pops. */
	u64 slot =
		registers->general[REGISTER_SP] + (registers->interrupted ? 0 : ENTRY_PUSHES_BYTES);

	w->fault = false;
	if (framed) {
		walk_push(w, RAW_GENERATED, w->runtime.place.file, 0);
		return step_by_frame_pointer(w);
	}
	/* All that lies above SP was pushed and is live, so the first return address is the one. */
	for (u32 i = 0; i < MAX_PUSHED_WORDS; i++, slot += 8) {
		if (ruby_return_address_at(w, slot)) {
			walk_push(w, RAW_GENERATED, w->runtime.place.file, 0);
			registers->general[REGISTER_BX] = 0;
			return native_return(w, window_u64(w, 0, slot), slot + 8);
		}
	}
	w->fault = false;
	return NOT_GENERATED;
}
