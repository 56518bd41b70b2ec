/*
 * LLVM before 15 gives a function two rows: no frame until the end of the prologue, and the whole
 * frame from there on. That is wrong in the prologue, in each epilogue, and on any path that needs
 * no frame. None of those has a call, so they are followed up to one, and the rest is left alone.
 */
#include "arch_instructions.h"
#include "code_word.h"
#include "elf/unwind/flow.h"
#include "elf/unwind/inference.h"

enum {
	MAX_FUNCTION_BYTES = 1 << 20,
	/* Real code takes about one for each instruction, or far fewer. */
	MAX_STEPS_PER_INSTRUCTION = 4,
};

struct amendment {
	struct code *code;
	/* The second row, and the frame at its start. */
	struct ruled_range body;
	struct frame_state whole_frame;
	/* For each instruction. RULE_NONE where the stated one stands. */
	union unwind_rule *rules;
	/* It jumps through a register while it has no frame. */
	bool has_table;
	u64 steps;
};

static u64 index_of(const struct code *code, u64 address)
{
	return (address - code->range.start) / INSTRUCTION_BYTES;
}

static void amend(struct amendment *amendment, const struct flow_step *step)
{
	union unwind_rule *rule =
		&amendment->rules[index_of(amendment->code, step->effect.range.start)];

	if (rule->kind == RULE_NONE)
		*rule = frame_rule(&step->state, TRUST_NOTHING);
}

/* The path is one that the function could take before it has a frame. */
static bool needs_no_frame(const GPtrArray *flow, u64 body)
{
	for (guint i = 0; i < flow->len; i++) {
		const struct flow_step *step = flow->pdata[i];

		if (step->effect.range.start == body
			    ? frame_is_empty(&step->state)
			    : step->effect.action == ACTION_CALL ||
				      frame_rule(&step->state, TRUST_NOTHING).kind != RULE_CHECKED)
			return false;
	}
	return !flow_is_cut_short(flow);
}

static void follow_without_frame(struct amendment *amendment, u64 start)
{
	struct frame_state entry = frame_at_entry();
	g_autoptr(GPtrArray) flow = flow_follow(amendment->code, start, &entry);

	amendment->steps += flow->len ?: MAX_FLOW_STEPS;
	if (!needs_no_frame(flow, amendment->body.range.start))
		return;
	for (guint i = 0; i < flow->len; i++) {
		const struct flow_step *step = flow->pdata[i];

		amendment->has_table |= step->effect.action == ACTION_INDIRECT_JUMP;
		if (step->effect.range.start == amendment->body.range.start)
			amendment->whole_frame = step->state;
		else
			amend(amendment, step);
	}
}

static bool is_to_be_tried(const struct amendment *amendment, u64 address)
{
	const struct code *code = amendment->code;

	return amendment->rules[index_of(code, address)].kind == RULE_NONE &&
	       amendment->steps <= MAX_STEPS_PER_INSTRUCTION * index_of(code, code->range.end);
}

/* A jump through a table may lead to any instruction that does not follow from the one before. */
static void follow_prologue(struct amendment *amendment)
{
	struct code *code = amendment->code;
	u8 *marks = &code->marks[amendment->body.range.start - code->range.start], before = *marks;

	*marks |= BYTE_ENDS_PATH;
	follow_without_frame(amendment, code->range.start);
	for (u64 at = code->range.start; amendment->has_table && at < code->range.end;
	     at += INSTRUCTION_BYTES) {
		struct effect effect = effect_at(code, at);

		if (!goes_on(&effect) && effect.range.end < code->range.end &&
		    is_to_be_tried(amendment, effect.range.end))
			follow_without_frame(amendment, effect.range.end);
	}
	*marks = before;
}

static bool has_call(const GPtrArray *flow)
{
	for (guint i = 0; i < flow->len; i++)
		if (((const struct flow_step *)flow->pdata[i])->effect.action == ACTION_CALL)
			return true;
	return false;
}

/* A frame that is found through FP may grow, and its stated rule holds for as long as FP does. */
static void follow_epilogue(struct amendment *amendment, u64 start)
{
	g_autoptr(GPtrArray) flow = flow_follow(amendment->code, start, &amendment->whole_frame);
	bool is_by_fp = amendment->body.rule.reg == REGISTER_FP;

	amendment->steps += flow->len ?: MAX_FLOW_STEPS;
	if (flow_is_cut_short(flow) || has_call(flow))
		return;
	for (guint i = 0; i < flow->len; i++) {
		const struct flow_step *step = flow->pdata[i];

		if (step->effect.range.start != start &&
		    !(is_by_fp && step->state.registers[REGISTER_FP].base == BASE_CFA))
			amend(amendment, step);
	}
}

/* Each begins where the code first changes SP, or the register that the frame is found through. */
static void follow_epilogues(struct amendment *amendment)
{
	const struct code *code = amendment->code;
	u32 telling = 1U << REGISTER_SP | 1U << amendment->body.rule.reg;

	for (u64 at = code->range.start; at < code->range.end; at += INSTRUCTION_BYTES)
		if (registers_changed(word_at(code, at)) & telling && is_to_be_tried(amendment, at))
			follow_epilogue(amendment, at);
}

static GArray *collect(const struct amendment *amendment, union unwind_rule first_row)
{
	const struct code *code = amendment->code;
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));

	for (u64 at = code->range.start; at < code->range.end; at += INSTRUCTION_BYTES) {
		union unwind_rule rule = amendment->rules[index_of(code, at)];

		if (rule.kind == RULE_NONE)
			rule = at < amendment->body.range.start ? first_row : amendment->body.rule;

		struct ruled_range part = { { at, at + INSTRUCTION_BYTES }, rule };

		ruled_ranges_append(rules, part);
	}
	return rules;
}

static bool is_one_frame(const GArray *stated)
{
	const struct ruled_range *rows = (const struct ruled_range *)stated->data;

	return stated->len == 2 && rows[0].rule.bits == unwind_rule_for_depth(0).bits &&
	       rows[1].rule.kind == RULE_REGISTER &&
	       (rows[0].range.start | rows[1].range.start | rows[1].range.end) %
			       INSTRUCTION_BYTES ==
		       0 &&
	       rows[1].range.end - rows[0].range.start <= MAX_FUNCTION_BYTES;
}

GArray *amended_rules(const struct elf_file *file, const GArray *stated)
{
	if (!is_one_frame(stated))
		return NULL;

	const struct ruled_range *rows = (const struct ruled_range *)stated->data;
	struct address_range function = { rows[0].range.start, rows[1].range.end };
	g_autofree struct code *code = code_read(file, function);
	g_autofree union unwind_rule *rules =
		g_new0(union unwind_rule, index_of(code, function.end));
	struct amendment amendment = { code, rows[1], .rules = rules };

	if (code->range.end != function.end)
		return NULL;
	for (u64 at = function.start; at < function.end; at += INSTRUCTION_BYTES)
		if (is_call(word_at(code, at)))
			code_mark(code, at, BYTE_ENDS_PATH);
	follow_prologue(&amendment);
	if (!amendment.whole_frame.registers[REGISTER_SP].base)
		return NULL;
	follow_epilogues(&amendment);
	return collect(&amendment, rows[0].rule);
}
