/* Which roots keep most of a heap alive, and through what. */
#pragma once

#include "analysis/findings.h"
#include "profile/heaps.h"

struct holding {
	/* Labels of the view: from the process to the root, and on while one holder has most of it.
	 */
	const uint32_t *labels;
	uint32_t root_depth, depth;
	int64_t value;
	/* The leaf that has most of what is below those labels, and its objects there. */
	uint32_t main_class;
	int64_t main_objects;
};

struct holdings {
	/* It has rows, which the view that was given need not have. */
	struct view *view;
	/* The heaviest first: struct holding, and struct share by the class without its brackets.
	 */
	GArray *roots, *classes;
	/* Summed over all heaps, whatever the view leaves out. */
	struct heap_facts facts;
};

struct holdings *holdings_new(const struct view *view);
void holdings_free(struct holdings *holdings);

/* Labels from up to depth, joined. The caller frees the result. */
char *holding_spell(const struct holdings *holdings, const struct holding *holding, uint32_t from,
		    uint32_t depth);
/* The same up to its root. It names the process only if there are several. */
char *holding_name(const struct holdings *holdings, const struct holding *holding);
/* The caller frees the result. */
char *class_of_leaf(const struct label *leaf);

/* As find_findings. */
GArray *find_heap_findings(const struct holdings *holdings);

typedef struct holdings Holdings;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Holdings, holdings_free)
