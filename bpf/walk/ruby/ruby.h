/* What the parts of the Ruby walker share. user/runtime/ruby checks a layout with the same code. */
#pragma once

#include "walk/ruby/layout.h"
#include "walk/walk.h"

/* These have the same value in every supported version. Ruby's own names are on the right. */
enum {
	TYPE_MASK = 0x1f,   /* RUBY_T_MASK */
	TYPE_CLASS = 0x02,  /* RUBY_T_CLASS */
	TYPE_MODULE = 0x03, /* RUBY_T_MODULE */
	TYPE_STRING = 0x05, /* RUBY_T_STRING */
	TYPE_ARRAY = 0x07,  /* RUBY_T_ARRAY */
	TYPE_DATA = 0x0c,   /* RUBY_T_DATA */
	/* RUBY_T_IMEMO, with its enum imemo_type in the first user flags. */
	INTERNAL_MASK = 0xf01f,
	INTERNAL_SPECIAL_VARIABLES = 0x201a, /* imemo_svar */
	INTERNAL_METHOD = 0x601a,            /* imemo_ment */
	INTERNAL_ISEQ = 0x701a,              /* imemo_iseq */

	OBJECT_CLASS = 8, /* RBasic.klass */

	/* enum gc_mode, in the lowest bits of objspace.flags. Compacting is part of sweeping. */
	MODE_MASK = 3,
	MODE_NONE = 0,
	MODE_MARKING = 1,
	MODE_SWEEPING = 2,
};

/* The words of an environment up to its ep. */
struct ruby_scope {
	/* The method entry or what replaced it, and the tagged ep of the enclosing scope. */
	u64 method;
	u64 enclosing;
	u64 flags;
};

struct ruby_state {
	u64 vm;
	/* The VM stack, and the control frame to look at next. Frames grow down from its end. */
	u64 stack;
	u64 stack_end;
	u64 next_frame;
	u32 end;
	u32 hide_next;

	/* Kept with cache entries: an old object lives until a major GC, any other until any GC. */
	u32 old_age;
	u32 young_age;
	u32 may_remember;

	/* The frame being named. */
	struct ruby_scope scope;
	u64 iseq;
	u64 pc;
	u64 method;

	/* The name of the variable that ruby_class_variable found. */
	u64 variable_id;
};

_Static_assert(sizeof(struct ruby_state) <= RUNTIME_STATE_BYTES, "it lives in the walk");
_Static_assert(sizeof(struct ruby_layout) <= LAYOUT_BYTES, "it lives in a raw_runtime");

static inline struct ruby_state *ruby_state(struct walk *w)
{
	return (struct ruby_state *)w->runtime.state;
}

static inline const struct ruby_layout *ruby_layout(const struct walk *w)
{
	return (const struct ruby_layout *)w->runtime.raw.layout;
}

static inline const struct ruby_offsets *ruby_at(const struct walk *w)
{
	return &ruby_layout(w)->at;
}

/* frames.c: pushes the frames of an execution context, and gives an enum walk_end. */
int ruby_walk_context(struct walk *w, u64 ec);

/* waits.c: ruby_inspect_wait for an rb_thread_t, whether or not a native thread runs it. */
int ruby_inspect_thread(struct walk *w, u64 thread);

/* gc.c: sets the state's ages, and pushes [gc] marks if this context is the one collecting. */
int ruby_observe_gc(struct walk *w, u64 ec, u64 thread);

/* names.c: the symbol of the state's iseq and method, or 0. lines.c: the line of its pc. */
u64 ruby_frame_symbol(struct walk *w);
u32 ruby_frame_line(struct walk *w);

/* objects.c. Each gives 0 or false for anything but what it expects. */
u64 ruby_array_item(struct walk *w, u64 array, u64 index);
u64 ruby_id_string(struct walk *w, u64 id);
int ruby_add_string(struct walk *w, u32 part, u64 string);

/* classes.c: adds the path of the class, or of a singleton class's module. False if it has none. */
int ruby_add_class(struct walk *w, u64 klass);

/* 0 for nil, false, Fixnums and the like, which are not pointers. */
static ALWAYS_INLINE u64 ruby_flags(struct walk *w, u64 object)
{
	return object >= PAGE_BYTES && object % 8 == 0 ? read_u64(w, object) : 0;
}

static inline u64 ruby_read_global(struct walk *w, const struct ruby_global *global)
{
	u64 word = read_u64(w, w->runtime.bias + global->address);

	return global->in_got ? read_u64(w, word) : word;
}

static inline u32 ruby_first_line(struct walk *w, u64 body)
{
	return read_u32(w, body + ruby_at(w)->body_first_line) >>
	       ruby_layout(w)->traits.first_line_shift;
}
