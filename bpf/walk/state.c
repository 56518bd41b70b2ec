/* A walk's own state: its frames so far, and its runtimes. */
#include "walk/walk.h"

enum {
	HASHES_PER_TURN = 16
};

WALKER int walk_reset(struct walk *w, u64 epoch)
{
	if (!w)
		return 0;
	w->epoch = epoch;
	w->frame_count = 0;
	w->fault = false;
	w->unchecked = w->urgent = false;
	w->recent_are_fresh = false;
	w->context = w->tried_at = w->runs_bound = 0;
	w->runtime.place.file = w->runtime.raw.kind = 0;
	for (u32 i = 0; i < MAX_RUNTIMES; i++)
		w->hints[i] = (struct runtime_place){ 0 };
	w->mapping.start = w->mapping.end = 0;
	for (u32 i = 0; i < WINDOWS; i++)
		w->windows[i].address = NO_PAGE;
	forget_blocks(w);
	w->stack = (struct raw_stack){ .type = RECORD_STACK };
	return 0;
}

/* Few stacks have a second runtime, so the present one has a fixed place, and changing it copies.
 */
static ALWAYS_INLINE void set_runtime_aside(struct walk *w)
{
	if (w->runtime.place.file)
		env_copy(&w->set_aside[bounded(w->runtime.index, MAX_RUNTIMES)], &w->runtime);
}

WALKER int walk_resume_runtime(struct walk *w, u32 index)
{
	if (!w || !(w->runs_bound >> index & 1))
		return false;
	set_runtime_aside(w);
	env_copy(&w->runtime, &w->set_aside[bounded(index, MAX_RUNTIMES)]);
	return true;
}

/* The run that is the file's, or else the first free one, or else MAX_RUNTIMES. */
static ALWAYS_INLINE u32 find_run(const struct walk *w, u64 file)
{
	u32 index = 0;

	while (index < MAX_RUNTIMES && w->stack.runs[index].place.file &&
	       w->stack.runs[index].place.file != file)
		index++;
	return index;
}

/* That of w->mapping. */
static ALWAYS_INLINE bool load_runtime(struct walk *w)
{
	struct bound_runtime *runtime = &w->runtime;
	u64 key = hash_pair(w->space_key, w->mapping.file, w->mapping.start);

	if (!ENV_IN_KERNEL || runtime->raw_key != key) {
		if (!env_load_runtime(w, w->mapping.file))
			return false;
		runtime->raw_key = key;
		runtime->raw_kind = runtime->raw.kind;
	}
	runtime->raw.kind = runtime->raw_kind;
	return true;
}

WALKER int walk_bind_runtime(struct walk *w, u64 address)
{
	if (!w || !address || !walk_find_mapping(w, address) || !w->mapping.executable ||
	    !w->mapping.info.runtime)
		return false;

	struct runtime_place place = { w->mapping.file, address };
	u32 index = find_run(w, place.file);

	if (index == MAX_RUNTIMES || place.file == w->runtime.place.file)
		return index < MAX_RUNTIMES;
	if (w->runs_bound >> index & 1)
		return walk_resume_runtime(w, index);
	set_runtime_aside(w);
	if (!load_runtime(w))
		return false;
	w->stack.runs[bounded(index, MAX_RUNTIMES)].place = w->runtime.place = place;
	w->runs_bound |= 1 << index;
	w->unchecked |= w->mapping.info.unchecked;
	w->runtime.index = index;
	w->runtime.mapping = w->mapping;
	w->runtime.bias = w->mapping.start - w->mapping.offset - w->runtime.raw.code_displacement;
	w->runtime.state[0] = 0;
	return true;
}

WALKER int walk_bind_next_hint(struct walk *w)
{
	if (!w)
		return false;

	u64 here = hash_mix(w->stack.registers.pc, w->stack.registers.general[REGISTER_SP]);

	if (w->tried_at != here)
		w->hints_tried = 0;
	w->tried_at = here;
	for (u32 i = 0; i < MAX_RUNTIMES; i++)
		w->hints_tried |= (w->hints[i].file == w->runtime.place.file) << i;
	for (u32 i = 0; i < MAX_RUNTIMES; i++) {
		bool is_new = !(w->hints_tried >> i & 1);

		w->hints_tried |= 1 << i;
		if (is_new && walk_bind_runtime(w, w->hints[i].address))
			return true;
	}
	return false;
}

/* Folds in the frames from scratch[0] on. */
static ALWAYS_INLINE int walk_hash_frames(struct walk *w)
{
	u64 first = w->scratch[0], id = w->stack.id;

	for (u64 i = 0; i < HASHES_PER_TURN && first + i < w->frame_count; i++) {
		const u64 *frame = (const u64 *)&w->frames[bounded(first + i, FRAME_ROOM)];

		id = hash_pair(id, frame[0], frame[1]);
	}
	w->scratch[0] = first + HASHES_PER_TURN;
	w->stack.id = id;
	return STEP_ON;
}

DEFINE_LOOP(repeat_hash_frames, walk_hash_frames)

WALKER int walk_seal(struct walk *w)
{
	if (!w)
		return 0;

	struct raw_stack *stack = &w->stack;

	w->scratch[0] = 0;
	repeat_hash_frames(w, (w->frame_count + HASHES_PER_TURN - 1) / HASHES_PER_TURN);
	stack->id = hash_mix(stack->id, stack->native_end);
	for (u32 i = 0; i < MAX_RUNTIMES; i++)
		stack->id = hash_pair(stack->id, stack->runs[i].place.file,
				      (u64)stack->runs[i].count << 8 | stack->runs[i].end);
	return 0;
}
