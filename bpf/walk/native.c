/* The native walk: from an address to its file, to that file's rule, to the caller. */
#include "arch_reuse.h"
#include "walk/reuse.h"
#include "walk/runtimes.h"

enum {
	/* 80 rows a node: four levels hold 40 million. */
	MAX_TABLE_LEVELS = 4,
	ROWS_PER_LINE = 16,
	/* A sample may stop at any instruction, so its rule is cached for the code around that. */
	LEAF_SPAN_BYTES = 256,
};

#define UNUSED_ROW (~0U)

WALKER int native_end(struct walk *w, u32 end)
{
	if (w)
		w->stack.native_end = end;
	return STEP_DONE;
}

/* 1 if the row starts at or before the offset. The verifier would follow each branch. */
static ALWAYS_INLINE u64 has_started(const struct unwind_node *node, u64 row, u32 offset)
{
	return opaque(((u64)node->starts[row] - offset - 1) >> 63);
}

/*
 * The rule of the node's last row that has started. w->cached[1] gets the offsets between which it
 * is known to hold. What follows a node's last row is in another node.
 */
WALKER u64 unwind_node_search(struct walk *w, u32 index, u32 offset)
{
	const struct unwind_node *node = w ? env_unwind_node(w, index) : NULL;
	u64 row = 0;

	if (w)
		w->cached[1] = 0;
	if (!node)
		return (union unwind_rule){ .kind = RULE_UNSUPPORTED }.bits;
	/* These loads do not depend on each other, so their cache misses overlap. */
	for (u64 first = ROWS_PER_LINE; first < NODE_ROWS; first += ROWS_PER_LINE)
		row += has_started(node, first, offset) * ROWS_PER_LINE;
	for (u64 rows = ROWS_PER_LINE / 2; rows; rows /= 2)
		row += has_started(node, row + rows, offset) * rows;

	/* Linux 6.12's verifier forgets the bounds of row if it is row + 1 that is compared. */
	u64 same = opaque(row);
	u32 end = same < NODE_ROWS - 1 ? node->starts[same + 1] : UNUSED_ROW;

	w->cached[1] = (u64)node->starts[row] << 32 | (end == UNUSED_ROW ? offset + 1 : end);
	return node->rules[row].bits;
}

static ALWAYS_INLINE bool cached_row_holds(const struct walk *w, u32 offset)
{
	return offset >= w->cached[1] >> 32 && offset < (u32)w->cached[1];
}

WALKER u64 unwind_table_search(struct walk *w, u64 key, u32 offset)
{
	if (!w)
		return 0;

	union unwind_rule rule = { .kind = RULE_CHILD };

	for (u32 level = 0; level < MAX_TABLE_LEVELS && rule.kind == RULE_CHILD; level++)
		rule.bits = unwind_node_search(w, rule.offset, offset);
	w->cached[0] = rule.bits;
	cache_store(w, key);
	return rule.bits;
}

ALWAYS_INLINE u64 unwind_rule_at(struct walk *w, u32 offset)
{
	if (!w)
		return 0;

	u64 key = hash_mix(w->mapping.file, w->stack.registers.interrupted
						    ? ~(u64)(offset / LEAF_SPAN_BYTES)
						    : offset);

	return cache_find(w, key) && cached_row_holds(w, offset)
		       ? w->cached[0]
		       : unwind_table_search(w, key, offset);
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
	return !w->mapping.info.has_table && !w->stack.registers.interrupted &&
	       follows_call(w, w->stack.registers.pc);
}

DEFINE_REUSE(begin_native_reuse, REUSE_NATIVE, step_digest)

/* A kept step's mapping was a recent one, so it is unchanged unless one of those was dropped. */
WALKER int native_begin(struct walk *w)
{
	if (!w)
		return 0;
	/* The first lookup of a walk drops those that have changed. */
	walk_find_mapping(w, code_address(&w->stack.registers));
	begin_native_reuse(w, w->mappings_version ? hash_mix(w->space_key, w->dropped_code) : 0,
			   w->stack.registers.general[REGISTER_SP], MAX_NATIVE_FRAMES);
	return 0;
}

/* Binds the runtime of w->mapping's code, and shows it the frame. */
static ALWAYS_INLINE void meet_runtime(struct walk *w, u64 address)
{
	if (w->mapping.info.runtime && w->mapping.file != w->runtime.place.file) {
		walk_bind_runtime(w, address);
		reuse_break(w);
	}
	if (w->mapping.info.has_table && w->mapping.file == w->runtime.place.file)
		w->reuse.is_observed = ask_runtime(HAS_OBSERVER, NOTHING_TO_OBSERVE, observe_frame,
						   w) != NOTHING_TO_OBSERVE;
}

static ALWAYS_INLINE int step_in_file(struct walk *w, u32 offset)
{
	bool may_reuse = w->reuse.key && !w->reuse.is_observed && !w->stack.registers.interrupted;
	u64 sp = w->stack.registers.general[REGISTER_SP], state = step_state(w);
	u32 detail;

	if (may_reuse && reuse_joins(w, sp, state))
		return native_end(w, END_WHOLE);
	walk_push(w, RAW_NATIVE, w->mapping.file, offset);

	union unwind_rule rule = { .bits = unwind_rule_at(w, offset) };

	if (may_reuse && describe_step(w, rule, &detail))
		reuse_note(w,
			   (struct kept_step){ sp, state, step_digest(w, sp, detail), detail, 1 });
	else
		reuse_break(w);
	return rule.kind == RULE_REGISTER ? step_by_cfa(w, rule.bits) : step_by_rule(w, rule.bits);
}

static ALWAYS_INLINE bool is_embedded_code(const struct walk *w, u64 address)
{
	return w->mapping.file == w->runtime.place.file &&
	       mapping_offset(&w->mapping, address) - w->runtime.raw.embedded_offset <
		       w->runtime.raw.embedded_bytes;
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
	/* Shared memory has a file, which only counts as none while it is executable. */
	if (w->mapping.file == NO_FILE || !w->mapping.executable) {
		reuse_break(w);
		return STEP_IN_NO_FILE;
	}
	meet_runtime(w, address);
	if (is_embedded_code(w, address)) {
		reuse_break(w);
		return STEP_IN_NO_FILE;
	}
	if (!w->mapping.info.has_table)
		return native_finish_later(w, w->mapping.file);
	return step_in_file(w, mapping_offset(&w->mapping, address));
}
