/*
 * Nothing says where the functions of such code begin. Each instruction that no path has reached is
 * tried as an entry, and then as a case of the last jump table. A wrong start is found out where
 * the code returns, with SP somewhere else than at the return address.
 */
#include "elf/unwind_rule.h"
#include "flow.h"

enum {
	/* More is a runtime's generated code or a whole program's, for which frame pointers do. */
	MAX_CODE_BYTES = 1 << 20,
	MAX_FUNCTION_STEPS = 1 << 14,
	/* Samples wait for the table meanwhile. */
	MAX_FILE_STEPS = 1 << 19,
	FUNCTION_ALIGNMENT = 16,
};

struct inference {
	struct elf_file *file;
	/* The addresses of global functions. Read at first use. */
	GHashTable *entries;
	u64 steps;
};

struct sweep {
	struct inference *inference;
	const struct code *code;
	/* For each byte of the code. RULE_NONE until a proved flow reaches it. */
	union unwind_rule *rules;
	/* The last flow that jumped through a table, and its frame there. */
	GPtrArray *dispatcher;
	const struct frame_state *at_dispatch;
};

struct inference *inference_new(struct elf_file *file)
{
	return g_memdup2(&(struct inference){ file }, sizeof(struct inference));
}

void inference_free(struct inference *inference)
{
	g_clear_pointer(&inference->entries, g_hash_table_unref);
	g_free(inference);
}

/* A local symbol may be a part that was split off a function. */
static bool is_global_function(struct inference *inference, u64 address)
{
	if (!inference->entries) {
		const GArray *symbols = elf_file_symbols(inference->file);

		inference->entries = g_hash_table_new(NULL, NULL);
		for (guint i = 0; i < symbols->len; i++) {
			const struct elf_symbol *symbol =
				&g_array_index(symbols, struct elf_symbol, i);

			if (symbol->type == STT_FUNC && symbol->binding != STB_LOCAL)
				g_hash_table_add(inference->entries,
						 GSIZE_TO_POINTER(symbol->address));
		}
	}
	return g_hash_table_contains(inference->entries, GSIZE_TO_POINTER(address));
}

static union unwind_rule *rule_of(const struct sweep *sweep, u64 address)
{
	return &sweep->rules[address - sweep->code->range.start];
}

static void accept(struct sweep *sweep, const GPtrArray *flow)
{
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));

	sweep->inference->steps += flow->len / 4;
	flow_add_rules(flow, TRUST_NOTHING, found);
	for (guint i = 0; i < found->len; i++) {
		const struct ruled_range *part = &g_array_index(found, struct ruled_range, i);

		for (u64 at = part->range.start; at < part->range.end; at++)
			if (rule_of(sweep, at)->kind == RULE_NONE)
				*rule_of(sweep, at) = part->rule;
	}
}

/* With a frame on the stack, a jump through a register is no tail call. */
static void note_dispatch(struct sweep *sweep, GPtrArray *flow)
{
	for (guint i = flow->len; i--;) {
		const struct flow_step *step = flow->pdata[i];

		if (step->effect.action == ACTION_INDIRECT_JUMP && !frame_is_empty(&step->state)) {
			g_clear_pointer(&sweep->dispatcher, g_ptr_array_unref);
			sweep->dispatcher = g_ptr_array_ref(flow);
			sweep->at_dispatch = &step->state;
			return;
		}
	}
}

static GPtrArray *follow(struct sweep *sweep, u64 start, const struct frame_state *state)
{
	GPtrArray *flow = flow_follow(sweep->code, start, state, MAX_FUNCTION_STEPS);

	sweep->inference->steps += flow->len ?: MAX_FUNCTION_STEPS;
	return flow;
}

/* A case that returns also proves the code that led to the table. */
static bool try_as_case(struct sweep *sweep, u64 start)
{
	g_autoptr(GPtrArray) flow = follow(sweep, start, sweep->at_dispatch);

	if (flow_verdict(flow, sweep->code) != FLOW_PROVED)
		return false;
	accept(sweep, sweep->dispatcher);
	accept(sweep, flow);
	return true;
}

static void try_start(struct sweep *sweep, u64 start)
{
	struct frame_state entry = frame_at_entry();
	g_autoptr(GPtrArray) flow = follow(sweep, start, &entry);
	enum verdict verdict = flow_verdict(flow, sweep->code);

	if (verdict == FLOW_PROVED ||
	    (verdict == FLOW_UNPROVED && is_global_function(sweep->inference, start)))
		accept(sweep, flow);
	else if (sweep->dispatcher && try_as_case(sweep, start))
		return;
	if (verdict != FLOW_REFUTED)
		note_dispatch(sweep, flow);
}

/* Past the instructions that follow one another from here. */
static u64 end_of_run(struct sweep *sweep, u64 start)
{
	struct effect effect = { .range.end = start };

	do {
		effect = effect_at(sweep->code, effect.range.end);
		sweep->inference->steps++;
	} while (goes_on(&effect));
	if (effect.action == ACTION_INVALID)
		return (effect.range.start | (FUNCTION_ALIGNMENT - 1)) + 1;
	return effect.range.end;
}

/* Gives the next address to try. */
static u64 sweep_at(struct sweep *sweep, u64 address)
{
	if (rule_of(sweep, address)->kind != RULE_NONE ||
	    !sweep->code->bytes[address - sweep->code->range.start])
		return address + 1;

	struct effect first = effect_at(sweep->code, address);

	if (first.action == ACTION_PADDING || first.action == ACTION_TRAP)
		return first.range.end;
	try_start(sweep, address);
	return end_of_run(sweep, address);
}

static void collect(const struct sweep *sweep, GArray *rules)
{
	for (u64 at = sweep->code->range.start; at < sweep->code->range.end; at++)
		if (rule_of(sweep, at)->kind != RULE_NONE)
			ruled_ranges_append(
				rules, (struct ruled_range){ { at, at + 1 }, *rule_of(sweep, at) });
}

GArray *inference_rules(struct inference *inference, struct address_range range)
{
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));

	if (range.end - range.start > MAX_CODE_BYTES || inference->steps > MAX_FILE_STEPS)
		return rules;

	g_autofree struct code *code = code_read(inference->file, range);
	g_autofree union unwind_rule *by_byte = g_new0(union unwind_rule, range.end - range.start);
	struct sweep sweep = { inference, code, by_byte };

	inference->steps += (range.end - range.start) / FUNCTION_ALIGNMENT + 1;
	for (u64 at = range.start;
	     range_contains(&code->range, at) && inference->steps <= MAX_FILE_STEPS;)
		at = sweep_at(&sweep, at);
	collect(&sweep, rules);
	g_clear_pointer(&sweep.dispatcher, g_ptr_array_unref);
	return rules;
}
