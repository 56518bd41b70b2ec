/* An application with a method of its own, linked to libruby.a. */
#include <ruby.h>

#include "host.h"

static VALUE callback(VALUE self)
{
	crunch();
	return self;
}

static KEPT int serve(void)
{
	return rb_eval_string("def work = callback; work; true") != Qtrue;
}

int main(void)
{
	RUBY_INIT_STACK;

	ruby_init();
	rb_define_global_function("callback", callback, 0);
	return serve() + ruby_cleanup(0);
}
