/*
 * A heap as objects and the references among them. A reader fills it in, in any order of objects,
 * and heap_to_profile works out who keeps what alive. It knows no runtime, and serves one thread.
 */
#pragma once

#include "base/failure.h"
#include "types.h"

/* docs/heap.md states these. */
enum {
	HEAP_MAX_OBJECTS = 1 << 28,
	HEAP_MAX_REFERENCES = 1 << 30,
	HEAP_MAX_NAMES = 1 << 22,
};

/* Objects and names have ids from 1, in the order that they were added. */
enum {
	HEAP_NONE
};

/* A class, or a variable. It must not hold the program's data, nor differ between two snapshots. */
struct heap_name {
	const char *text;
	/* NULL, or where it is defined. That tells whether it is the application's own. */
	const char *path;
	u32 line;
	/* The name that is shown just above it, such as the thread of a local variable. */
	u32 parent;
	/* It is a fact in brackets, such as [thread main], and no name of the program's. */
	bool is_mark;
	/* A class of the runtime's plumbing, such as a closure's cell: as a holder it is not shown.
	 */
	bool is_transparent;
};

/*
 * An object belongs to the first of these that leads to it, and the later ones do not count for it.
 * So a cache stays its constant's while a thread is using it.
 */
enum heap_hold {
	/* Variables, fields and elements. */
	HOLD_OF_PROGRAM,
	/* The frames of threads. */
	HOLD_OF_STACK,
	/* The runtime's own tables and caches, and words that only look like references. */
	HOLD_OF_RUNTIME,
};

/* What an object is if no root leads to it. */
enum heap_fate {
	/* It is left out. */
	FATE_GARBAGE,
	/* [holder unknown] */
	FATE_UNKNOWN,
	/* [unreachable cycle], unless its count of references shows an unseen holder. */
	FATE_CYCLE,
};

struct heap_graph;

struct heap_graph *heap_graph_new(void);
void heap_graph_free(struct heap_graph *graph);
/* False once a limit was met. From then on nothing is added, and new ids are HEAP_NONE. */
bool heap_graph_check(const struct heap_graph *graph, GError **error);

/* Copies it. Equal names have one id. It hashes the text, so keep the ids of frequent ones. */
u32 heap_add_name(struct heap_graph *graph, const struct heap_name *name);

/* The object at an address, which is added if it is new. Address 0 gives HEAP_NONE. */
u32 heap_object(struct heap_graph *graph, u64 address);
/* The same, but HEAP_NONE if it is new. */
u32 heap_find(const struct heap_graph *graph, u64 address);
/* Visiting ids up to this, as it grows, follows every reference. */
u32 heap_last_object(const struct heap_graph *graph);
u64 heap_address(const struct heap_graph *graph, u32 object);

/*
 * Says what an object is; the references that follow are its own. Its bytes include the buffers
 * that only it points to. False, and those references are ignored, if it was described before. A
 * reference to an object that is never described counts as one that could not be followed.
 */
bool heap_describe(struct heap_graph *graph, u32 object, u32 class_name, u64 bytes,
		   enum heap_fate fate);
/* The runtime's own count of references to the object that was described last. */
void heap_set_count(struct heap_graph *graph, u64 count);
/* From the object that was described last. The name is its variable's, or HEAP_NONE. */
void heap_refer(struct heap_graph *graph, u32 object, u32 name, enum heap_hold hold);
/* At any time. Of an object's names, one with a path is preferred, and then the shortest. */
void heap_add_root(struct heap_graph *graph, u32 object, u32 name, enum heap_hold hold);
/* Of the objects, those that were referred to and never described. */
double heap_undescribed_share(const struct heap_graph *graph);
/* For references that could not even be read. */
void heap_count_unfollowed(struct heap_graph *graph, u64 references);

typedef struct heap_graph HeapGraph;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapGraph, heap_graph_free)
