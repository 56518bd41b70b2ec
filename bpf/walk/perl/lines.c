/*
 * The line of a frame. Perl removes the statement marker from a block of one statement, so the
 * current one may be the enclosing if. Like caller and die, this searches the statement's tree for
 * the current op, and takes the line of the last removed marker on the way.
 */
#include "walk/perl/perl.h"

/* Past these, a frame keeps its statement's own line. */
enum {
	MAX_SEARCH_STEPS = 4096,
	MAX_STEPS_IN_WALK = 4096,
};

static ALWAYS_INLINE u64 code_word(struct walk *w, u64 address)
{
	return window_u64(w, CODE_WINDOW, address);
}

static ALWAYS_INLINE void forget_this_level(struct perl_search *search)
{
	u64 last = bounded(search->removed_count - 1, MAX_REMOVED_STATEMENTS);

	if (search->removed_count && search->removed[last].depth == search->depth)
		search->removed_count--;
}

static ALWAYS_INLINE void note_removed_statement(struct walk *w, struct perl_search *search)
{
	u64 line = search->op + perl_at(w)->statement_line;

	forget_this_level(search);

	u64 next = bounded(search->removed_count++, MAX_REMOVED_STATEMENTS);

	search->removed[next].depth = search->depth;
	search->removed[next].line = code_word(w, line & ~7ULL) >> line % 8 * 8;
}

static ALWAYS_INLINE bool is_current(struct walk *w, u64 op, u32 type)
{
	const struct perl_state *state = perl_state(w);

	if (!state->after_call)
		return op == state->op;
	return code_word(w, op + CODE_NEXT) == state->op && type != perl_at(w)->op_scope;
}

/* Visits one op, parents before their children. The last child's sibling is its parent. */
static ALWAYS_INLINE int search_step(struct walk *w)
{
	struct perl_search *search = &perl_state(w)->search;
	u64 op = search->op;
	u32 bits = code_word(w, op + CODE_BITS), type = bits & CODE_TYPE_MASK;

	search->steps++;
	if (w->fault || op % 8 || search->removed_count >= MAX_REMOVED_STATEMENTS)
		return STEP_DONE;
	if (!search->climbing) {
		if (search->depth && type == CODE_REMOVED &&
		    code_word(w, op + CODE_FORMER_TYPE) == perl_at(w)->op_nextstate)
			note_removed_statement(w, search);
		search->found = is_current(w, op, type);
		if (search->found)
			return STEP_DONE;

		u64 child = bits & CODE_HAS_CHILDREN ? code_word(w, op + CODE_FIRST_CHILD) : 0;

		if (child) {
			search->op = child;
			search->depth++;
			return STEP_ON;
		}
	}
	if (!search->depth)
		return STEP_DONE;
	search->op = code_word(w, op + CODE_SIBLING);
	search->climbing = !(bits & CODE_HAS_SIBLING);
	if (search->climbing) {
		forget_this_level(search);
		search->depth--;
	}
	return STEP_ON;
}

DEFINE_LOOP(search_code, search_step)

WALKER u32 perl_frame_line(struct walk *w)
{
	if (!w)
		return 0;

	struct perl_state *state = perl_state(w);
	struct perl_search *search = &state->search;

	w->fault = search->steps >= MAX_STEPS_IN_WALK;
	if (!state->statement.code || !state->op || w->fault)
		return state->statement.line;
	search->op = state->statement.code;
	search->depth = search->climbing = search->found = search->removed_count = 0;
	search_code(w, MAX_SEARCH_STEPS);

	u64 last = bounded(search->removed_count - 1, MAX_REMOVED_STATEMENTS);

	return search->found && search->removed_count && !w->fault ? search->removed[last].line
								   : state->statement.line;
}
