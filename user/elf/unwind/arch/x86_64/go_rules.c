#include "elf/unwind/go_rules.h"

#include <string.h>

#include "elf/unwind/flow.h"
#include "elf/unwind/go_specials.h"
#include "go_rule.h"

enum {
	/* The runtime has about twenty, and a program's own assembly a few. */
	MAX_SPECIAL_FUNCTIONS = 256
};

struct go_runtime {
	const struct elf_file *file;
	/* What all of the file's rules share. Its kind is RULE_GO only if the layout is known. */
	union go_rule base;
	u32 special_functions;
};

/* Where the next move to SP ends, or ~0. */
static u64 after_load_of_sp(const GArray *effects, u64 from)
{
	for (guint i = 0; i < effects->len; i++) {
		const struct effect *effect = &g_array_index(effects, struct effect, i);

		if (effect->range.start >= from && effect->reg == REGISTER_SP &&
		    (effect->action == ACTION_LOAD ||
		     (effect->action == ACTION_ADDRESS && effect->base != REGISTER_SP)))
			return effect->range.end;
	}
	return G_MAXUINT64;
}

/* In a position-independent file, the instruction before the load of g gives its offset. */
static bool read_g_place(const struct elf_file *file, const struct effect *load,
			 union go_rule *rule)
{
	const struct effect *source = load->base == FIXED_ADDRESS ? load : load - 1;
	u64 place = source->displacement, offset;

	if (source != load && source->reg != load->base)
		return false;
	rule->g_in_got = source != load && source->action != ACTION_NUMBER;
	if (rule->g_in_got) {
		if (source->action != ACTION_LOAD || source->base != FIXED_ADDRESS ||
		    !segments_offset_of(elf_file_segments(file), load->range.start, &offset))
			return false;
		place -= load->range.start - offset;
	}
	rule->g_place = (s32)place;
	return rule->g_place == (s64)place;
}

/* systemstack loads g and then g.m. After its call, it loads g, g.m, m.curg and curg.sched.sp. */
static bool read_layout(const struct elf_file *file, const GArray *effects, union go_rule *rule)
{
	const struct effect *call = find_action(effects, after_load_of_sp(effects, 0), ACTION_CALL);
	const struct effect *loads[4];
	u64 from = call ? call->range.end : G_MAXUINT64;

	for (size_t count = 0; count < G_N_ELEMENTS(loads);) {
		const struct effect *load = find_action(effects, from, ACTION_LOAD);

		if (!load)
			return false;
		if (load->is_thread_local || (count && load->base == loads[count - 1]->reg))
			loads[count++] = load;
		from = load->range.end;
	}
	return read_g_place(file, loads[0], rule) && loads[1]->displacement == GO_G_M &&
	       in_words(loads[2]->displacement, &rule->curg_words) &&
	       loads[3]->displacement == GO_G_SCHED && loads[3]->reg == REGISTER_SP;
}

struct go_runtime *go_runtime_read(const struct elf_file *file, const GArray *go_functions)
{
	struct go_runtime *runtime = g_memdup2(&(struct go_runtime){ file }, sizeof(*runtime));
	const struct go_function *function = find_switch(go_functions, "runtime.systemstack");

	if (!function)
		return runtime;

	g_autofree struct code *code = code_of(file, function);
	g_autoptr(GArray) effects = effects_of(code);

	if (read_layout(file, effects, &runtime->base))
		runtime->base.kind = RULE_GO;
	return runtime;
}

/* One function, while its rules are made. */
struct subject {
	const struct special *special;
	union go_rule base;
	GArray *effects;
	/* What its instructions show, as struct ruled_range. */
	GArray *followed;
	/* Where SP is another stack's. */
	struct address_range away;
	/* Where both a new thread and its parent run. */
	struct address_range cloning;
};

static union unwind_rule go_rule(union go_rule rule, enum go_step step, s64 depth)
{
	bool needs_layout = step != GO_INJECTED && step != GO_NEXT_GOROUTINE;

	if ((needs_layout && rule.kind != RULE_GO) || !in_words(depth, &rule.depth_words))
		return (union unwind_rule){ .kind = RULE_UNSUPPORTED };
	rule.kind = RULE_GO;
	rule.step = step;
	return (union unwind_rule){ .bits = rule.bits };
}

