/* What each processor's go_rules.c knows of Go's runtime, and reads its functions with. */
#pragma once

#include "elf/go_functions.h"
#include "elf/unwind/effect.h"
#include "elf/unwind_rule.h"
#include "go_runtime.h"

enum role {
	/* Its instructions alone show its frames. */
	ROLE_FOLLOWED,
	/* The step holds throughout. */
	ROLE_PLAIN,
	/* The step holds while it is away from the stack that it was called on. */
	ROLE_SWITCH,
	/* A new thread begins at its first system call, and soon goes its own way. */
	ROLE_CLONE,
	/* The process begins in it. */
	ROLE_ENTRY,
};

struct special {
	const char *name;
	enum role role;
	enum go_step step;
};

/* NULL if it is neither known by its name nor switches stacks. */
const struct special *find_special(const struct go_function *function);
/* One of the runtime's that switches stacks, or NULL. */
const struct go_function *find_switch(const GArray *go_functions, const char *name);

/* The caller frees it with g_free. */
struct code *code_of(const struct elf_file *file, const struct go_function *function);
/* Each struct effect of the function, in order. */
GArray *effects_of(const struct code *code);
/* The first effect of this kind that starts at or after the address. NULL if there is none. */
const struct effect *find_action(const GArray *effects, u64 from, enum action action);

/* The processor's own: one function, while its rules are made. */
struct subject;
typedef union unwind_rule rule_maker(const struct subject *subject, u64 address, s64 depth);

/* Sorted struct ruled_range, from the rule of each byte before the end. */
GArray *rules_of(const struct go_function *function, u64 end, rule_maker *rule_at,
		 const struct subject *subject);

static inline bool in_words(s64 bytes, u8 *words)
{
	*words = (u8)(bytes / 8);
	return *words * 8LL == bytes;
}
