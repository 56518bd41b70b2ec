/*
 * A compiled function has no frame, or has its return address at the bottom of one. Assembly may
 * keep it anywhere, and is followed.
 */
#include "elf/unwind/go_rules.h"

#include "elf/unwind/flow.h"
#include "elf/unwind/go_specials.h"
#include "go_rule.h"
#include "rule_parts.h"

enum {
	/* The runtime and the standard library have about a tenth of this in assembly. */
	MAX_FOLLOWED_BYTES = 2 << 20,
	/* The runtime's own are a few hundred, and are searched for each of their rules. */
	MAX_SWITCH_BYTES = 2048,
	/* Older releases of Go take down a larger frame with two additions. */
	MAX_ADDED_BYTES = 4095,
	/* gobuf.lr lies before this. */
	GOBUF_WORDS = 6,
};

struct go_runtime {
	const struct elf_file *file;
	/* What all of the file's rules share. Its kind is RULE_GO only if the layout is known. */
	union go_rule base;
	u64 followed_bytes;
};

static const union unwind_rule unsupported = { .kind = RULE_UNSUPPORTED };
static const struct special ordinary = { .role = ROLE_FOLLOWED };

union unwind_rule unwind_rule_for_depth(s64 bytes)
{
	struct frame_recipe recipe = { REGISTER_SP, bytes };

	if (bytes < 0)
		return unsupported;
	if (bytes) {
		recipe.saved[REGISTER_LR] = -bytes;
		recipe.saved[REGISTER_FP] = SAVED_UNKNOWN;
	}
	return rule_from_recipe(RULE_REGISTER, &recipe);
}

/* The first load of that register at or after the address. NULL if there is none. */
static const struct effect *find_load(const GArray *effects, u64 from, int reg)
{
	const struct effect *load;

	while ((load = find_action(effects, from, ACTION_LOAD)) && load->reg != reg)
		from = load->range.end;
	return load;
}

/* Where the next move to SP from another register ends, or ~0. */
static u64 after_move_to_sp(const GArray *effects, u64 from)
{
	const struct effect *move;

	for (; (move = find_action(effects, from, ACTION_ADDRESS)); from = move->range.end)
		if (move->reg == REGISTER_SP && move->base != REGISTER_SP)
			return move->range.end;
	return G_MAXUINT64;
}

/* The first call through a register after the function has left its stack, or NULL. */
static const struct effect *call_while_away(const GArray *effects)
{
	const struct effect *call = find_action(effects, after_move_to_sp(effects, 0), ACTION_CALL);

	while (call && call->reg == NO_REGISTER)
		call = find_action(effects, call->range.end, ACTION_CALL);
	return call;
}

/* Empty if the runtime has no such function. */
static GArray *effects_of_switch(const struct elf_file *file, const GArray *go_functions,
				 const char *name)
{
	const struct go_function *function = find_switch(go_functions, name);
	g_autofree struct code *code = function ? code_of(file, function) : NULL;

	return code ? effects_of(code) : g_array_new(FALSE, FALSE, sizeof(struct effect));
}

/* After its call, systemstack loads g.m, m.curg and curg.sched.sp. */
static bool read_curg(const GArray *systemstack, u8 *words)
{
	const struct effect *call = call_while_away(systemstack);
	const struct effect *m =
		call ? find_action(systemstack, call->range.end, ACTION_LOAD) : NULL;
	const struct effect *curg = m ? find_load(systemstack, m->range.end, GO_G) : NULL;
	const struct effect *sp =
		curg ? find_action(systemstack, curg->range.end, ACTION_LOAD) : NULL;

	return sp && m->base == GO_G && m->displacement == GO_G_M && curg->base == m->reg &&
	       sp->base == GO_G && sp->displacement == GO_G_SCHED &&
	       in_words(curg->displacement, words);
}

struct go_runtime *go_runtime_read(const struct elf_file *file, const GArray *go_functions)
{
	struct go_runtime *runtime = g_memdup2(&(struct go_runtime){ file }, sizeof(*runtime));
	g_autoptr(GArray) systemstack =
		effects_of_switch(file, go_functions, "runtime.systemstack");
	g_autoptr(GArray) gogo = effects_of_switch(file, go_functions, "gogo");
	const struct effect *link = find_load(gogo, 0, REGISTER_LR);
	u8 curg_words, link_words;

