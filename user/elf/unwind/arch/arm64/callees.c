/*
 * A call overwrites LR, so code that follows one cannot use LR until it has loaded it again. If it
 * does, it is other code, and the call does not return.
 */
#include "arch_instructions.h"
#include "code_word.h"
#include "elf/unwind/effect.h"

#define SIGN_RETURN_ADDRESS 0xd503233fU

enum {
	MAX_INSTRUCTIONS_AHEAD = 32,
	/* A function never returns if one in so many of its calls is seen not to. */
	TELLING_SHARE = 4,
};

struct callee {
	u32 calls, last_calls;
};

static bool needs_link(const struct effect *effect)
{
	return effect->action == ACTION_RETURN || effect->is_tail_call ||
	       (effect->action == ACTION_STORE && effect->base == REGISTER_SP &&
		(effect->reg == REGISTER_LR || (effect->is_pair && effect->second == REGISTER_LR)));
}

/* It looks along one path, on which no branch is taken. */
static bool is_seen_not_to_return(const struct code *code, const struct effect *call)
{
	u64 at = call->range.end;

	for (int i = 0; i < MAX_INSTRUCTIONS_AHEAD; i++) {
		struct effect effect = effect_at(code, at);

		if (code_has_mark(code, at, BYTE_IS_ENTRY) || needs_link(&effect))
			return true;
		if (effect.changed >> REGISTER_LR & 1 ||
		    (!goes_on(&effect) && effect.action != ACTION_JUMP))
			break;
		at = effect.action == ACTION_JUMP ? (u64)effect.displacement : effect.range.end;
	}
	return false;
}

/* Each struct effect that is a call. */
static GArray *find_calls(struct code *code)
{
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct effect));

	for (u64 at = code->range.start; at < code->range.end; at += INSTRUCTION_BYTES) {
		struct effect effect = effect_at(code, at);

		/* paciasp, with which assembly begins a function that may follow a large table. */
		if (word_at(code, at) == SIGN_RETURN_ADDRESS)
			code_mark(code, at, BYTE_IS_CALLED);
		if (effect.action != ACTION_CALL)
			continue;
		g_array_append_val(calls, effect);
		if (effect.displacement)
			code_mark(code, effect.displacement, BYTE_IS_CALLED);
	}
	return calls;
}

static struct callee *callee_of(GHashTable *callees, const struct effect *call)
{
	gpointer key = GSIZE_TO_POINTER(call->displacement);

	if (!g_hash_table_contains(callees, key))
		g_hash_table_insert(callees, key, g_new0(struct callee, 1));
	return g_hash_table_lookup(callees, key);
}

void mark_callees(struct code *code)
{
	g_autoptr(GArray) calls = find_calls(code);
	g_autoptr(GHashTable) callees = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (guint i = 0; i < calls->len; i++) {
		const struct effect *call = &g_array_index(calls, struct effect, i);
		struct callee *callee = callee_of(callees, call);

		callee->calls++;
		if (is_seen_not_to_return(code, call)) {
			callee->last_calls++;
			code_mark(code, call->range.start, BYTE_ENDS_PATH);
		}
	}
	for (guint i = 0; i < calls->len; i++) {
		const struct effect *call = &g_array_index(calls, struct effect, i);
		const struct callee *callee = callee_of(callees, call);

		if (call->displacement && callee->last_calls * TELLING_SHARE >= callee->calls)
			code_mark(code, call->range.start, BYTE_ENDS_PATH);
	}
}
