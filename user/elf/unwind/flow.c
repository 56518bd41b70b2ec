#include "elf/unwind/flow.h"

#include "elf/unwind_rule.h"

enum {
	/* Real code settles in two or three. */
	MAX_VISITS_PER_STEP = 8,
	MAX_PENDING = 1024,
	MAX_PADDING_BYTES = 64,
};

struct search {
	const struct code *code;
	GPtrArray *steps;
	GHashTable *by_address;
	GPtrArray *pending;
};

static void arrive(struct search *search, u64 address, const struct frame_state *state)
{
	if (!range_contains(&search->code->range, address))
		return;

	struct flow_step *step = g_hash_table_lookup(search->by_address, GSIZE_TO_POINTER(address));

	if (!step) {
		step = g_new(struct flow_step, 1);
		*step = (struct flow_step){ effect_at(search->code, address), *state };
		g_ptr_array_add(search->steps, step);
		g_hash_table_insert(search->by_address, GSIZE_TO_POINTER(address), step);
	} else if (!frame_merge(&step->state, state, address) || step->is_pending) {
		return;
	}
	step->is_pending = true;
	g_ptr_array_add(search->pending, step);
}

static gint by_address(gconstpointer a, gconstpointer b)
{
	u64 first = (*(struct flow_step *const *)a)->effect.range.start;
	u64 second = (*(struct flow_step *const *)b)->effect.range.start;

	return (first > second) - (first < second);
}

/* The lowest first, so that paths have mostly met before the code after them is visited. */
static struct flow_step *take_pending(GPtrArray *pending)
{
	guint lowest = 0;

	for (guint i = 1; i < pending->len; i++)
		if (by_address(&pending->pdata[i], &pending->pdata[lowest]) < 0)
			lowest = i;
	return g_ptr_array_remove_index_fast(pending, lowest);
}

static bool has_target(const struct effect *effect)
{
	return effect->action == ACTION_JUMP || effect->action == ACTION_BRANCH;
}

/* Of a function that does not return: only padding lies between it and the next function. */
static bool is_last_call(const struct code *code, const struct effect *call)
{
	if (call->action != ACTION_CALL)
		return false;
	for (u64 at = call->range.end; at - call->range.end < MAX_PADDING_BYTES;) {
		if (code_has_mark(code, at, BYTE_IS_ENTRY))
			return true;

		struct effect next = effect_at(code, at);

		if (next.action != ACTION_PADDING)
			break;
		at = next.range.end;
	}
	return false;
}

static void visit(struct search *search, struct flow_step *step)
{
	struct frame_state after = step->state;

	step->is_pending = false;
	if (code_has_mark(search->code, step->effect.range.start, BYTE_ENDS_PATH))
		return;
	frame_apply(&after, &step->effect);
	if (goes_on(&step->effect) && !is_last_call(search->code, &step->effect))
		arrive(search, step->effect.range.end, &after);
	if (has_target(&step->effect))
		arrive(search, step->effect.displacement, &after);
	/* This is no code, and the rest is not worth the time. */
	if (step->effect.action == ACTION_INVALID)
		g_ptr_array_set_size(search->pending, 0);
}

GPtrArray *flow_follow(const struct code *code, u64 start, const struct frame_state *state)
{
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	struct search search = { code, g_ptr_array_new_with_free_func(g_free), known, pending };

	arrive(&search, start, state);
	for (guint visits = 0;
	     pending->len && pending->len < MAX_PENDING && search.steps->len < MAX_FLOW_STEPS &&
	     visits < MAX_VISITS_PER_STEP * search.steps->len;
	     visits++)
		visit(&search, take_pending(pending));
	if (pending->len)
		g_ptr_array_set_size(search.steps, 0);
	g_ptr_array_sort(search.steps, by_address);
	return search.steps;
}

bool flow_is_cut_short(const GPtrArray *flow)
{
	for (guint i = 0; i < flow->len; i++)
		if (((const struct flow_step *)flow->pdata[i])->effect.action == ACTION_INVALID)
			return true;
	return !flow->len;
}

enum verdict flow_verdict(const GPtrArray *flow, const struct code *code)
{
	enum verdict verdict = FLOW_UNPROVED;
	u64 covered = 0;

	if (flow_is_cut_short(flow))
		return FLOW_REFUTED;
	for (guint i = 0; i < flow->len; i++) {
		const struct flow_step *step = flow->pdata[i];
		const struct effect *effect = &step->effect;
		bool leaves =
			effect->action == ACTION_RETURN ||
			(has_target(effect) && !range_contains(&code->range, effect->displacement));

		if (effect->range.start < covered || (leaves && !frame_is_empty(&step->state)))
			return FLOW_REFUTED;
		if ((leaves && effect->action != ACTION_BRANCH) ||
		    (effect->is_tail_call && frame_is_empty(&step->state)))
			verdict = FLOW_PROVED;
		covered = effect->range.end;
	}
	return verdict;
}

static void add_rule(GArray *rules, struct address_range range, union unwind_rule rule)
{
	if (rule.kind != RULE_UNSUPPORTED)
		ruled_ranges_append(rules, (struct ruled_range){ range, rule });
}

void flow_add_rules(const GPtrArray *flow, enum frame_trust trust, GArray *rules)
{
	for (guint i = 0; i < flow->len; i++) {
		const struct flow_step *step = flow->pdata[i];
		struct address_range range = step->effect.range;
		bool is_call = step->effect.action == ACTION_CALL;

		add_rule(rules, (struct address_range){ range.start, range.end - is_call },
			 frame_rule(&step->state, trust));
		if (!is_call)
			continue;

		/* A call's last byte stands for the time in the callee, without scratch registers.
		 */
		struct frame_state during = step->state;

		frame_apply(&during, &step->effect);
		add_rule(rules, (struct address_range){ range.end - 1, range.end },
			 frame_rule(&during, trust));
	}
}