	if (read_curg(systemstack, &curg_words) && link &&
	    in_words(link->displacement, &link_words) && link_words < GOBUF_WORDS)
		runtime->base =
			(union go_rule){ { RULE_GO, .curg_words = curg_words, link_words } };
	return runtime;
}

struct subject {
	const struct special *special;
	const struct go_function *function;
	union go_rule base;
	const GArray *effects;
	/* What its instructions show, as struct ruled_range. */
	const GArray *followed;
};

static union unwind_rule go_rule(union go_rule rule, enum go_step step, s64 depth)
{
	bool needs_layout = step != GO_INJECTED && step != GO_NEXT_GOROUTINE;

	rule.depth_words = depth / 8;
	if ((needs_layout && rule.kind != RULE_GO) || rule.depth_words * 8LL != depth)
		return unsupported;
	rule.kind = RULE_GO;
	rule.step = step;
	return (union unwind_rule){ .bits = rule.bits };
}

static union unwind_rule rule_in_registers(union go_rule rule, enum go_step step)
{
	rule.in_registers = true;
	return go_rule(rule, step, 0);
}

/* NULL unless the instructions alone lead from SP to the caller. */
static const union unwind_rule *rule_from_sp(const struct subject *subject, u64 address)
{
	const struct ruled_range *part = ranges_find(subject->followed, address);

	return part && part->rule.kind == RULE_REGISTER && part->rule.reg == REGISTER_SP
		       ? &part->rule
		       : NULL;
}

/* mcall and morestack have saved their caller by the time that they lose LR. */
static union unwind_rule rule_in_scheduler(const struct subject *subject, u64 address)
{
	const union unwind_rule *followed = rule_from_sp(subject, address);

	if (!followed)
		return go_rule(subject->base, GO_SCHEDULER, 0);
	return g_str_has_prefix(subject->function->name, "runtime.morestack")
		       ? rule_in_registers(subject->base, GO_SCHEDULER)
		       : *followed;
}

static union unwind_rule rule_in_gogo(const struct subject *subject, u64 address)
{
	const union unwind_rule *followed = rule_from_sp(subject, address);
	const struct effect *link = find_load(subject->effects, 0, REGISTER_LR);

	if (followed)
		return *followed;
	return link && address >= link->range.end ? rule_in_registers(subject->base, GO_RESUME)
						  : go_rule(subject->base, GO_RESUME, 0);
}

/* Its slots are filled by the time of its call. After that, it loads g from the first. */
static union unwind_rule rule_in_call_of_c(const struct subject *subject, const struct effect *call,
					   s64 depth)
{
	const struct effect *g = find_load(subject->effects, call->range.end, GO_G);
	union go_rule rule = subject->base;
	u8 slot_words;

	if (!g || g->base != REGISTER_SP || !in_words(g->displacement, &slot_words))
		return unsupported;
	rule.slot_words = slot_words;
	return go_rule(rule, GO_CALL_OF_C, depth);
}

/* These go to another stack for one call, and come back. */
static union unwind_rule rule_in_round_trip(const struct subject *subject, u64 address, s64 depth)
{
	const union unwind_rule *followed = rule_from_sp(subject, address);
	const struct effect *call = call_while_away(subject->effects);
	enum go_step step = subject->special->step;

	if (!call)
		return unsupported;

	bool is_away = !followed && address < after_move_to_sp(subject->effects, call->range.end);

	if (!is_away && step == GO_CALLBACK_ON_GOROUTINE && depth)
		return go_rule(subject->base, GO_CALLBACK_ON_SYSTEM, depth);
	if (!is_away)
		return followed ? *followed : unwind_rule_for_depth(depth);
	if (step != GO_CALL_OF_C)
		return go_rule(subject->base, step, depth);
	return address < call->range.start ? go_rule(subject->base, GO_SYSTEM_STACK, depth)
					   : rule_in_call_of_c(subject, call, depth);
}

/* The parent's way out comes first, and all that follows it is the new thread's. */
static union unwind_rule rule_in_clone(const struct subject *subject, u64 address, s64 depth)
{
	const struct effect *call = find_action(subject->effects, 0, ACTION_SYSTEM_CALL);
	const struct effect *way_out = find_action(subject->effects, 0, ACTION_RETURN);

