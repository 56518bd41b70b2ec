/* What views, other tools and the page make of the module of a language frame. */
#pragma once

#include <stdbool.h>

/*
 * How a language's programs are laid out and named, as regular expressions. They work on a saved
 * profile alone. Each runtime defines one as PREFIX_conventions. Any pattern may be NULL.
 */
struct conventions {
	/* The next two are about a frame's name, not its path. */
	bool goes_by_name;
	/* The frame is a library's if one matches. Its first group names the library. Ends in NULL.
	 */
	const char *const *libraries;
	/* Code that only starts a program or a thread, and says nothing of which program it is. */
	const char *launchers;
	/* The names of code that runs as its file is loaded, besides those with FRAME_NEEDS_FILE.
	 */
	const char *top_level;
	/* A frame without a first line is built in, and has its caller's file. */
	bool has_builtins;
	/* The names of the threads and native functions that collect garbage, and that compile. */
	const char *collector, *compiler;
	/* The parts of names and files that differ from one start to the next. */
	const char *serials;
};

struct language {
	const char *name;
	/* As OpenTelemetry's semantic conventions spell the type of its frames. */
	const char *frame_type;
	unsigned hue;
	const struct conventions *conventions;
};

/* The last has no name, and the conventions of native code. */
extern const struct language languages[];
