/* The VM's own objects (T_IMEMO): compiled code, methods, and the variables that closures keep. */
#include "runtime/ruby/heap/reader.h"
#include "runtime/ruby/ruby.h"

enum {
	/* From there on they are the parser's, and the caches of calls, constants and variables. */
	FIRST_CACHE = 0x901a,
	CACHE_VALUE = 8, /* iseq_inline_constant_cache_entry.value */

	ENV_ISEQ = 8,
	ENV_EP = 16,
	ENV_WORDS = 32,
	/* From an ep. The locals end where its struct ruby_scope starts. */
	EP_SCOPE = -16,
	EP_OBJECT = 8,
	SCOPE_IS_OUTERMOST = 2, /* VM_ENV_FLAG_LOCAL */
	SCOPE_TAG_MASK = 3,

	METHOD_CALLED_ID = 24,
	DEFINITION_BYTES = 48,
	DEFINITION_TYPE_MASK = 0xf,
	DEFINED_BY_BLOCK = 4, /* VM_METHOD_TYPE_BMETHOD */

	ISEQ_WRAPPER = 8,
	ISEQ_TYPE_MAIN = 7,
	BODY_KEYWORDS = 56,
	KEYWORDS_REQUIRED = 4,
	KEYWORDS_DEFAULTS = 24,
	/* A packed table of entries follows its 32-bit size. */
	CATCH_ENTRIES = 4,
	CATCH_ENTRY_BYTES = 32,
	CACHE_BYTES = 16,
	CALL_BYTES = 16,
	/* No array that belongs to one iseq has more elements. */
	MAX_COUNT = 1 << 24,
	MAX_LOCALS = 1 << 16,
};

static u64 count_at(const struct reader *r, u64 address)
{
	u64 count = number_at(r, address, sizeof(u32));

	return count <= MAX_COUNT ? count : 0;
}

static void begin(struct reader *r, const struct object *object, u32 name, u64 bytes)
{
	heap_describe(r->graph, object->id, name, object->slot_bytes + bytes, FATE_GARBAGE);
}

static u64 body_of(const struct reader *r, u64 iseq)
{
	return (flags_of(r, iseq) & INTERNAL_MASK) == INTERNAL_ISEQ
		       ? word_at(r, iseq + r->walker->at.iseq_body)
		       : 0;
}

void ruby_hold_locals(struct reader *r, u64 iseq, u64 ep, struct hold hold)
{
	u64 body = body_of(r, iseq), ids = word_at(r, body + r->at->body.locals);
	u64 count = body ? count_at(r, body + r->at->body.local_count) : 0;
	u32 parent = hold.name;
	struct records records;

	if (count > MAX_LOCALS)
		return;
	FOR_RECORDS (value, r, &records, WORDS_AT(ep + EP_SCOPE - count * WORD, count)) {
		const struct id_name *local =
			is_pointer(*value) ? ruby_id_name(r, word_at(r, ids)) : NULL;

		ids += WORD;
		if (!local)
			continue;
		hold.name = !parent       ? local->name
			    : local->name ? ruby_name_below(r, parent, local->text)
					  : parent;
		ruby_hold_guess(r, *value, hold);
	}
}

bool ruby_hold_scope(struct reader *r, u64 ep, struct hold hold)
{
	u64 env = word_at(r, ep + EP_OBJECT);

	return (flags_of(r, env) & INTERNAL_MASK) == INTERNAL_ENV &&
	       word_at(r, env + ENV_EP) == ep && ruby_hold_guess(r, env, hold);
}

u32 ruby_name_code(struct reader *r, u64 iseq, u64 method, u32 parent)
{
	struct walk *w = r->target->walk;
	struct language_name spelled = { 0 };

	w->fault = false;
	*ruby_state(w) = (struct ruby_state){ .vm = r->vm, .iseq = iseq, .method = method };
	if (!ruby_frame_symbol(w))
		return parent;
	ruby_name_frame(r->target->image, &w->symbol, &spelled);

	const char *path = *spelled.absolute_file ? spelled.absolute_file : spelled.file;
	u32 name = heap_add_name(r->graph, &(struct heap_name){ spelled.name, *path ? path : NULL,
								w->symbol.first_line, parent });

	g_free(spelled.name);
	g_free(spelled.file);
	g_free(spelled.absolute_file);
	return name;
}

static void describe_scope(struct reader *r, const struct object *env)
{
	u64 iseq = member(env, ENV_ISEQ), ep = member(env, ENV_EP), body = body_of(r, iseq);
	u64 words = (u32)member(env, ENV_WORDS);
	struct ruby_scope scope = { 0 };
	struct hold locals = BY_PROGRAM;

	begin(r, env, r->names.scope, words <= MAX_LOCALS ? words * WORD : 0);
	/* Every block of the script shares these, and TOPLEVEL_BINDING keeps them for good. */
	if (body && number_at(r, body + r->walker->at.body_type, sizeof(u32)) == ISEQ_TYPE_MAIN)
		locals = AS_ROOT(HOLD_OF_STACK, ruby_name_code(r, iseq, 0, r->names.main_thread));
	ruby_hold_locals(r, iseq, ep, locals);
	ruby_hold(r, iseq, BY_RUNTIME);
	process_read(r->process, ep + EP_SCOPE, &scope, sizeof(scope));
	ruby_hold_guess(r, scope.method, BY_RUNTIME);
	if (scope.flags & SCOPE_IS_OUTERMOST)
		ruby_hold_guess(r, scope.enclosing, BY_PROGRAM);
	else
		ruby_hold_scope(r, scope.enclosing & ~(u64)SCOPE_TAG_MASK, BY_PROGRAM);
}

