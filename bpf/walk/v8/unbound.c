/* JavaScript can run for ever without a native frame above it to show whose it is. */
#include "walk/runtimes.h"
#include "walk/v8/v8.h"

/* The runtime's state is not yet there to be used. */
enum {
	FRAME,
	RETURN_ADDRESS,
};

static ALWAYS_INLINE int follow_frame_pointer(struct walk *w)
{
	u64 frame = w->scratch[FRAME], pc = window_u64(w, 0, frame + V8_FRAME_RETURN);

	w->scratch[FRAME] = window_u64(w, 0, frame);
	if (w->fault || !walk_find_mapping(w, pc) || !w->mapping.executable)
		return STEP_DONE;
	if (w->mapping.file == NO_FILE)
		return w->scratch[FRAME] > frame ? STEP_ON : STEP_DONE;
	w->scratch[RETURN_ADDRESS] = pc;
	return STEP_DONE;
}

DEFINE_LOOP(find_first_file, follow_frame_pointer)

/* Its frames lead to V8's file before any other. */
WALKER int v8_step_unbound(struct walk *w)
{
	/* The frame before this one has been through here, with the same result. */
	if (!w || (w->frame_count &&
		   w->frames[bounded(w->frame_count - 1, FRAME_ROOM)].kind == RAW_ANONYMOUS))
		return NOT_GENERATED;
	w->scratch[FRAME] = v8_frame_pointer(w);
	w->scratch[RETURN_ADDRESS] = 0;
	find_first_file(w, MAX_NATIVE_FRAMES);
	w->fault = false;

	u64 pc = w->scratch[RETURN_ADDRESS];

	if (pc && w->mapping.info.runtime == RUNTIME_V8 && walk_bind_runtime(w, pc))
		return STEP_ON;
	return ENV_IN_KERNEL && pc && !w->mapping.info.has_table ? native_finish_later(w, NO_FILE)
								 : NOT_GENERATED;
}
