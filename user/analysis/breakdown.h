/* Where a profile's value went: to which programs, and within the busiest, to what. */
#pragma once

#include "view/lens.h"
#include "wait.h"

/* By what was running. Unless the event is one of time, that is the last frame of a language. */
enum part {
	PART_OWN,
	PART_LIBRARIES,
	PART_COLLECTOR,
	PART_COMPILER,
	PART_NATIVE,
	PART_KERNEL,
	PARTS
};

struct share {
	const char *name;
	int64_t value;
};

struct program_share {
	const struct program *program;
	/* As the view spells it, without a pid. */
	const char *name;
	/* Without what is idle. */
	int64_t value;
	/* Sleeps and I/O outside own code, and threads that never woke while others worked. */
	int64_t idle;
	/* Without any sleep or I/O, which cannot always be told from idling. It ranks the programs.
	 */
	int64_t awake;
	unsigned threads, idle_threads;
};

struct own_function {
	/* That of its line with the greatest total. */
	const struct frame *frame;
	/* Before any renaming. */
	const char *saved_name;
	/* Self includes the libraries that it calls. */
	int64_t self, total;
	/* Nearly all of its total is in one own function that it calls. */
	bool only_passes_on;
};

struct breakdown {
	/* After and before focus and ignore. */
	int64_t total, unfiltered_total;
	int64_t incomplete;
	double observations;
	/* The event follows threads through their waits. */
	bool has_states;
	GArray *programs; /* struct program_share, the busiest first */

	/* The rest is about the busiest program, and leaves out what is idle. */
	int64_t states[THREAD_STATES];
	/* Of what is running. */
	int64_t parts[PARTS];
	GArray *functions; /* struct own_function, in no order */
	/* struct share, heaviest first: by the library at the leaf, and by marks such as [new
	 * Hash]. */
	GArray *libraries, *leaves;
};

/* It needs only the view's lens, and borrows from that. */
struct breakdown *breakdown_new(const struct view *view);
void breakdown_free(struct breakdown *breakdown);

/* NULL if the view is empty. */
const struct program_share *busiest_program(const struct breakdown *breakdown);
/* The one with the greatest self, or NULL. */
const struct own_function *costliest_function(const struct breakdown *breakdown);

typedef struct breakdown Breakdown;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Breakdown, breakdown_free)
