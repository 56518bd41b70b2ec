/* One turn of the native loop in HotSpot's code: locate a frame, push a method of it, move on. */
#include "walk/hotspot/hotspot.h"
#include "walk/runtimes.h"

static ALWAYS_INLINE int locate(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	const struct registers *registers = &w->stack.registers;

	state->frame = HOTSPOT_NOTHING;
	state->caller.pc = state->caller.sp = state->unread = 0;
	state->count_before = w->frame_count;
	if (hotspot_in_interpreter(w, registers->pc))
		return hotspot_locate_interpreted(w);
	/* The stub by which native code calls Java. */
	if (registers->pc == state->call_stub_return)
		return hotspot_return_from_frame(w, registers->general[HOTSPOT_FRAME_REGISTER] + 8);
	if (hotspot_recall_compiled(w))
		return 0;
	w->fault = false;
	state->blob = hotspot_find_blob(w, code_address(registers));
	if (!state->blob)
		return 0;
	if (hotspot_blob_get(w, hotspot_at(w)->blob_header_bytes) ==
	    hotspot_layout(w)->nmethod_bytes)
		return hotspot_locate_compiled(w);
	return hotspot_locate_stub(w);
}

/*
 * The memory of a Method is used again once its class is unloaded, which takes a collection. The
 * class's mirror covers for collectors that do not count theirs.
 */
static ALWAYS_INLINE u64 frame_key(struct walk *w)
{
	const struct hotspot_state *state = hotspot_state(w);

	if (state->frame == HOTSPOT_COMPILED)
		return hash_mix(w->epoch ^ state->blob,
				(u64)state->compile_id << 32 | state->scope);
	return hash_mix(hash_mix(w->epoch ^ state->collections << 32, state->method),
			state->bcp ^ state->mirror << 20);
}

/* Leaves the symbol in cached[0], and the outer scope and the line in cached[1]. */
static ALWAYS_INLINE bool describe_method(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 outer = 0;

	if (state->frame == HOTSPOT_COMPILED)
		outer = hotspot_read_scope(w);
	else
		state->bci = hotspot_bci_of(w, state->bcp);
	if (w->fault || (s32)state->bci < 0)
		return false;
	w->cached[0] = hotspot_method_symbol(w);
	w->cached[1] = outer << 32 | state->line;
	return !w->fault;
}

/* False if the frame turns out not to be one. */
static ALWAYS_INLINE int push_method(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	u64 key = frame_key(w);

	if (!cache_find(w, key)) {
		if (!describe_method(w))
			return false;
		if (w->cached[0])
			cache_store(w, key);
	}
	state->scope = w->cached[1] >> 32;
	state->in_progress = state->scope != 0;

	u32 flags = state->frame == HOTSPOT_COMPILED ? RAW_JIT : 0;

	walk_push(w, WITH_FLAGS(RAW_LANGUAGE, state->scope ? RAW_INLINED : flags), w->cached[0],
		  w->cached[1]);
	return true;
}

static ALWAYS_INLINE bool push_frame(struct walk *w)
{
	if (hotspot_state(w)->frame == HOTSPOT_NOTHING)
		return true;
	if (hotspot_state(w)->frame != HOTSPOT_IN_STUB)
		return push_method(w);

	u64 symbol = hotspot_stub_symbol(w, code_address(&w->stack.registers));

	if (!w->fault)
		walk_push(w, RAW_LANGUAGE, symbol, 0);
	return !w->fault;
}

/*
 * Names are often in pages of the class data archive that the JVM has not touched. BPF cannot
 * bring those in. User space can, and then they are there for later samples too.
 */
static ALWAYS_INLINE int hotspot_give_up(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);

	w->frame_count = state->count_before;
	if (ENV_IN_KERNEL && state->unread && walk_find_mapping(w, state->unread) &&
	    w->mapping.file != NO_FILE)
		return native_finish_later(w, NO_FILE);
	return native_end(w, END_BAD_LANGUAGE_FRAME);
}

static ALWAYS_INLINE int hotspot_move_to_caller(struct walk *w)
{
	struct hotspot_state *state = hotspot_state(w);
	const struct hotspot_caller *caller = &state->caller;
	bool is_method = state->frame == HOTSPOT_INTERPRETED || state->frame == HOTSPOT_COMPILED;

	state->yielding |= state->frame == HOTSPOT_COMPILED && state->blob == state->yield_stub;
	if (state->chunk && state->frame != HOTSPOT_NOTHING && !state->lost)
		hotspot_follow_chunk(w);
	if (state->lost || !caller->pc || caller->sp < hotspot_register(w, REGISTER_SP))
		return native_end(w, END_NO_UNWIND_INFO);
	/* Nothing but generated code calls a method. */
	if (is_method && !hotspot_in_code(w, caller->pc))
		return native_end(w, END_BAD_LANGUAGE_FRAME);
	state->reached = is_method ? caller->pc : 0;
	hotspot_restore_registers(w);
	return native_return(w, caller->pc, caller->sp);
}

WALKER int hotspot_step_generated(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	struct hotspot_state *state = hotspot_state(w);

	if (!hotspot_layout(w)->major_version)
		return ENV_IN_KERNEL && w->unchecked ? native_finish_later(w, NO_FILE)
						     : NOT_GENERATED;
	if ((!state->loaded && !hotspot_load(w)) || !hotspot_in_code(w, w->stack.registers.pc))
		return NOT_GENERATED;
	if (!state->in_progress) {
		locate(w);
		state->lost = w->fault;
		w->fault = false;
	}
	if (!push_frame(w))
		return hotspot_give_up(w);
	return state->in_progress ? STEP_ON : hotspot_move_to_caller(w);
}

/*
 * Java code can run for ever without a native frame above it to show whose it is. But it keeps its
 * JavaThread in a register, and that object's first virtual function is in the JVM.
 */
WALKER int hotspot_step_unbound(struct walk *w)
{
	if (!w)
		return NOT_GENERATED;

	u64 table = read_u64(w, hotspot_register(w, HOTSPOT_THREAD_REGISTER));
	u64 function = read_u64(w, table);
	bool readable = !w->fault;

	w->fault = false;
	if (!readable || !walk_find_mapping(w, table))
		return NOT_GENERATED;

	u64 file = w->mapping.file;

	if (file == NO_FILE || !walk_find_mapping(w, function) || w->mapping.file != file)
		return NOT_GENERATED;
	if (w->mapping.info.runtime == RUNTIME_HOTSPOT && walk_bind_runtime(w, function))
		return STEP_ON;
	return ENV_IN_KERNEL && !w->mapping.info.has_table ? native_finish_later(w, NO_FILE)
							   : NOT_GENERATED;
}
