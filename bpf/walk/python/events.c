#include "walk/python/events.h"

#include "walk/python/python.h"

enum {
	/* struct gc_generation */
	GENERATION_BYTES = 24,
	GENERATION_COUNT = 20,
	/* From 3.13 the collector chooses a generation itself, and may choose none. */
	GENERATION_AUTO = -1,
};

/* How often the generation before this one was collected since this one was. */
static ALWAYS_INLINE u64 younger_collections(struct walk *w, const struct pause *pause,
					     u32 generation)
{
	u64 interpreter = read_u64(w, pause->arguments[PYTHON_PAUSE_THREAD] +
					      python_at(w)->thread_interpreter);

	return read_u32(w, interpreter + pause->arguments[PYTHON_PAUSE_OFFSET] +
				   generation * GENERATION_BYTES + GENERATION_COUNT);
}

WALKER int python_begin_pause(struct walk *w, struct pause *pause)
{
	if (!w || !pause)
		return false;
	/* A finalizer may call gc.collect, which then does nothing. */
	pause->may_nest = true;
	pause->before[0] = younger_collections(w, pause, 1);
	pause->before[1] = younger_collections(w, pause, 2);
	return true;
}

WALKER int python_end_pause(struct walk *w, struct pause *pause)
{
	if (!w || !pause)
		return false;

	s32 generation = (s32)pause->arguments[PYTHON_PAUSE_GENERATION];

	if (generation == GENERATION_AUTO) {
		u64 young = younger_collections(w, pause, 1),
		    middle = younger_collections(w, pause, 2);

		if (young == pause->before[0] && middle == pause->before[1])
			return false;
		generation = young > pause->before[0]    ? 0
			     : middle > pause->before[1] ? 1
							 : PYTHON_OLDEST_GENERATION;
	}
	w->symbol.flags = (u8)generation | (u8)pause->arguments[PYTHON_PAUSE_REASON]
						   << PYTHON_REASON_SHIFT;
	pause->collections = 1;
	return true;
}
