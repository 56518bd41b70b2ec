/* The table of language walkers. A new runtime is one row in each switch that it needs. */
#pragma once

#include "walk/walk.h"

/* Pushes the thread's language frames, leaf first, and gives an enum walk_end. */
int perl_walk(struct walk *w);
int ruby_walk(struct walk *w);
int python_walk(struct walk *w);

static ALWAYS_INLINE int walk_language_run(struct walk *w)
{
	switch (w->runtime.kind) {
	case RUNTIME_PERL:
		return perl_walk(w);
	case RUNTIME_RUBY:
		return ruby_walk(w);
	case RUNTIME_PYTHON:
		return python_walk(w);
	default:
		return END_WHOLE;
	}
}

/*
 * Takes one native step out of code in no file, pushing whatever frames it stands for. Gives an
 * enum step, or NOT_GENERATED if the runtime did not generate that code.
 */
enum {
	NOT_GENERATED = -1
};
int ruby_step_generated(struct walk *w);
int python_step_generated(struct walk *w);
int hotspot_step_generated(struct walk *w);
/* The same for a walk with no runtime so far, which it binds if the code turns out to be Java. */
int hotspot_step_unbound(struct walk *w);

static ALWAYS_INLINE int step_generated_code(struct walk *w)
{
	switch (w->runtime.kind) {
	case RUNTIME_RUBY:
		return ruby_step_generated(w);
	case RUNTIME_PYTHON:
		return python_step_generated(w);
	case RUNTIME_HOTSPOT:
		return hotspot_step_generated(w);
	default:
		return NOT_GENERATED;
	}
}

/*
 * The native walk is at a frame of the runtime's own file, and has not pushed it yet. The runtime
 * may learn from its registers, and push what it called. It must leave w->mapping as it is.
 */
int perl_observe_frame(struct walk *w);
int python_observe_frame(struct walk *w);

static ALWAYS_INLINE void observe_runtime_frame(struct walk *w)
{
	if (w->runtime.kind == RUNTIME_PERL)
		perl_observe_frame(w);
	else if (w->runtime.kind == RUNTIME_PYTHON)
		python_observe_frame(w);
}