	if (!call || !way_out || depth)
		return unsupported;
	/* A thread that is in a system call is looked up by the instruction's last byte. */
	if (address < call->range.end - 1)
		return unwind_rule_for_depth(0);
	return (union unwind_rule){ .kind = address < way_out->range.end ? RULE_CLONE : RULE_END };
}

static bool raises_sp(const struct effect *effect)
{
	return effect && effect->action == ACTION_ADDRESS && effect->reg == REGISTER_SP &&
	       effect->base == REGISTER_SP && effect->displacement > 0;
}

static union unwind_rule ordinary_rule(const struct subject *subject, u64 address, s64 depth)
{
	const struct ruled_range *followed = ranges_find(subject->followed, address);

	if (followed && followed->rule.reg == REGISTER_FP &&
	    followed->rule.offset * 8LL == depth + 8)
		return go_rule(subject->base, (enum go_step)GO_BY_FRAME_POINTER, depth);
	if (followed)
		return followed->rule;
	if (subject->function->switches_stacks)
		return unsupported;

	const struct effect *effect = ranges_find(subject->effects, address);

	/* Go's table has the whole frame until both are done. LR is restored before them. */
	if (depth > MAX_ADDED_BYTES && raises_sp(effect) &&
	    raises_sp(ranges_find(subject->effects, effect->range.start - 1)))
		return rule_from_recipe(
			RULE_REGISTER, &(struct frame_recipe){ REGISTER_SP, effect->displacement });
	return unwind_rule_for_depth(depth);
}

static union unwind_rule rule_at(const struct subject *subject, u64 address, s64 depth)
{
	enum go_step step = subject->special->step;

	switch (subject->special->role) {
	case ROLE_ENTRY:
		return (union unwind_rule){ .kind = RULE_END };
	case ROLE_PLAIN:
		return step == GO_INJECTED && depth == -GO_INJECTED_BYTES
			       ? rule_in_registers(subject->base, step)
			       : go_rule(subject->base, step, depth);
	case ROLE_CLONE:
		return rule_in_clone(subject, address, depth);
	case ROLE_SWITCH:
		if (step == GO_SCHEDULER)
			return rule_in_scheduler(subject, address);
		return step == GO_RESUME ? rule_in_gogo(subject, address)
					 : rule_in_round_trip(subject, address, depth);
	default:
		return ordinary_rule(subject, address, depth);
	}
}

/* NULL if its depths say all that there is, or if it has none. */
static const struct special *special_of(const struct go_function *function)
{
	/* It jumps to morestack, and is called as that is. */
	static const struct special no_context = { .role = ROLE_SWITCH, GO_SCHEDULER };
	const struct special *special = find_special(function);

	if (g_str_equal(function->name, "runtime.morestack_noctxt"))
		return &no_context;
	if (special || function->is_outermost)
		return special;
	for (struct go_depth depth = { 0 }; go_next_depth(function, &depth);)
		if (function->is_assembly || depth.bytes > MAX_ADDED_BYTES)
			return &ordinary;
	return NULL;
}

GArray *go_special_rules(struct go_runtime *runtime, const struct go_function *function)
{
	const struct special *special = special_of(function);

	if (!special || runtime->followed_bytes > MAX_FOLLOWED_BYTES)
		return NULL;

	struct frame_state entry = frame_at_entry();
	g_autofree struct code *code = code_of(runtime->file, function);
	g_autoptr(GArray) effects = effects_of(code);
	g_autoptr(GArray) followed = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));

	runtime->followed_bytes += code->range.end - code->range.start;
	/* It is too long to have been read whole. */
	if (special == &ordinary && code->range.end != function->range.end)
		return NULL;
	if ((special->role == ROLE_SWITCH || special->role == ROLE_CLONE) &&
	    code->range.end - code->range.start > MAX_SWITCH_BYTES)
		return NULL;
	if (special != &ordinary || function->is_assembly) {
		g_autoptr(GPtrArray) flow = flow_follow(code, code->range.start, &entry);

		if (!flow_is_cut_short(flow))
			flow_add_rules(flow, TRUST_GO, followed);
	}
	return rules_of(function, code->range.end, rule_at,
			&(struct subject){ special, function, runtime->base, effects, followed });
}
