/* The native walk: from an address to its file, to that file's rule, to the caller. */
#include "walk/runtimes.h"

/* 80 rows a node: four levels hold 40 million. */
enum {
	MAX_TABLE_LEVELS = 4
};

WALKER int native_end(struct walk *w, u32 end)
{
	if (w)
		w->stack.native_end = end;
	return STEP_DONE;
}

/* The last row of the node that starts at or before the offset. */
WALKER u64 unwind_node_search(struct walk *w, u32 index, u32 offset)
{
	const struct unwind_node *node = w ? env_unwind_node(w, index) : NULL;
	u64 row = 0;

	if (!node)
		return (union unwind_rule){ .kind = RULE_UNSUPPORTED }.bits;
	/* Without branches, which the verifier would follow one by one. The steps add up to 79. */
	for (u64 rows = NODE_ROWS; rows > 1; rows -= rows / 2)
		row += opaque(((u64)node->starts[row + rows / 2] - offset - 1) >> 63) * (rows / 2);
	return node->rules[row].bits;
}

WALKER u64 unwind_table_search(struct walk *w, u32 offset)
{
	if (!w)
		return 0;

	union unwind_rule rule = { .kind = RULE_CHILD };

	for (u32 level = 0; level < MAX_TABLE_LEVELS && rule.kind == RULE_CHILD; level++)
		rule.bits = unwind_node_search(w, rule.offset, offset);
	w->cached[0] = rule.bits;
	w->cached[1] = 0;
	cache_store(w, hash_mix(w->mapping.file, offset));
	return rule.bits;
}

ALWAYS_INLINE u64 unwind_rule_at(struct walk *w, u32 offset)
{
	if (!w)
		return 0;
	return cache_find(w, hash_mix(w->mapping.file, offset)) ? w->cached[0]
								: unwind_table_search(w, offset);
}

WALKER int native_step_anonymous(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	u64 key = hash_mix(w->epoch, RAW_ANONYMOUS);

	/* The first time, so that user space finds the process's perf map before it has ended. */
	if (!cache_find(w, key)) {
		cache_store(w, key);
		w->urgent = true;
	}
	walk_push(w, RAW_ANONYMOUS, code_address(&w->stack.registers), w->stack.thread.pid);
	return step_by_frame_pointer(w);
}

/* A JIT makes its pages writable, and so not executable, while code that they called compiles. */
static inline bool is_being_rewritten(struct walk *w)
{
	return w->mapping.file == NO_FILE && !w->stack.registers.interrupted &&
	       follows_call(w, w->stack.registers.pc);
}

WALKER int native_step(struct walk *w)
{
	if (!w)
		return STEP_DONE;

	u64 address = code_address(&w->stack.registers);

	w->fault = false;
	if (w->frame_count - w->stack.kernel_count >= MAX_NATIVE_FRAMES)
		return native_end(w, END_TRUNCATED);
	if (!(mapping_contains(&w->mapping, address) || walk_find_mapping(w, address)) ||
	    !(w->mapping.executable || is_being_rewritten(w)))
		return native_end(w, END_NOT_CODE);
	if (w->mapping.file == NO_FILE)
		return STEP_IN_NO_FILE;
	if (w->mapping.info.runtime && w->mapping.file != w->runtime.place.file)
		walk_bind_runtime(w, address);
	if (!w->mapping.info.has_table) {
		w->stack.unknown_file = w->mapping.file;
		return native_end(w, END_UNKNOWN_FILE);
	}

	u32 offset = mapping_offset(&w->mapping, address);

	if (w->mapping.file == w->runtime.place.file)
		ask_runtime(HAS_OBSERVER, 0, observe_frame, w);
	walk_push(w, RAW_NATIVE, w->mapping.file, offset);

	union unwind_rule rule = { .bits = unwind_rule_at(w, offset) };

	return rule.kind == RULE_REGISTER ? step_by_cfa(w, rule.bits) : step_by_rule(w, rule.bits);
}
