/* Tries a layout on things that are the same in every Perl process. */
#include "runtime/perl/perl.h"
#include "walk/perl/perl.h"

enum {
	MAX_BUCKETS = 1 << 16,
	MAX_STACKS = 1 << 16,
};

static bool key_is(struct walk *w, u64 key, const char *expected)
{
	char text[16];
	size_t bytes = strlen(expected) + 1;

	return env_read(w, text, bytes, key + KEY_TEXT) && memcmp(text, expected, bytes) == 0;
}

/* A slot of the glob that a stash has under this name, or 0. */
static u64 find_slot(struct walk *w, u64 stash, const char *name, u32 slot)
{
	u64 body = perl_body(w, stash, VALUE_HASH);
	u64 buckets = fetched_u64(w, VALUE_CONTENT);
	u64 count = body ? read_u64(w, body + perl_at(w)->hash_last_bucket) + 1 : 0;

	for (u64 i = 0, steps = 0; i < MIN(count, MAX_BUCKETS); i++) {
		for (u64 entry = window_u64(w, CODE_WINDOW, buckets + i * sizeof(u64));
		     entry && steps++ < MAX_BUCKETS; entry = read_u64(w, entry + ENTRY_NEXT))
			if (key_is(w, read_u64(w, entry + ENTRY_KEY), name) &&
			    perl_body(w, read_u64(w, entry + ENTRY_VALUE), VALUE_GLOB))
				return read_u64(w, fetched_u64(w, VALUE_CONTENT) + slot);
	}
	return 0;
}

static bool names_are_right(const struct runtime_image *image, struct walk *w, GError **error)
{
	const struct perl_offsets *at = perl_at(w);
	u64 main_stash = perl_variable(w, PERL_MAIN_STASH);
	struct language_name name = { 0 };

	if (!key_is(w, perl_stash_name(w, main_stash), "main"))
		return failed(error, "the main package is not called main");

	u64 universal = find_slot(w, main_stash, "UNIVERSAL::", at->slots_hash);

	perl_load_statement(w, 0);
	if (!perl_load_sub(w, find_slot(w, universal, "DOES", at->slots_sub)) ||
	    !perl_frame_symbol(w, 0, 0))
		return failed(error, "UNIVERSAL::DOES is not a sub with a name");
	perl_name_frame(image, &w->symbol, &name);

	g_autofree char *text = name.name;

	g_free(name.file);
	/* A program may have put a sub of its own there, by any name. */
	if (w->symbol.flags & PERL_IS_XS &&
	    (!g_str_equal(text, "UNIVERSAL::DOES") ||
	     !mapping_contains(&w->runtime.mapping, perl_state(w)->sub.function)))
		return failed(error, "UNIVERSAL::DOES is not the interpreter's own");
	return true;
}

/* The bottom of the stacks stays as it is while the process runs on. */
static bool stacks_are_right(struct walk *w, GError **error)
{
	const struct perl_offsets *at = perl_at(w);
	u64 stack = perl_variable(w, PERL_STACK);

	for (u32 i = 0; i < MAX_STACKS && read_u64(w, stack + at->stack_previous); i++)
		stack = read_u64(w, stack + at->stack_previous);

	s32 top = (s32)read_u32(w, stack + at->stack_top);
	u64 bottom = read_u64(w, stack + at->stack_contexts);

	if (read_u32(w, stack + at->stack_type) != STACK_MAIN || top < -1 ||
	    top > (s32)read_u32(w, stack + at->stack_room))
		return failed(error, "the stacks do not end in the main one");

	/* Perl has no current statement just after it has freed that one. */
	u64 statement = top >= 0 ? read_u64(w, bottom + at->context_statement) : 0;

	if (statement && !perl_load_statement(w, statement))
		return failed(error, "the bottom context was not entered from a statement");
	return true;
}

/* PL_op is the one variable that all versions have in the same place. */
static bool is_running(struct walk *w)
{
	const struct perl_layout *layout = perl_layout(w);

	if (layout->has_interpreters)
		perl_state(w)->interpreter =
			read_u64(w, global_address(w, &layout->main_interpreter));
	return perl_variable(w, PERL_OP);
}

enum check_result perl_check(const struct runtime_image *image, struct walk *w, GError **error)
{
	bool was_running = is_running(w);

	if (names_are_right(image, w, error) && stacks_are_right(w, error))
		return CHECK_PASSED;
	return was_running && is_running(w) ? CHECK_FAILED : CHECK_NOT_YET;
}
