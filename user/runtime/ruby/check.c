/* Tries a layout on things that are the same in every Ruby process. */
#include "runtime/ruby/ruby.h"
#include "walk/ruby/ruby.h"

static bool part_is(const struct walk *w, unsigned part, const char *expected)
{
	g_autofree char *text = symbol_part(&w->symbol, part);

	return g_str_equal(text, expected);
}

static bool names_are_right(struct walk *w, GError **error)
{
	u64 object = ruby_read_global(w, &ruby_layout(w)->object_class);

	symbol_begin(w);
	ruby_add_string(w, RUBY_LABEL, ruby_id_string(w, '+'));
	if (!part_is(w, RUBY_LABEL, "+"))
		return failed(error, "the table of names does not hold +");
	if (!ruby_add_class(w, object) || !part_is(w, RUBY_CLASS_PATH, "Object") ||
	    w->symbol.flags & RUBY_SINGLETON)
		return failed(error, "Object is not called Object");
	symbol_begin(w);
	if (!ruby_add_class(w, read_u64(w, object + OBJECT_CLASS)) ||
	    !part_is(w, RUBY_CLASS_PATH, "Object") || !(w->symbol.flags & RUBY_SINGLETON))
		return failed(error, "Object's singleton class does not lead to Object");
	return true;
}

static bool threads_are_right(struct walk *w, u64 thread, GError **error)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 ec = read_u64(w, thread + at->thread_ec);
	u64 ractor = read_u64(w, thread + at->thread_ractor);
	u64 running = read_u64(w, read_u64(w, ractor + at->ractor_running_ec) + at->ec_thread);
	u64 name = read_u64(w, thread + at->thread_name);

	if (read_u64(w, thread + at->thread_vm) != ruby_state(w)->vm ||
	    read_u64(w, ec + at->ec_thread) != thread)
		return failed(error, "the main thread does not belong to the VM");
	if (read_u64(w, running + at->thread_ractor) != ractor)
		return failed(error, "the main ractor does not run a thread of its own");
	/* nil is 4 or 8. */
	if (name != 4 && name != 8 && (ruby_flags(w, name) & TYPE_MASK) != TYPE_STRING)
		return failed(error, "the main thread's name is neither nil nor a string");
	return true;
}

/* The bottom frame of the main thread is an empty program, unless a fiber is running. */
static bool code_is_right(const struct runtime_image *image, struct walk *w, u64 thread,
			  GError **error)
{
	const struct ruby_offsets *at = ruby_at(w);
	u64 ec = read_u64(w, thread + at->thread_ec);
	u64 end = read_u64(w, ec + at->ec_stack) + read_u64(w, ec + at->ec_stack_words) * 8;
	u64 iseq = read_u64(w, end - at->frame_size + at->frame_iseq);

	if ((end - read_u64(w, ec + at->ec_frame)) % MAX(at->frame_size, 1))
		return failed(error, "the main thread's stack is not made of frames");
	if (!iseq)
		return true;

	u64 body = read_u64(w, iseq + at->iseq_body);
	u64 instruction = read_u64(w, read_u64(w, body + at->body_code)) - w->runtime.bias;

	*ruby_state(w) = (struct ruby_state){ .vm = ruby_state(w)->vm, .iseq = iseq };
	if (!ruby_frame_symbol(w) || !part_is(w, RUBY_LABEL, "<main>") ||
	    read_u64(w, body + at->body_local_iseq) != iseq)
		return failed(error, "the bottom frame is not <main>");
	/* An instruction is the address of its code in the loop, or in a part split off from it. */
	if (!ranges_find(image->loop_functions, instruction) &&
	    !mapping_contains(&w->runtime.mapping, instruction + w->runtime.bias))
		return failed(error, "the bottom frame's code is not the interpreter's");
	return true;
}

static bool is_running(struct walk *w)
{
	const struct ruby_layout *layout = ruby_layout(w);

	ruby_state(w)->vm = ruby_read_global(w, &layout->current_vm);
	return ruby_state(w)->vm && ruby_read_global(w, &layout->complex_class);
}

enum check_result ruby_check(const struct runtime_image *image, struct walk *w, GError **error)
{
	if (!is_running(w))
		return CHECK_NOT_YET;

	u64 thread = read_u64(w, ruby_state(w)->vm + ruby_at(w)->vm_main_thread);

	if (names_are_right(w, error) && threads_are_right(w, thread, error) &&
	    code_is_right(image, w, thread, error))
		return CHECK_PASSED;
	return is_running(w) ? CHECK_FAILED : CHECK_NOT_YET;
}
