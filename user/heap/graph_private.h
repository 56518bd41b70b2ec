/* The graph as this folder's steps share it. Object 0 is the root of all roots. */
#pragma once

#include "base/memory_room.h"
#include "heap/graph.h"

struct heap_object {
	u64 bytes : 39;
	/* HEAP_NONE until it is described. */
	u64 class_name : 23;
	u64 fate : 2;
};

/* One that does not count is set to lead to object 0. */
struct heap_reference {
	u32 to;
	u32 name : 28;
	u32 hold : 3;
	/* Of its object's. */
	u32 is_last : 1;
};

struct heap_graph {
	u32 count, room;
	/* By object. first is an index of references, where 0 stands for none. */
	struct heap_object *objects;
	u32 *first;
	/* NULL unless the runtime counts references. */
	u32 *counts;
	/* By object too: the index by address, which is chained. */
	u64 *addresses;
	u32 *next, *buckets;
	u64 seed;

	struct heap_reference *references;
	u32 reference_count, reference_room;
	/* The object that takes references now, or HEAP_NONE. */
	u32 open;
	GArray *roots; /* struct heap_reference */
	u64 unfollowed;

	GPtrArray *names; /* struct heap_name */
	GHashTable *name_ids;
	GStringChunk *texts;
	const char *failure;
};

#define FOR_REFERENCES(reference, graph, object)                                                   \
	for (struct heap_reference *reference =                                                    \
		     (graph)->first[object] ? &(graph)->references[(graph)->first[object]] : NULL; \
	     (reference); (reference) = (reference)->is_last ? NULL : (reference) + 1)

static inline const struct heap_name *heap_name_of(const struct heap_graph *graph, u32 id)
{
	return graph->names->pdata[id];
}

/* graph.c */

/* Frees the index by address, after which no object can be added or found. */
void heap_drop_index(struct heap_graph *graph);
/* Makes the roots the references of object 0. */
void heap_attach_roots(struct heap_graph *graph);

/* reach.c */

struct heap_reach {
	/* By object: the name of the nearest root that leads to it. */
	u32 *nearest_root;
	/* Of the objects that are alive. */
	u64 references, unfollowed;
};

/* Gives roots to the objects that are alive without one, and cuts the references that do not count.
 */
struct heap_reach heap_settle(struct heap_graph *graph);

/* dominators.c */

/* Of the objects that the root leads to, numbered so that each comes after its dominator. */
struct dominators {
	u32 count;
	/* By that number: the object, and the number of its immediate dominator. */
	u32 *objects, *dominators;
};

struct dominators heap_dominators(const struct heap_graph *graph);
