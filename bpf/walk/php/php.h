/* What the parts of the PHP walker share. user/runtime/php checks a layout with the same code. */
#pragma once

#include "walk/php/layout.h"
#include "walk/runtimes.h"

enum {
	/* Of a zend_function, as far as any version's fields are read. */
	PHP_FUNCTION_BYTES = 192,
	/* Of a chain of `yield from`. A power of two. */
	MAX_DELEGATIONS = 128,
	/* From a compiled pattern's stack pointer to its arguments. */
	PHP_MAX_PATTERN_BYTES = 1 << 17,
};

/* What the native walk found the innermost call of the interpreter to be running. */
enum php_running {
	PHP_NOT_SEEN,
	PHP_INTERPRETING,
	PHP_IN_JIT,
};

/* The second word that is cached for a frame. The first is its symbol. */
union php_position {
	struct {
		u32 line;
		/* One more than the index of the frameless function that its op calls, or 0. */
		u16 frameless;
		u8 is_internal;
		/* PHP made it up for its own bookkeeping. */
		u8 is_dummy;
	};
	u64 bits;
};

struct php_state {
	/* These two share the word that is cleared between walks. */
	u32 running;
	u32 fibers_passed;
	/* While interpreting, the frame and op that the loop keeps in registers. */
	u64 loop_frame;
	u64 loop_op;
	/* In the JIT's code, the function that it has called, or 0. */
	u64 jit_callee;
	/* The zend_fiber_context whose stack the native walk is on, once it has left a fiber. */
	u64 context;

	/* Opcache's shared memory, or an empty range. */
	u64 opcache_start;
	u64 opcache_bytes;
	/* Mixed into cache keys. A request's is 0 if it cannot be told from the next. */
	u64 opcache_age;
	u64 request_age;

	u64 next_frame;
	u32 end;
	u32 is_leaf;
	/* The frame being named, and the function of the one before it. */
	u32 is_entry;
	u64 function;
	u64 op;
	u64 callee;
	u64 fields[256 / 8];

	/* The generators that wait in `yield from`, by their depth, and how many are yet to push.
	 */
	u64 delegators[MAX_DELEGATIONS];
	u64 generator;
	u32 delegator_count;
	u32 delegators_left;
};

_Static_assert(sizeof(struct php_state) <= RUNTIME_STATE_BYTES, "it lives in the walk");
_Static_assert(sizeof(struct php_layout) <= LAYOUT_BYTES, "it lives in a raw_runtime");

static inline struct php_state *php_state(struct walk *w)
{
	return (struct php_state *)w->runtime.state;
}

static inline const struct php_layout *php_layout(const struct walk *w)
{
	return (const struct php_layout *)w->runtime.raw.layout;
}

static inline const struct php_offsets *php_at(const struct walk *w)
{
	return &php_layout(w)->at;
}

static ALWAYS_INLINE u64 php_global(struct walk *w, const struct global_variable *global,
				    u32 offset)
{
	return read_u64(w, global_address(w, global) + offset);
}

static inline bool php_code_holds(const struct walk *w, const struct php_code *code, u64 address)
{
	return address - w->runtime.bias - code->start < code->bytes;
}

/* ages.c */

/* Sets the state's ages. */
int php_observe_ages(struct walk *w);
/* True, with the state's range and age set, if the address is in opcache's shared memory. */
int php_find_opcache(struct walk *w, u64 address);
/* The same, and later walks of the process will know it from their start. */
int php_learn_opcache(struct walk *w, u64 address);

static ALWAYS_INLINE bool php_in_opcache(const struct php_state *state, u64 address)
{
	return address - state->opcache_start < state->opcache_bytes;
}

/* For something that lives at least as long as its request. */
static ALWAYS_INLINE u64 php_age_of(const struct php_state *state, u64 address)
{
	return php_in_opcache(state, address) ? state->opcache_age : state->request_age;
}

static ALWAYS_INLINE u64 php_position_key(const struct php_state *state)
{
	return hash_mix(hash_mix(php_age_of(state, state->function), state->function), state->op);
}

/* functions.c. Each is about the state's function. */

/* Copies it to the state's fields. False if it is no function. */
int php_load_function(struct walk *w);
/* Once it is loaded: its symbol, or 0. */
u64 php_function_symbol(struct walk *w);
/* Then leaves that symbol, and the position of the state's op, in w->cached. */
int php_find_position(struct walk *w, u64 symbol);

static ALWAYS_INLINE u64 php_field(struct walk *w, u32 offset)
{
	return php_state(w)->fields[bounded(offset / 8, sizeof(php_state(w)->fields) / 8)];
}

static ALWAYS_INLINE u32 php_field_u32(struct walk *w, u32 offset)
{
	return php_field(w, offset) >> offset % 8 * 8;
}

static ALWAYS_INLINE bool php_is_internal(struct walk *w)
{
	return (u8)php_field(w, 0) == PHP_FUNCTION_INTERNAL;
}

/* Whether PCRE's jit_arguments are at the address, in a frame not far above that stack pointer. */
static ALWAYS_INLINE bool php_are_pattern_arguments(struct walk *w, u64 address, u64 sp)
{
	struct {
		u64 stack, position, begin, end;
	} arguments;

	return address - sp <= PHP_MAX_PATTERN_BYTES &&
	       env_read(w, &arguments, sizeof(arguments), address) && arguments.begin &&
	       arguments.begin <= arguments.position && arguments.position <= arguments.end;
}

/* jit.c, in the arch folder. For the JIT's code: the stack pointer to go on with in the loop, or 0.
 */
u64 php_find_loop_frame(struct walk *w);

#include "arch_php.h"
