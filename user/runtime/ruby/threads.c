/* For dump: the M:N threads that no native thread is running, and who holds a Mutex. */
#include "runtime/ruby/ruby.h"
#include "walk/ruby/ruby.h"
#include "walk/waits.h"

enum {
	/* The lists change as they are read, and may then have no end. */
	MAX_STEPS = 1 << 20,
	DATA_POINTER = 32, /* RTypedData.data */
	/* rb_mutex_t begins with its owner's fiber. From 4.0 the thread comes second. */
	MUTEX_FIBER = 0,
	MUTEX_THREAD = 8,
	/* How far fiber_ptr lies before thread_ptr in an execution context. */
	FIBER_DISTANCE = 8,
};

static void add_parked(struct walk *w, u64 list, GArray *threads, u32 *steps)
{
	/* lt_node is a thread's first member. */
	for (u64 thread = read_u64(w, list); thread && thread != list && ++*steps < MAX_STEPS;
	     thread = read_u64(w, thread))
		if (read_u64(w, thread + ruby_at(w)->thread_vm) == ruby_state(w)->vm &&
		    !read_u64(w, thread + ruby_at(w)->thread_native))
			g_array_append_val(threads, thread);
}

void ruby_list_parked(struct walk *w, GArray *threads)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 vm = ruby_state(w)->vm = ruby_read_global(w, &ruby_layout(w)->current_vm);
	u64 list = vm + at->vm_ractors;
	u32 steps = 0;

	if (!vm || !at->thread_native)
		return;
	for (u64 node = read_u64(w, list); node && node != list && ++steps < MAX_STEPS;
	     node = read_u64(w, node))
		add_parked(w, node - at->ractor_node + at->ractor_threads, threads, &steps);
}

bool ruby_walk_parked(struct walk *w, u64 thread)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 ec = read_u64(w, thread + at->thread_ec);

	w->wait = (struct wait){ .state = STATE_SLEEP };
	ruby_inspect_thread(w, thread);
	walk_end_run(w, ruby_walk_context(w, ec));
	/* There are no native frames for them to be matched with. */
	for (u32 i = 0; i < w->frame_count; i++)
		w->frames[i].flags &= ~RAW_ENTRY;
	return !read_u64(w, thread + at->thread_native) &&
	       read_u64(w, thread + at->thread_ec) == ec;
}

bool ruby_holds(struct walk *w, u64 thread, u64 holder)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 mutex = read_u64(w, holder + DATA_POINTER);
	u64 ec = read_u64(w, thread + at->thread_ec);
	u64 fiber = read_u64(w, ec + at->ec_thread - FIBER_DISTANCE);
	u64 owner = read_u64(w, mutex + MUTEX_FIBER);

	return (ruby_flags(w, holder) & TYPE_MASK) == TYPE_DATA && owner &&
	       (owner == fiber || read_u64(w, mutex + MUTEX_THREAD) == thread);
}
