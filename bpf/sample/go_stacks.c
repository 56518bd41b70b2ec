/*
 * Without the file's table, nothing says where Go keeps its g or its m.curg. But each g of a thread
 * points back to the thread's m, which finds them all. That decides only what is copied: the walk
 * goes by the table, and is marked if it needs a page that was not.
 */
#include "arch_go_stacks.h"
#include "go_runtime.h"
#include "sample/late.h"

enum {
	/* g0, gsignal and curg are among these. */
	M_WORDS = 40,
	/* A signal may have stopped a g this far below the SP that it last saved. */
	UNSAVED_BYTES = 128 << 10,
};

/* 0 if it is not the address of a g. */
WALKER u64 thread_of_g(u64 g)
{
	u64 m = g ? user_word(g + GO_G_M) : 0;
	u64 g0 = m ? user_word(m + GO_M_G0) : 0;

	return g0 && user_word(g0 + GO_G_M) == m ? m : 0;
}

static __always_inline u64 find_thread(struct walk *w)
{
	for (u64 i = 0; i < THREAD_LOCAL_WORDS; i++) {
		u64 place = thread_local_word(w, i);
		u64 m = thread_of_g(user_word(place));

		if (m) {
			late_add_range(w, place, place + 8);
			return m;
		}
	}

	u64 g = g_in_register(w);

	return g ? thread_of_g(g) : 0;
}

WALKER int add_stack_of_g(struct walk *w, u64 g)
{
	if (!w)
		return 0;

	u64 low = user_word(g + GO_G_STACK_LO), high = user_word(g + GO_G_STACK_HI);
	u64 saved = user_word(g + GO_G_SCHED) ?: high;

	late_add_range(w, g, g + GO_G_SCHED + GOBUF_BYTES_READ);
	if (!env_find_mapping(w, high - 1))
		return 0;

	/* A stack that is not from Go's heap has frames of C above its stack.hi. */
	u64 end =
		g == user_word(user_word(g + GO_G_M) + GO_M_G0) && !mapping_contains(&w->mapping, g)
			? w->mapping.end
			: high;

	if (w->stack.registers.general[REGISTER_SP] - low < high - low)
		w->late.ranges[0].end = end;
	else
		late_add_range(w, saved - low > UNSAVED_BYTES ? saved - UNSAVED_BYTES : low, end);
	return 0;
}

WALKER int late_add_go_stacks(struct walk *w)
{
	u64 m = w ? find_thread(w) : 0;

	if (!m)
		return 0;
	late_add_range(w, m, m + 8ULL * M_WORDS);
	for (u64 i = 0; i < M_WORDS; i++) {
		u64 g = user_word(m + 8 * i);

		if (thread_of_g(g) == m)
			add_stack_of_g(w, g);
	}
	return 0;
}
