/* Reading Perl's structures: each in one go, and only if it is what it should be. */
#include "walk/perl/perl.h"

static ALWAYS_INLINE bool fetch(struct walk *w, u64 address, u32 bytes)
{
	/* A null pointer is common, and a read that faults is slow. */
	return address >= PAGE_BYTES &&
	       env_read(w, perl_state(w)->fetched, bounded(bytes - 1, FETCH_BYTES) + 1, address);
}

WALKER int perl_fetch(struct walk *w, u64 address, u32 bytes)
{
	return w && fetch(w, address, bytes);
}

WALKER u64 perl_body(struct walk *w, u64 value, u32 type)
{
	if (!w || !fetch(w, value, VALUE_BYTES))
		return 0;

	/* The upper half of a pointer may end in a type's number, but it has one of these bits too.
	 */
	u32 found = fetched_u32(w, VALUE_FLAGS) & (VALUE_TYPE_MASK | VALUE_IS_NUMBER);

	return (found == VALUE_FORMAT ? VALUE_SUB : found) == type ? fetched_u64(w, VALUE_BODY) : 0;
}

WALKER int perl_load_sub(struct walk *w, u64 address)
{
	if (!w)
		return false;

	const struct perl_offsets *at = perl_at(w);

	if (!perl_fetch(w, perl_body(w, address, VALUE_SUB), at->sub_flags + sizeof(u32)))
		return false;
	perl_state(w)->sub = (struct perl_sub){
		.address = address,
		.start = fetched_u64(w, at->sub_start),
		.function = fetched_u64(w, at->sub_function),
		.stash = fetched_u64(w, at->sub_stash),
		.name = fetched_u64(w, at->sub_name),
		.flags = fetched_u32(w, at->sub_flags),
	};
	return true;
}

WALKER int perl_load_statement(struct walk *w, u64 address)
{
	if (!w)
		return false;

	const struct perl_offsets *at = perl_at(w);
	struct perl_statement *statement = &perl_state(w)->statement;

	*statement = (struct perl_statement){ 0 };
	if (!perl_fetch(w, address, at->statement_serial + sizeof(u32)))
		return false;

	u32 bits = fetched_u32(w, CODE_BITS), type = bits & CODE_TYPE_MASK;
	bool compiled = type == at->op_nextstate || type == at->op_dbstate;

	if (!compiled && type != CODE_REMOVED)
		return false;
	statement->address = address;
	statement->file = fetched_u64(w, at->statement_file);
	statement->line = fetched_u32(w, at->statement_line);
	if (!compiled)
		return true;
	statement->code = bits & CODE_HAS_SIBLING ? fetched_u64(w, CODE_SIBLING) : 0;
	/*
	 * cop_seq grows with every block that an interpreter compiles. Each thread counts on from
	 * where it was cloned, and may be given the addresses of one that has ended.
	 */
	statement->identity =
		hash_mix(hash_mix(w->epoch, w->stack.thread.tid), perl_state(w)->interpreter);
	statement->identity = hash_mix(hash_mix(statement->identity, address), statement->file);
	statement->identity =
		hash_mix(statement->identity,
			 (u64)fetched_u32(w, at->statement_serial) << 32 | statement->line);
	return true;
}
