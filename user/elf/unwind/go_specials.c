#include "elf/unwind/go_specials.h"

#include <string.h>

enum {
	MAX_FUNCTION_BYTES = 1 << 16
};

static const struct special specials[] = {
	{ "runtime.systemstack", ROLE_SWITCH, GO_SYSTEM_STACK },
	{ "runtime.mcall", ROLE_SWITCH, GO_SCHEDULER },
	{ "runtime.morestack", ROLE_SWITCH, GO_SCHEDULER },
	{ "gogo", ROLE_SWITCH, GO_RESUME },
	{ "runtime.asmcgocall", ROLE_SWITCH, GO_CALL_OF_C },
	{ "runtime.cgocallback", ROLE_SWITCH, GO_CALLBACK_ON_GOROUTINE },
	{ "runtime.execute", ROLE_PLAIN, GO_NEXT_GOROUTINE },
	{ "runtime.coroswitch_m", ROLE_PLAIN, GO_NEXT_GOROUTINE },
	{ "runtime.recovery", ROLE_PLAIN, GO_NEXT_GOROUTINE },
	{ "runtime.asyncPreempt", ROLE_PLAIN, GO_INJECTED },
	{ "runtime.sigpanic", ROLE_PLAIN, GO_INJECTED },
	{ "runtime.sigpanic0", ROLE_PLAIN, GO_INJECTED },
	{ "runtime.clone", ROLE_CLONE },
	/* Go's table has it as outermost, but the interrupted code is its caller. */
	{ "runtime.sigtramp", ROLE_FOLLOWED },
	/* It saves the registers of its caller in C. */
	{ "crosscall2", ROLE_FOLLOWED },
	/* It may take its return address off the stack. */
	{ "syscall.rawVforkSyscall", ROLE_FOLLOWED },
};

static const struct special unnamed = { .role = ROLE_FOLLOWED }, entry = { .role = ROLE_ENTRY };

/* A wrapper between Go's two calling conventions has the name of the function that it calls. */
const struct special *find_special(const struct go_function *function)
{
	for (size_t i = 0; i < G_N_ELEMENTS(specials); i++)
		if (g_str_equal(function->name, specials[i].name) &&
		    (specials[i].role != ROLE_SWITCH || function->switches_stacks))
			return &specials[i];
	/* Those of a library are called by its loader. */
	if (g_str_has_prefix(function->name, "_rt0_") && !strstr(function->name, "_lib"))
		return &entry;
	return function->switches_stacks && !function->is_outermost ? &unnamed : NULL;
}

const struct go_function *find_switch(const GArray *go_functions, const char *name)
{
	for (guint i = 0; i < go_functions->len; i++) {
		const struct go_function *function =
			&g_array_index(go_functions, struct go_function, i);

		if (function->switches_stacks && g_str_equal(function->name, name))
			return function;
	}
	return NULL;
}

GArray *effects_of(const struct code *code)
{
	GArray *effects = g_array_new(FALSE, FALSE, sizeof(struct effect));

	for (u64 at = code->range.start; at < code->range.end;) {
		struct effect effect = effect_at(code, at);

		g_array_append_val(effects, effect);
		at = effect.range.end;
	}
	return effects;
}

struct code *code_of(const struct elf_file *file, const struct go_function *function)
{
	struct address_range range = function->range;

	range.end = range.start + MIN(range.end - range.start, MAX_FUNCTION_BYTES);
	return code_read(file, range);
}

const struct effect *find_action(const GArray *effects, u64 from, enum action action)
{
	for (guint i = 0; i < effects->len; i++) {
		const struct effect *effect = &g_array_index(effects, struct effect, i);

		if (effect->range.start >= from && effect->action == action)
			return effect;
	}
	return NULL;
}

GArray *rules_of(const struct go_function *function, u64 end, rule_maker *rule_at,
		 const struct subject *subject)
{
	GArray *rules = g_array_new(FALSE, FALSE, sizeof(struct ruled_range));

	for (struct go_depth depth = { 0 };
	     go_next_depth(function, &depth) && depth.range.start < end;) {
		for (u64 at = depth.range.start; at < MIN(depth.range.end, end); at++) {
			struct ruled_range byte = { { at, at + 1 },
						    rule_at(subject, at, depth.bytes) };

			ruled_ranges_append(rules, byte);
		}
	}
	return rules;
}
