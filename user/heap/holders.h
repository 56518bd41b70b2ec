/* A heap as a profile: its stacks are the dominator tree, in the program's own names. */
#pragma once

#include "heap/graph.h"
#include "profile/heaps.h"

struct heap_origin {
	/* Its labels are added to. */
	struct thread thread;
	/* The module of its frames, and as in struct runtime, where its libraries live. */
	const char *language, *library_folders;
	/* Those that are known. The share that was not followed is added. */
	struct heap_facts facts;
};

/* An empty one, for heap_to_profile. */
struct profile *heap_profile_new(void);

/* Adds the objects that are alive. The graph is then good only for freeing. */
bool heap_to_profile(struct heap_graph *graph, const struct heap_origin *origin,
		     struct profile *profile, GError **error);
