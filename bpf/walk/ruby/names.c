/* The symbol of a Ruby frame: its labels, class and paths. */
#include "walk/ruby/ruby.h"

enum {
	/* enum rb_iseq_type. ensure lies between the last two. */
	ISEQ_TYPE_METHOD = 1,
	ISEQ_TYPE_RESCUE = 4,
	ISEQ_TYPE_EVAL = 6,
	MAX_NESTED_CLAUSES = 16,
};

static inline bool add_c_function(struct walk *w, u64 method)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 definition = read_u64(w, method + at->method_definition);

	w->symbol.flags |= RUBY_C_FUNCTION;
	symbol_set_native(w, read_u64(w, definition + at->definition_function));
	return ruby_add_string(w, RUBY_LABEL,
			       ruby_id_string(w, read_u64(w, definition + at->definition_id)));
}

/* The body whose label a backtrace gives this one. */
static ALWAYS_INLINE u64 ruby_labelled_body(struct walk *w, u64 body)
{
	if (!ruby_layout(w)->traits.folds_rescue)
		return body;

	const struct ruby_offsets *at = ruby_at(w);

	for (u32 depth = 0; depth < MAX_NESTED_CLAUSES; depth++) {
		u32 type = read_u32(w, body + at->body_type);

		if (type < ISEQ_TYPE_RESCUE || type > ISEQ_TYPE_EVAL)
			break;
		body = read_u64(w, read_u64(w, body + at->body_parent_iseq) + at->iseq_body);
	}
	return body;
}

static inline bool add_iseq(struct walk *w, u64 body)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 path = read_u64(w, body + at->body_path);
	u64 labelled = ruby_labelled_body(w, body);

	/* A clause counts as the method around it. An eval has lines of its own. */
	w->symbol.first_line =
		ruby_first_line(w, read_u64(w, labelled + at->body_path) == path ? labelled : body);
	if (!ruby_add_string(w, RUBY_LABEL, read_u64(w, labelled + at->body_label)) ||
	    !ruby_add_string(w, RUBY_BASE_LABEL, read_u64(w, labelled + at->body_base_label)))
		return false;
	/* One string if the path is absolute; else a pair, whose second is nil for eval. */
	if (ruby_add_string(w, RUBY_PATH, path))
		return true;
	ruby_add_string(w, RUBY_ABSOLUTE_PATH, ruby_array_item(w, path, 1));
	return ruby_add_string(w, RUBY_PATH, ruby_array_item(w, path, 0));
}

static inline bool is_inside_method(struct walk *w, u64 body)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 outermost = read_u64(w, read_u64(w, body + at->body_local_iseq) + at->iseq_body);

	return read_u32(w, outermost + at->body_type) == ISEQ_TYPE_METHOD;
}

WALKER u64 ruby_frame_symbol(struct walk *w)
{
	if (!w)
		return 0;

	const struct ruby_state *state = ruby_state(w);
	bool has_class = state->method;

	symbol_begin(w);
	if (state->iseq) {
		u64 body = read_u64(w, state->iseq + ruby_at(w)->iseq_body);

		if (!add_iseq(w, body))
			return 0;
		has_class = has_class && is_inside_method(w, body);
	} else if (!state->method || !add_c_function(w, state->method)) {
		return 0;
	}
	if (has_class)
		ruby_add_class(w, read_u64(w, state->method + ruby_at(w)->method_owner));
	return w->fault ? 0 : symbol_finish(w);
}
