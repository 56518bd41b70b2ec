/* The symbol of a Perl frame: its package and name as caller spells them, and its file. */
#include "walk/perl/perl.h"

enum {
	MAX_OPENING_OPS = 32
};

WALKER u64 perl_stash_name(struct walk *w, u64 stash)
{
	u64 body = w ? perl_body(w, stash, VALUE_HASH) : 0;

	if (!body || !(fetched_u32(w, VALUE_FLAGS) & HASH_HAS_EXTRA))
		return 0;

	const struct perl_offsets *at = perl_at(w);
	u64 extra = at->hash_extra ? body + at->hash_extra
				   : fetched_u64(w, VALUE_CONTENT) +
					     (read_u64(w, body + at->hash_last_bucket) + 1) * 8;

	if (!perl_fetch(w, extra, at->extra_name_count + sizeof(u32))) {
		w->fault = true;
		return 0;
	}

	u64 name = fetched_u64(w, at->extra_name);

	/* A stash that has had several names holds an array of them. */
	return name && fetched_u32(w, at->extra_name_count) ? read_u64(w, name) : name;
}

/* Sets the state's names. A glob that another was assigned to goes by that one's, as GvEGV. */
WALKER int perl_find_names(struct walk *w)
{
	if (!w)
		return false;

	struct perl_state *state = perl_state(w);
	const struct perl_offsets *at = perl_at(w);
	u64 name = state->sub.name, stash = state->sub.stash;

	if (!(state->sub.flags & SUB_HAS_NO_GLOB)) {
		u64 body = perl_body(w, name, VALUE_GLOB);
		u64 held = body ? fetched_u64(w, VALUE_CONTENT) : 0;
		u64 original = held ? read_u64(w, held + at->slots_original) : 0;

		if (original && original != name)
			body = perl_body(w, original, VALUE_GLOB);
		if (!perl_fetch(w, body, at->glob_stash + sizeof(u64)))
			return false;
		name = fetched_u64(w, at->glob_name);
		stash = fetched_u64(w, at->glob_stash);
	}
	state->names[PERL_NAME] = name;
	state->names[PERL_PACKAGE] = perl_stash_name(w, stash);
	return name && !w->fault;
}

/* A HEK begins with the hash and the length of its text, and has its flags after that text. */
static ALWAYS_INLINE u64 perl_key_identity(struct walk *w, u64 key)
{
	return key ? hash_mix(key, read_u64(w, key + KEY_HASH)) : 0;
}

static ALWAYS_INLINE int perl_add_key(struct walk *w, u32 part, u64 key, u32 skipped)
{
	u64 length = read_u32(w, key + KEY_LENGTH);

	if (length < skipped || !symbol_add(w, part, key + KEY_TEXT + skipped, length - skipped))
		return false;

	u32 ending = read_unsigned(w, key + KEY_TEXT + length, 2);

	if (part != PERL_FILE && ending >> 8 & KEY_IS_UTF8)
		w->symbol.flags |= 1 << part;
	return !(ending & 0xff);
}

/* Moves scratch[0] on to the string's end, by aligned words, which never cross into another page.
 */
static ALWAYS_INLINE int pass_word(struct walk *w)
{
	const u64 ones = 0x0101010101010101;
	u64 before = w->scratch[0] % 8;
	u64 word = read_u64(w, w->scratch[0] - before) | ((1ULL << 8 * before) - 1);
	u64 zeros = (word - ones) & ~word & ones << 7;

	/* The lowest bit is the first zero byte's. The product counts the bytes up to that one. */
	w->scratch[0] += (zeros ? (((zeros & -zeros) - 1) & ones) * ones >> 56 : 9) - 1 - before;
	return zeros ? STEP_DONE : STEP_ON;
}

DEFINE_LOOP(pass_words, pass_word)

/* With threads a statement has its file as a C string; without, as a glob called _<FILE. */
static ALWAYS_INLINE int add_file(struct walk *w, u64 file)
{
	if (!perl_layout(w)->has_threads) {
		u64 body = perl_body(w, file, VALUE_GLOB);

		return body && perl_add_key(w, PERL_FILE, read_u64(w, body + perl_at(w)->glob_name),
					    sizeof("_<") - 1);
	}
	w->scratch[0] = file;
	pass_words(w, SYMBOL_PART_BYTES / 8 + 1);
	return symbol_add(w, PERL_FILE, file, w->scratch[0] - file);
}

/* The line of the state's sub's first statement, or 0. Ops that make lexical subs come before. */
WALKER u32 perl_first_line(struct walk *w)
{
	if (!w)
		return 0;

	const struct perl_offsets *at = perl_at(w);
	u64 op = perl_state(w)->sub.start;

	for (u32 i = 0; i < MAX_OPENING_OPS && perl_fetch(w, op, CODE_FIRST_CHILD); i++) {
		u32 type = fetched_u32(w, CODE_BITS) & CODE_TYPE_MASK;

		if (type == at->op_nextstate || type == at->op_dbstate)
			return read_u32(w, op + at->statement_line);
		op = fetched_u64(w, CODE_NEXT);
	}
	return 0;
}

static ALWAYS_INLINE int add_sub(struct walk *w)
{
	if (!perl_find_names(w))
		return false;

	const struct perl_state *state = perl_state(w);

	if (state->sub.flags & SUB_IS_LEXICAL)
		w->symbol.flags |= PERL_IS_LEXICAL;
	if (state->sub.flags & SUB_IS_XS)
		w->symbol.flags |= PERL_IS_XS;
	else
		w->symbol.first_line = perl_first_line(w);
	return perl_add_key(w, PERL_NAME, state->names[PERL_NAME], 0) &&
	       (!state->names[PERL_PACKAGE] ||
		perl_add_key(w, PERL_PACKAGE, state->names[PERL_PACKAGE], 0));
}

/*
 * A statement tells which code this is, and that is enough
 * for a sub that lives in its own glob. Closures share their code and each can be given any name,
 * and an XS sub has no statement: for those the names themselves go in.
 */
WALKER u64 perl_symbol_key(struct walk *w, u32 flags)
{
	if (!w)
		return 0;

	const struct perl_state *state = perl_state(w);
	u64 key = hash_mix(state->statement.identity ?: w->epoch, flags);

	if (state->statement.address && !state->statement.identity)
		return 0;
	if (flags)
		return key;
	key = hash_mix(hash_mix(key, state->sub.address), state->sub.name);
	key = hash_mix(key, state->sub.flags);
	if (state->statement.identity && !(state->sub.flags & (SUB_OWNS_GLOB | SUB_IS_XS)))
		return key;
	w->fault = false;
	if (!perl_find_names(w))
		return 0;
	key = hash_mix(key, perl_key_identity(w, state->names[PERL_NAME]));
	return hash_mix(key, perl_key_identity(w, state->names[PERL_PACKAGE]));
}

WALKER u64 perl_frame_symbol(struct walk *w, u32 flags, u64 key)
{
	if (!w)
		return 0;

	const struct perl_state *state = perl_state(w);

	w->fault = false;
	if (!flags && !state->sub.name)
		flags = PERL_IS_UNKNOWN;
	if (key && cache_find(w, key))
		return w->cached[0];
	symbol_begin(w);
	w->symbol.flags = flags;
	if ((!flags && !add_sub(w)) ||
	    (state->statement.file && !add_file(w, state->statement.file)) || w->fault)
		return 0;
	w->cached[0] = symbol_finish(w);
	w->cached[1] = 0;
	if (key && w->cached[0])
		cache_store(w, key);
	return w->cached[0];
}
