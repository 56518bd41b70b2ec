/* What the parts of the Perl walker share. user/runtime/perl checks a layout with the same code. */
#pragma once

#include "walk/perl/layout.h"
#include "walk/walk.h"

enum {
	CODE_WINDOW = 0,
	CONTEXT_WINDOW = 1,
	FETCH_BYTES = 128,
	MAX_REMOVED_STATEMENTS = 64,
};

/* A COP. */
struct perl_statement {
	u64 address;
	/* The tree of ops that it runs, or 0. */
	u64 code;
	u64 file;
	u32 line;
	/* Tells it from all that were at its address before. 0 for PL_compiling, which changes. */
	u64 identity;
};

/* A CV. */
struct perl_sub {
	u64 address;
	u64 start;
	u64 function;
	u64 stash;
	/* Its glob or, under SUB_HAS_NO_GLOB, the HEK of its name. */
	u64 name;
	u32 flags;
};

/* Where the search for the current op has got to, in the tree of a statement. */
struct perl_search {
	u64 op;
	u32 depth;
	u32 climbing;
	u32 found;
	/* Of the whole walk. */
	u32 steps;
	/* The last statement that the optimiser removed, on each level above that has one. */
	u32 removed_count;
	struct {
		u32 depth;
		u32 line;
	} removed[MAX_REMOVED_STATEMENTS];
};

struct perl_state {
	/* First, so that each walk starts without one. */
	u64 interpreter;

	/* Of the PERL_SI being walked. */
	u64 previous_stack;
	u64 contexts;
	u32 contexts_left;
	u32 stack_type;
	u32 stacks_passed;
	u32 end;
	/* The last sub was called from C, by way of the eval that is the next context. */
	u32 eval_is_entry;
	/* A require or string eval further in has taken over PL_compiling. */
	u32 compiling_is_stale;

	/* The frame being named. op is the one that runs or, after a call, the one that is next. */
	struct perl_sub sub;
	struct perl_statement statement;
	u64 op;
	u32 after_call;
	/* HEKs, by enum perl_part. */
	u64 names[PERL_FILE];

	struct perl_search search;
	/* The result of perl_fetch. The slack is for the verifier. */
	u8 fetched[FETCH_BYTES + 8];
};

_Static_assert(sizeof(struct perl_state) <= RUNTIME_STATE_BYTES, "it lives in the walk");
_Static_assert(sizeof(struct perl_layout) <= LAYOUT_BYTES, "it lives in a raw_runtime");

static ALWAYS_INLINE struct perl_state *perl_state(struct walk *w)
{
	return (struct perl_state *)w->runtime.state;
}

static ALWAYS_INLINE const struct perl_layout *perl_layout(const struct walk *w)
{
	return (const struct perl_layout *)w->runtime.raw.layout;
}

static ALWAYS_INLINE const struct perl_offsets *perl_at(const struct walk *w)
{
	return &perl_layout(w)->at;
}

/* values.c */

/* Reads the start of a structure in one go, for fetched_u64 and fetched_u32. */
int perl_fetch(struct walk *w, u64 address, u32 bytes);
/* The body of an SV of this type, or 0. Its head is left fetched. */
u64 perl_body(struct walk *w, u64 value, u32 type);
/* Each fills in its part of the state, and is false for anything but what it expects. */
int perl_load_sub(struct walk *w, u64 address);
int perl_load_statement(struct walk *w, u64 address);

/* interpreter.c */

/* Makes the thread's interpreter the state's. False if it has none. */
int perl_find_interpreter(struct walk *w);
/* An enum perl_variable of the state's interpreter. */
u64 perl_variable(struct walk *w, u32 which);

/* names.c */

/* The HEK of a stash's name, or 0. */
u64 perl_stash_name(struct walk *w, u64 stash);
/* Of the state's sub: sets the state's names, and gives the line of its first statement or 0. */
int perl_find_names(struct walk *w);
u32 perl_first_line(struct walk *w);
/*
 * The symbol of the state's sub and statement, and what it can be remembered by. Either may be 0.
 * flags are of enum perl_symbol_flag, for a frame that is no sub.
 */
u64 perl_symbol_key(struct walk *w, u32 flags);
u64 perl_frame_symbol(struct walk *w, u32 flags, u64 key);

/* lines.c: the line of the state's statement and op. It sets fault if that is only a near one. */
u32 perl_frame_line(struct walk *w);

static ALWAYS_INLINE u64 fetched_u64(struct walk *w, u32 offset)
{
	return *(const u64 *)(perl_state(w)->fetched + bounded(offset, FETCH_BYTES));
}

static ALWAYS_INLINE u32 fetched_u32(struct walk *w, u32 offset)
{
	return *(const u32 *)(perl_state(w)->fetched + bounded(offset, FETCH_BYTES));
}
