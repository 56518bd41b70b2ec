/* The symbol of a PHP function, and the line of one of its ops. */
#include "walk/php/php.h"

/* A zend_string up to its text. */
struct string_header {
	u32 references;
	u32 type;
	u64 hash;
	u64 bytes;
};

/* A zend_op from its extended_value on. */
struct op_tail {
	u32 extra;
	u32 line;
	u8 code;
};

_Static_assert(sizeof(struct string_header) == PHP_STRING_TEXT, "the text follows it");
_Static_assert(PHP_OP_EXTRA + offsetof(struct op_tail, line) == PHP_OP_LINE &&
		       PHP_OP_EXTRA + offsetof(struct op_tail, code) == PHP_OP_CODE,
	       "it is laid out as PHP's");

WALKER int php_load_function(struct walk *w)
{
	if (!w)
		return false;

	struct php_state *state = php_state(w);
	u64 internal_bytes = bounded(php_at(w)->function_handler + 8, sizeof(state->fields));

	/* An internal function is shorter, and may lie just before an absent page. */
	if (!env_read(w, state->fields, PHP_FUNCTION_BYTES, state->function))
		return env_read(w, state->fields, internal_bytes, state->function) &&
		       php_is_internal(w);

	u8 type = php_field(w, 0);

	if (type != PHP_FUNCTION_USER && type != PHP_FUNCTION_EVAL)
		return type == PHP_FUNCTION_INTERNAL;
	/* Opcache does not count the references to what it holds. */
	if (!state->opcache_bytes && !php_field(w, php_at(w)->function_references))
		php_learn_opcache(w, php_field(w, php_at(w)->function_ops));
	return true;
}

WALKER int php_add_string(struct walk *w, u32 part, u64 string)
{
	struct string_header header;

	return w && env_read(w, &header, sizeof(header), string) &&
	       (header.type & PHP_STRING_TYPE_MASK) == PHP_STRING_TYPE &&
	       symbol_add(w, part, string + PHP_STRING_TEXT, header.bytes);
}

/* A closure or a trampoline can be freed at any time, and so can the code of a file or an eval. */
static ALWAYS_INLINE bool outlives_its_call(struct walk *w)
{
	return php_field(w, PHP_FUNCTION_NAME) &&
	       !(php_field_u32(w, PHP_FUNCTION_FLAGS) & php_at(w)->transient_flags);
}

/* What the function's symbol is cached under, or 0 if nothing shows that it is still the same. */
WALKER u64 php_symbol_key(struct walk *w)
{
	if (!w)
		return 0;

	const struct php_state *state = php_state(w);
	u64 name = php_field(w, PHP_FUNCTION_NAME), klass = php_field(w, PHP_FUNCTION_CLASS);
	u64 ops = php_field(w, php_at(w)->function_ops);
	u64 age = 0, identity = state->function;

	/* A request has copies of some of opcache's functions, but not of their parts. */
	if (!php_is_internal(w) && php_in_opcache(state, ops) &&
	    php_in_opcache(state, name ?: ops)) {
		age = php_age_of(state, klass ?: ops);
		identity = hash_mix(hash_mix(ops, 0) ^ klass, name);
	} else if (outlives_its_call(w)) {
		age = php_age_of(state, state->function);
	}
	return age ? hash_mix(age, identity) : 0;
}

static ALWAYS_INLINE u64 read_symbol(struct walk *w)
{
	const struct php_offsets *at = php_at(w);
	u64 name = php_field(w, PHP_FUNCTION_NAME), klass = php_field(w, PHP_FUNCTION_CLASS);

	symbol_begin(w);
	if (name && !php_add_string(w, PHP_NAME, name)) {
		if (klass || !php_is_internal(w) ||
		    !mapping_contains(&w->runtime.mapping, php_field(w, at->function_handler)))
			return 0;
		w->symbol.flags = PHP_NAME_IS_UNREAD;
	}
	/* A file that a method includes has that method's class. */
	if (name && klass && !php_add_string(w, PHP_CLASS, read_u64(w, klass + PHP_CLASS_NAME)))
		return 0;
	if (php_is_internal(w)) {
		symbol_set_native(w, php_field(w, at->function_handler));
		return symbol_finish(w);
	}
	w->symbol.first_line = php_field_u32(w, at->function_first_line);
	return php_add_string(w, PHP_FILE, php_field(w, at->function_file)) ? symbol_finish(w) : 0;
}

WALKER u64 php_function_symbol(struct walk *w)
{
	u64 key = php_symbol_key(w);

	if (!w)
		return 0;
	if (key && cache_find(w, key))
		return w->cached[0];
	w->cached[0] = read_symbol(w);
	if (key && w->cached[0])
		cache_store(w, key);
	return w->cached[0];
}

static ALWAYS_INLINE bool is_own_op(struct walk *w, u64 op)
{
	u64 distance = op - php_field(w, php_at(w)->function_ops);

	return distance % PHP_OP_BYTES == 0 &&
	       distance / PHP_OP_BYTES < php_field_u32(w, php_at(w)->function_op_count);
}

/* For an op that is not the function's own. That is also what a new frame has at first. */
WALKER u32 php_line_of_stray_op(struct walk *w, u64 op)
{
	if (!w)
		return 0;

	u64 thrower = read_unsigned(w, op + PHP_OP_CODE, 1) == PHP_OP_HANDLE_EXCEPTION
			      ? read_u64(w, op - PHP_THROWER_DISTANCE)
			      : 0;
	u32 line = is_own_op(w, thrower) ? read_u32(w, thrower + PHP_OP_LINE) : 0;

	return line ?: php_field_u32(w, php_at(w)->function_first_line);
}

static ALWAYS_INLINE bool is_dummy(struct walk *w)
{
	return !php_field(w, PHP_FUNCTION_NAME) &&
	       (php_is_internal(w) ||
		php_field_u32(w, PHP_FUNCTION_FLAGS) & PHP_FUNCTION_IS_TRAMPOLINE);
}

WALKER int php_find_position(struct walk *w, u64 symbol)
{
	if (!w)
		return 0;

	const struct php_state *state = php_state(w);
	const struct php_offsets *at = php_at(w);
	union php_position position = { .is_internal = php_is_internal(w),
					.is_dummy = is_dummy(w) };
	bool is_lasting = symbol && outlives_its_call(w) && php_age_of(state, state->function);
	struct op_tail op;

	if (position.is_internal) {
		position.line = 0;
	} else if (is_own_op(w, state->op) &&
		   env_read(w, &op, sizeof(op), state->op + PHP_OP_EXTRA)) {
		position.line = op.line;
		if (op.code - at->first_frameless_op < at->frameless_ops)
			position.frameless = op.extra + 1;
	} else {
		position.line = php_line_of_stray_op(w, state->op);
		is_lasting = false;
	}
	w->cached[0] = symbol;
	w->cached[1] = position.bits;
	return is_lasting && cache_store(w, php_position_key(state));
}
