/* A C extension that keeps objects in its own memory, in each of the ways that Ruby offers. */
#include <ruby.h>

struct link {
	struct link *next;
	VALUE object;
};

struct chain {
	struct link *first;
};

void Init_extension(void);

static void mark_chain(void *chain)
{
	for (const struct link *link = ((struct chain *)chain)->first; link; link = link->next)
		rb_gc_mark(link->object);
}

static const rb_data_type_t chain_type = { "chain", { mark_chain } };

static VALUE new_chain(VALUE klass)
{
	return rb_data_typed_object_zalloc(klass, sizeof(struct chain), &chain_type);
}

static VALUE add_link(VALUE self, VALUE object)
{
	struct chain *chain = rb_check_typeddata(self, &chain_type);
	struct link *link = ruby_xmalloc(sizeof(*link));

	*link = (struct link){ chain->first, object };
	chain->first = link;
	return self;
}

static VALUE register_address(VALUE self, VALUE object)
{
	VALUE *place = ruby_xmalloc(sizeof(*place));

	*place = object;
	rb_gc_register_address(place);
	return self;
}

static VALUE register_object(VALUE self, VALUE object)
{
	rb_gc_register_mark_object(object);
	return self;
}

void Init_extension(void)
{
	VALUE chain = rb_define_class("Chain", rb_cObject);

	rb_define_alloc_func(chain, new_chain);
	rb_define_method(chain, "<<", add_link, 1);
	rb_define_singleton_method(chain, "register_address", register_address, 1);
	rb_define_singleton_method(chain, "register_object", register_object, 1);
}
