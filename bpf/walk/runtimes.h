/* How shared code asks the walk's runtime, and the parts of a walker that take frames. */
#pragma once

#include "walk/walk.h"

#define DECLARATION_ROW(KIND, prefix, name, type, hue, parts, result, function, ...)               \
	result prefix##_##function(__VA_ARGS__);

/* Declares PREFIX_function for every runtime. Only those whose row has the part define it. */
#define DECLARE_PART(result, function, ...) RUNTIMES(DECLARATION_ROW, result, function, __VA_ARGS__)

#define QUESTION_ROW(KIND, prefix, name, type, hue, parts, part, function, w, ...)                 \
	((parts) & (part)) && (w)->runtime.raw.kind == RUNTIME_##KIND                              \
		? prefix##_##function(w, ##__VA_ARGS__)                                            \
		:

/* Calls the function of the walk's runtime with the walk and the rest, if it has that part. */
#define ask_runtime(part, otherwise, function, ...)                                                \
	(RUNTIMES(QUESTION_ROW, part, function, __VA_ARGS__)(otherwise))

/* Pushes the thread's language frames, leaf first, and gives an enum walk_end. */
DECLARE_PART(int, walk, struct walk *w)

enum {
	NOT_GENERATED = -1
};

/*
 * Takes one native step out of code in no file, pushing whatever frames it stands for. Gives an
 * enum step, or NOT_GENERATED if the runtime did not generate that code.
 */
DECLARE_PART(int, step_generated, struct walk *w)

/* The same for a walk with no runtime so far, which it binds if the code turns out to be its own.
 */
DECLARE_PART(int, step_unbound, struct walk *w)

enum {
	NOTHING_TO_OBSERVE = 1
};

/*
 * The native walk is at a frame of the runtime's own file, and has not pushed it yet. The runtime
 * may learn from its registers, and push what it called. It must leave w->mapping as it is. Gives
 * 0, or NOTHING_TO_OBSERVE if it has pushed nothing and need not see the callers, which may then be
 * reused from the last walk.
 */
DECLARE_PART(int, observe_frame, struct walk *w)
