/* What is particular to the profile of a heap: its values, its marks, and facts in its labels. */
#pragma once

#include "profile/profile.h"

#define HEAP_EVENT "heap"
#define GROWTH_EVENT "heap-growth"

/* A class and a bracket follow. It ends every stack. */
#define LIVE_MARK "[live "
#define HOLDER_UNKNOWN "[holder unknown]"
#define UNREACHABLE_CYCLE "[unreachable cycle]"
#define SEVERAL_HOLDERS "[several holders]"
#define DEEPER_HOLDERS "[deeper holders]"

enum {
	HEAP_BYTES,
	HEAP_OBJECTS
};

/* Of one heap, which is a thread of the profile. 0 is unknown. */
struct heap_facts {
	/* The process's anonymous memory, resident or swapped out, in bytes. */
	int64_t resident;
	/* Those of the live objects; and how many of them led to nothing that could be read. */
	int64_t references, unfollowed;
	/* In a profile of growth: bytes at the first snapshot, and those of the objects at the
	 * second. */
	int64_t resident_before, live_before, live_after;
};

/* Of a snapshot, or of the growth between two. */
bool profile_is_heap(const struct profile *profile);
/* Whether it is one of the two marks for what no root leads to. */
bool is_unheld_mark(const char *name);

uint32_t heap_add_thread(struct profile *profile, const struct thread *thread,
			 const struct heap_facts *facts);
struct heap_facts heap_facts_of(const struct thread *thread);
/* The sums over its heaps. A process's memory counts once, though it may have two runtimes. */
struct heap_facts heap_facts_in_all(const struct profile *profile);
