/* For dump: the M:N threads that no native thread is running, and who holds a Mutex. */
#include "runtime/ruby/ruby.h"
#include "walk/ruby/ruby.h"
#include "walk/waits.h"

enum {
	/* The lists change as they are read, and may then have no end. */
	MAX_STEPS = 1 << 20,
	DATA_POINTER = 32, /* RTypedData.data */
	/* rb_mutex_t begins with its owner's fiber; from 4.0 with its serial, and then the thread.
	 */
	MUTEX_FIBER = 0,
	MUTEX_THREAD = 8,
	/* How far fiber_ptr lies before thread_ptr in an execution context, and serial after it. */
	FIBER_DISTANCE = 8,
	SERIAL_DISTANCE = 8,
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

void ruby_walk_alone(struct walk *w, u64 ec)
{
	walk_end_run(w, ruby_walk_context(w, ec));
	/* There are no native frames for them to be matched with. */
	for (u32 i = 0; i < w->frame_count; i++)
		w->frames[i].flags &= ~RAW_ENTRY;
}

bool ruby_walk_parked(struct walk *w, u64 thread)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 ec = read_u64(w, thread + at->thread_ec);

	w->wait = (struct wait){ .state = STATE_SLEEP };
	ruby_inspect_thread(w, thread);
	ruby_walk_alone(w, ec);
	return !read_u64(w, thread + at->thread_native) &&
	       read_u64(w, thread + at->thread_ec) == ec;
}

u64 ruby_fiber_id(struct walk *w, u64 ec)
{
	u64 thread_field = ec + ruby_at(w)->ec_thread;

	return ruby_layout(w)->traits.has_fiber_serials
		       ? read_u64(w, thread_field + SERIAL_DISTANCE)
		       : read_u64(w, thread_field - FIBER_DISTANCE);
}

u64 ruby_mutex_owner(struct walk *w, u64 mutex)
{
	return (ruby_flags(w, mutex) & TYPE_MASK) == TYPE_DATA
		       ? read_u64(w, read_u64(w, mutex + DATA_POINTER) + MUTEX_FIBER)
		       : 0;
}

bool ruby_holds(struct walk *w, u64 thread, u64 holder)
{
	u64 owner = ruby_mutex_owner(w, holder);

	return owner && (owner == ruby_fiber_id(w, read_u64(w, thread + ruby_at(w)->thread_ec)) ||
			 read_u64(w, read_u64(w, holder + DATA_POINTER) + MUTEX_THREAD) == thread);
}
