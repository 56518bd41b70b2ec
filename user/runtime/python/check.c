/* Tries a layout on a live process. It must lead to a frame with a name and a line. */
#include "arch_pthread.h"
#include "runtime/python/python.h"
#include "walk/python/python.h"

enum {
	/* The process is running, and a frame may be gone in less time than one read takes. */
	LOOKS = 64,
	MAX_INTERPRETERS = 16,
	MAX_THREADS = 64,
	/* An entry frame has no code, and the frame under it may be another. */
	MAX_DEPTH = 4,
};

/* A thread that is just entering its first function has no code yet, or no line. */
static enum check_result check_frames(struct walk *w, u64 address)
{
	const struct python_frame *frame = &python_state(w)->frame;
	enum check_result result = CHECK_NOT_YET;

	for (u32 depth = 0; address && depth < MAX_DEPTH; depth++, address = frame->previous) {
		python_begin_frames(w);
		if (!python_read_frame(w, address))
			return CHECK_FAILED;
		if (frame->flags & RAW_HIDDEN)
			continue;
		if (!python_read_code(w, frame->code) || !python_code_symbol(w))
			result = CHECK_FAILED;
		else if (python_frame_line(w) > 0)
			return CHECK_PASSED;
	}
	return result;
}

/* It begins with its own address, or else it is glibc's and points to its first block of keys. */
static bool is_pthread(struct walk *w, u64 id)
{
	return read_u64(w, id) == id ||
	       read_u64(w, id + FIRST_KEY_BLOCK + KEY_BLOCK_BYTES) == id + FIRST_KEY_BLOCK;
}

/* Sets the problem if it finds one. */
static bool some_thread_is_right(struct walk *w, u64 interpreter, const char **problem)
{
	const struct python_offsets *at = python_at(w);
	const struct python_thread *thread = &python_state(w)->threads[0];
	u64 next = read_u64(w, interpreter + at->interpreter_threads);

	python_state(w)->thread_count = 0;
	for (u32 i = 0; next && i < MAX_THREADS; i++) {
		if (!python_read_thread(w, next) ||
		    python_field(w, at->thread_interpreter) != interpreter) {
			*problem = "its threads do not belong to its interpreter";
			return false;
		}
		next = python_field(w, at->thread_next);

		u64 id = python_field(w, at->thread_id);

		if (!python_has_frames(thread))
			continue;

		enum check_result frames = check_frames(w, thread->newest_frame);

		if (!is_pthread(w, id))
			*problem = "a thread's id is not a pthread_t";
		else if (frames == CHECK_FAILED)
			*problem = "a thread's frames do not lead to a name";
		else if (frames == CHECK_PASSED)
			return true;
	}
	return false;
}

/* The main interpreter is the last. Another may have no threads. */
static bool some_interpreter_is_right(struct walk *w, const char **problem)
{
	const struct python_offsets *at = python_at(w);
	u64 interpreter = python_newest_interpreter(w), last = 0;

	for (u32 i = 0; interpreter && i < MAX_INTERPRETERS; i++) {
		if (some_thread_is_right(w, interpreter, problem))
			return true;
		last = interpreter;
		interpreter = read_u64(w, interpreter + at->interpreter_next);
	}
	if (last && !interpreter && !read_u64(w, last + at->interpreter_threads))
		*problem = "it runs code, but has no threads";
	return false;
}

enum check_result python_check(G_GNUC_UNUSED const struct runtime_image *image, struct walk *w,
			       GError **error)
{
	const char *problem = NULL;

	for (u32 look = 0; look < LOOKS; look++) {
		problem = NULL;
		w->windows[PYTHON_FRAME_WINDOW].address = ~0ULL;
		if (some_interpreter_is_right(w, &problem))
			return CHECK_PASSED;
		/* Only a sample in the loop shows that the process has finished setting up. */
		if (!problem || !python_is_in_loop(w, w->runtime.place.address))
			return CHECK_NOT_YET;
	}
	g_set_error_literal(error, WHOLESTACK_ERROR, ERROR_FAILED, problem);
	return CHECK_FAILED;
}
