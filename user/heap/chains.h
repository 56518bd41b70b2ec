/*
 * Chains of holders, from a root down, each kept once. Repeats are folded, so that a list of a
 * million nodes or a deep tree makes a few short chains.
 */
#pragma once

#include "base/arena.h"
#include "types.h"

/* docs/heap.md states these. */
enum {
	MAX_CHAIN_LINKS = 48,
	MAX_CHAINS = 1 << 18,
};

/* The class of a holder and the name that it holds by. Either may be HEAP_NONE. */
struct link {
	u32 class_name, name;
};

struct chain {
	/* NULL above a root. */
	const struct chain *above;
	struct link link;
	u32 length;
};

struct chains {
	/* By a chain and a link, the chain that they make. */
	GHashTable *steps;
	struct arena storage;
	/* It ends a chain that has met a limit. */
	struct link too_deep;
};

struct chains chains_new(struct link too_deep);
void chains_clear(struct chains *chains);
/* It lives as long as the chains. */
const struct chain *chain_extend(struct chains *chains, const struct chain *chain,
				 struct link link);