/* Its definition starts with an iseq, a Proc or the method that it is an alias of. */
static void describe_method(struct reader *r, const struct object *method)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 definition = member(method, at->method_definition);
	u64 body = definition + at->definition_function;
	bool is_block = (number_at(r, definition, 1) & DEFINITION_TYPE_MASK) == DEFINED_BY_BLOCK;

	begin(r, method, r->names.method, definition ? DEFINITION_BYTES : 0);
	ruby_hold_guess(r, word_at(r, body),
			BY_NAME(is_block ? ruby_id_name(r, member(method, METHOD_CALLED_ID))->name
					 : HEAP_NONE));
	ruby_hold_guess(r, word_at(r, body + WORD), BY_RUNTIME);
	ruby_hold_guess(r, member(method, OBJECT_CLASS), BY_RUNTIME);
	ruby_hold_guess(r, member(method, at->method_owner), BY_RUNTIME);
}

static u64 count_caches(const struct reader *r, u64 body)
{
	u64 count = 0;

	for (u32 kind = 0; kind < r->at->body.cache_kinds; kind++)
		count += count_at(r, body + r->at->body.cache_counts + kind * sizeof(u32));
	return count;
}

static void hold_defaults(struct reader *r, u64 keywords)
{
	u64 count = count_at(r, keywords), required = count_at(r, keywords + KEYWORDS_REQUIRED);

	if (count > required)
		ruby_hold_guesses(r, word_at(r, keywords + KEYWORDS_DEFAULTS),
				  (count - required) * WORD, BY_PROGRAM);
}

/* Literals and blocks are operands among the instructions, and no other operand looks like one. */
static void describe_code(struct reader *r, const struct object *iseq)
{
	const struct ruby_offsets *at = &r->walker->at;
	u64 body = member(iseq, at->iseq_body);

	if (!body) {
		begin(r, iseq, r->names.code, 0);
		return;
	}

	u64 catches = word_at(r, body + r->at->body.catch_table);
	u64 code_bytes = count_at(r, body + at->body_code_words) * WORD;
	u64 cache_bytes = count_caches(r, body) * CACHE_BYTES;
	u64 call_bytes = count_at(r, body + r->at->body.call_count) * CALL_BYTES;
	u64 catch_bytes = count_at(r, catches) * CATCH_ENTRY_BYTES;

	begin(r, iseq, r->names.code,
	      r->at->body.bytes + code_bytes + cache_bytes + call_bytes + catch_bytes +
		      count_at(r, body + at->body_line_count) * at->line_entry_size +
		      count_at(r, body + r->at->body.local_count) * WORD);
	ruby_hold_guesses(r, word_at(r, body + at->body_code), code_bytes, BY_PROGRAM);
	ruby_hold_guesses(r, catches + CATCH_ENTRIES, catch_bytes, BY_PROGRAM);
	hold_defaults(r, word_at(r, body + BODY_KEYWORDS));
	ruby_hold_guess(r, member(iseq, ISEQ_WRAPPER), BY_RUNTIME);
	ruby_hold_guesses(r, body, r->at->body.bytes, BY_RUNTIME);
	ruby_hold_guesses(r, word_at(r, body + r->at->body.caches), cache_bytes, BY_RUNTIME);
	ruby_hold_guesses(r, word_at(r, body + r->at->body.calls), call_bytes, BY_RUNTIME);
}

static void describe_fields(struct reader *r, const struct object *fields)
{
	struct variables variables = ruby_own_variables(r, fields);

	begin(r, fields, r->names.variables, variables.span.bytes);
	ruby_hold_variables(r, &variables);
}

void ruby_describe_internal(struct reader *r, const struct object *object)
{
	u32 type = object->flags & INTERNAL_MASK;

	if (type == INTERNAL_ISEQ) {
		describe_code(r, object);
	} else if (type == INTERNAL_METHOD) {
		describe_method(r, object);
	} else if (type == INTERNAL_ENV) {
		describe_scope(r, object);
	} else if (type == INTERNAL_FIELDS && r->at->variables == VARIABLES_IN_FIELDS) {
		describe_fields(r, object);
	} else if (type >= FIRST_CACHE) {
		/* A call's cache holds its class and its method weakly. */
		begin(r, object, r->names.call_cache, 0);
		if (type == r->at->constant_cache_type)
			ruby_hold_guess(r, member(object, CACHE_VALUE), BY_RUNTIME);
	} else {
		begin(r, object, r->names.internal, 0);
		ruby_hold_guesses(r, object->address + WORD, SMALLEST_SLOT - WORD, BY_RUNTIME);
	}
}
