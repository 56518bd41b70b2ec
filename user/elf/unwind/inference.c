/*
 * Little says where the functions of such code begin. Each instruction that no path has reached is
 * tried as an entry, and then as a case of the last jump table. A wrong start is found out where
 * the code returns, with SP somewhere else than it was at that start.
 */
#include "elf/unwind/inference.h"

#include "elf/unwind/flow.h"

enum {
	/* More is a runtime's generated code or a whole program's, for which frame pointers do. */
	MAX_CODE_BYTES = 1 << 20,
	/* Every file has some start-up code, for which its symbols are not worth reading. */
	MIN_BYTES_FOR_SYMBOLS = 512,
	/* Samples wait for the table meanwhile. */
	MAX_FILE_STEPS = 1 << 19,
	FUNCTION_ALIGNMENT = 16,
	/* After so many starts that led to no valid code, it is a table, and is only sampled. */
	MAX_INVALID_STARTS = 8,
	TABLE_STRIDE = 256,
	/* A table may pass for a shorter function. */
	CONVINCING_STEPS = 32,
};

/* In musl, a call of one of these may be followed by a function that is only jumped to. */
static const char *const never_returning[] = { "abort", "exit", "_Exit", "pthread_exit",
					       "__stack_chk_fail" };

struct inference {
	struct elf_file *file;
	/* The sorted struct address_range of global functions' first bytes. Read at first use. */
	GArray *globals;
	/* The address of each of never_returning, or 0. Read with those. */
	u64 dead_ends[G_N_ELEMENTS(never_returning)];
	u64 steps;
};

struct sweep {
	struct inference *inference;
	struct code *code;
	/* For each byte of the code. RULE_NONE until a proved flow reaches it. */
	union unwind_rule *rules;
	/* The last flow that jumped through a table, and its frame there. */
	GPtrArray *dispatcher;
	const struct frame_state *at_dispatch;
	u32 invalid_starts;
};

struct inference *inference_new(struct elf_file *file)
{
	return g_memdup2(&(struct inference){ file }, sizeof(struct inference));
}

void inference_free(struct inference *inference)
{
	g_clear_pointer(&inference->globals, g_array_unref);
	g_free(inference);
}

/* A local symbol may be a part that was split off a function. */
static GArray *read_globals(struct elf_file *file)
{
	const GArray *symbols = elf_file_symbols(file);
	GArray *globals = g_array_new(FALSE, FALSE, sizeof(struct address_range));

	for (guint i = 0; i < symbols->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);
		struct address_range start = { symbol->address, symbol->address + 1 };

		if (symbol->type == STT_FUNC && symbol->binding != STB_LOCAL)
			g_array_append_val(globals, start);
	}
	ranges_sort(globals);
	return globals;
}

static void find_dead_ends(struct inference *inference)
{
	for (size_t i = 0; i < G_N_ELEMENTS(never_returning); i++) {
		const struct elf_symbol *symbol =
			elf_file_symbol(inference->file, never_returning[i]);

		inference->dead_ends[i] =
			symbol && symbol->binding != STB_LOCAL ? symbol->address : 0;
	}
}

static void mark_globals(struct inference *inference, struct code *code)
{
	if (!inference->globals) {
		inference->globals = read_globals(inference->file);
		find_dead_ends(inference);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(never_returning); i++)
		code_mark(code, inference->dead_ends[i], BYTE_NEVER_RETURNS);
	inference->steps += inference->globals->len / 256;
	for (guint i = 0; i < inference->globals->len; i++)
		code_mark(code, g_array_index(inference->globals, struct address_range, i).start,
			  BYTE_IS_GLOBAL);
}

static union unwind_rule *rule_of(const struct sweep *sweep, u64 address)
{
	return &sweep->rules[address - sweep->code->range.start];
}

static void accept(struct sweep *sweep, const GPtrArray *flow)
{
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));

	sweep->inference->steps += flow->len / 4;
	if (flow->len >= CONVINCING_STEPS)
		sweep->invalid_starts = 0;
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
	GPtrArray *flow = flow_follow(sweep->code, start, state);

	sweep->inference->steps += flow->len ?: MAX_FLOW_STEPS;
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