/* Its slots are filled by the time of its call. After that, it subtracts the one with the depth. */
static union unwind_rule rule_in_call_of_c(const struct subject *subject, u64 address, s64 depth)
{
	const struct effect *call = find_action(subject->effects, subject->away.start, ACTION_CALL);
	const struct effect *use =
		call ? find_action(subject->effects, call->range.end, ACTION_SUBTRACT) : NULL;
	union go_rule rule = subject->base;

	if (!use || use->base != REGISTER_SP || !in_words(use->displacement, &rule.slot_words))
		return (union unwind_rule){ .kind = RULE_UNSUPPORTED };
	return go_rule(rule, address < call->range.start ? GO_SYSTEM_STACK : GO_CALL_OF_C, depth);
}

/* By its last jump, gogo has replaced the gobuf's address with the pc from it. */
static bool is_last_jump(const struct subject *subject, u64 address)
{
	const struct effect *effect = ranges_find(subject->effects, address);

	return effect && effect->action == ACTION_INDIRECT_JUMP && effect->reg == REGISTER_BX;
}

static union unwind_rule rule_while_away(const struct subject *subject, u64 address, s64 depth)
{
	enum go_step step = subject->special->step;

	if (subject->special->role == ROLE_CLONE)
		return (union unwind_rule){ .kind = RULE_END };
	if (step == GO_CALL_OF_C)
		return rule_in_call_of_c(subject, address, depth);

	union go_rule rule = subject->base;

	if (step == GO_RESUME && !is_last_jump(subject, address))
		rule.slot_words = GO_GOBUF_PC / 8;
	return go_rule(rule, step, depth);
}

static union unwind_rule rule_at(const struct subject *subject, u64 address, s64 depth)
{
	const struct special *special = subject->special;
	const struct ruled_range *followed = ranges_find(subject->followed, address);

	if (special->role == ROLE_ENTRY)
		return (union unwind_rule){ .kind = RULE_END };
	if (special->role == ROLE_PLAIN)
		return go_rule(subject->base, special->step, depth);
	if (range_contains(&subject->away, address))
		return rule_while_away(subject, address, depth);
	if (range_contains(&subject->cloning, address))
		return (union unwind_rule){ .kind = RULE_CLONE, .offset = (s32)depth };
	if (special->role == ROLE_SWITCH && special->step == GO_CALLBACK_ON_GOROUTINE)
		return go_rule(subject->base, GO_CALLBACK_ON_SYSTEM, depth);
	if (followed)
		return followed->rule;
	/* Back on its own stack. */
	if (address >= subject->away.end)
		return unwind_rule_for_depth(depth);
	return (union unwind_rule){ .kind = RULE_UNSUPPORTED };
}

/* Of the system call, or ~0. */
static u64 last_byte_of_clone(const struct code *code)
{
	/* mov $SYS_clone, %eax; syscall */
	static const u8 call[] = { 0xb8, 0x38, 0, 0, 0, 0x0f, 0x05 };
	const u8 *found =
		memmem(code->bytes, code->range.end - code->range.start, call, sizeof(call));

	return found ? code->range.start + (found - code->bytes) + sizeof(call) - 1 : G_MAXUINT64;
}

GArray *go_special_rules(struct go_runtime *runtime, const struct go_function *function)
{
	const struct special *special = find_special(function);

	if (!special || runtime->special_functions++ >= MAX_SPECIAL_FUNCTIONS)
		return NULL;

	struct frame_state entry = frame_at_entry();
	g_autofree struct code *code = code_of(runtime->file, function);
	g_autoptr(GPtrArray) flow = flow_follow(code, code->range.start, &entry);
	g_autoptr(GArray) effects = effects_of(code);
	g_autoptr(GArray) followed = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));
	struct subject subject = {
		special, runtime->base, effects, followed, { G_MAXUINT64, G_MAXUINT64 }
	};

	if (!flow_is_cut_short(flow))
		flow_add_rules(flow, TRUST_GO, followed);
	if (special->role == ROLE_SWITCH || special->role == ROLE_CLONE) {
		subject.away.start = after_load_of_sp(effects, 0);
		subject.away.end = after_load_of_sp(effects, subject.away.start);
	}
	if (special->role == ROLE_CLONE)
		subject.cloning =
			(struct address_range){ last_byte_of_clone(code), subject.away.start };
	return rules_of(function, code->range.end, rule_at, &subject);
}