/* Though none of its paths returns. */
static bool begins_function(const struct sweep *sweep, u64 start, const GPtrArray *flow)
{
	for (guint i = 0; i < flow->len; i++)
		if (frame_shows_entry(&((struct flow_step *)flow->pdata[i])->state))
			return true;
	return code_has_mark(sweep->code, start,
			     CALLS_ARE_CERTAIN ? BYTE_IS_ENTRY : BYTE_IS_GLOBAL);
}

static void try_start(struct sweep *sweep, u64 start)
{
	struct frame_state entry = frame_at_entry();
	g_autoptr(GPtrArray) flow = follow(sweep, start, &entry);
	enum verdict verdict = flow_verdict(flow, sweep->code);

	if (flow_is_cut_short(flow)) {
		sweep->invalid_starts++;
		return;
	}
	if (verdict == FLOW_PROVED ||
	    (verdict == FLOW_UNPROVED && begins_function(sweep, start, flow)))
		accept(sweep, flow);
	else if (sweep->dispatcher && !code_has_mark(sweep->code, start, BYTE_IS_ENTRY) &&
		 try_as_case(sweep, start))
		return;
	if (verdict != FLOW_REFUTED)
		note_dispatch(sweep, flow);
	for (guint i = 0; i < flow->len; i++)
		code_mark(sweep->code, ((struct flow_step *)flow->pdata[i])->effect.range.start,
			  BYTE_WAS_TRIED);
}

/* Past the instructions that follow one another from here. */
static u64 end_of_run(struct sweep *sweep, u64 start)
{
	struct effect effect = { .range.end = start };

	do {
		effect = effect_at(sweep->code, effect.range.end);
		sweep->inference->steps++;
	} while (goes_on(&effect) && !code_has_mark(sweep->code, effect.range.end, BYTE_IS_ENTRY));
	if (effect.action == ACTION_INVALID)
		return (effect.range.start | (FUNCTION_ALIGNMENT - 1)) + 1;
	return effect.range.end;
}

/* Gives the next address to look at. */
static u64 sweep_at(struct sweep *sweep, u64 address)
{
	const struct code *code = sweep->code;
	bool is_entry = code_has_mark(code, address, BYTE_IS_ENTRY);
	bool in_table = sweep->invalid_starts > MAX_INVALID_STARTS && address % TABLE_STRIDE;

	if (rule_of(sweep, address)->kind != RULE_NONE || is_filler(code, address) ||
	    (in_table && !is_entry))
		return address + CODE_ALIGNMENT;

	struct effect first = effect_at(code, address);

	if (!is_entry && (first.action == ACTION_PADDING || first.action == ACTION_TRAP))
		return first.range.end;
	if (is_entry || !code_has_mark(code, address, BYTE_WAS_TRIED))
		try_start(sweep, address);
	return rule_of(sweep, address)->kind != RULE_NONE ? address + CODE_ALIGNMENT
							  : end_of_run(sweep, address);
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
	u64 bytes = range.end - range.start;

	if (bytes > MAX_CODE_BYTES || range.start % CODE_ALIGNMENT ||
	    inference->steps > MAX_FILE_STEPS)
		return rules;

	g_autofree struct code *code = code_read(inference->file, range);
	g_autofree union unwind_rule *by_byte = g_new0(union unwind_rule, bytes);
	struct sweep sweep = { inference, code, by_byte };

	inference->steps += bytes / FUNCTION_ALIGNMENT + 1;
	if (bytes >= MIN_BYTES_FOR_SYMBOLS)
		mark_globals(inference, code);
	mark_callees(code);
	for (u64 at = range.start;
	     range_contains(&code->range, at) && inference->steps <= MAX_FILE_STEPS;)
		at = sweep_at(&sweep, at);
	collect(&sweep, rules);
	g_clear_pointer(&sweep.dispatcher, g_ptr_array_unref);
	return rules;
}
