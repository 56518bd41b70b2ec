#include "heap/chains.h"

#include <stdbool.h>

static bool is_same(struct link a, struct link b)
{
	return a.class_name == b.class_name && a.name == b.name;
}

static guint hash_step(gconstpointer key)
{
	const struct chain *step = key;

	return hash_mix((u64)step->link.class_name << 32 | step->link.name, (gsize)step->above);
}

static gboolean steps_are_equal(gconstpointer left, gconstpointer right)
{
	const struct chain *a = left, *b = right;

	return a->above == b->above && is_same(a->link, b->link);
}

struct chains chains_new(struct link too_deep)
{
	return (struct chains){ g_hash_table_new(hash_step, steps_are_equal),
				.too_deep = too_deep };
}

void chains_clear(struct chains *chains)
{
	g_hash_table_unref(chains->steps);
	arena_clear(&chains->storage);
}

/*
 * The part of the chain that the link would only repeat, or NULL. A pair of links may come twice,
 * since a map of maps is no recursion.
 */
static const struct chain *repeated_part(const struct chain *chain, struct link link)
{
	const struct chain *latest = NULL;

	if (chain && is_same(chain->link, link))
		return chain;
	for (const struct chain *at = chain; at && at->above; at = at->above) {
		if (!is_same(at->link, link) || !is_same(at->above->link, chain->link))
			continue;
		if (latest)
			return latest;
		latest = at;
	}
	return NULL;
}

static const struct chain *find_or_add(struct chains *chains, struct chain step)
{
	const struct chain *found = g_hash_table_lookup(chains->steps, &step);

	if (found)
		return found;

	struct chain *kept = arena_take(&chains->storage, sizeof(*kept));

	*kept = step;
	found = repeated_part(step.above, step.link) ?: kept;
	g_hash_table_insert(chains->steps, kept, (gpointer)found);
	return found;
}

const struct chain *chain_extend(struct chains *chains, const struct chain *chain, struct link link)
{
	struct chain step = { chain, link, chain ? chain->length + 1 : 1 };
	const struct chain *found = g_hash_table_lookup(chains->steps, &step);

	if (found)
		return found;
	if (chain && (is_same(chain->link, chains->too_deep) || step.length > MAX_CHAIN_LINKS ||
		      g_hash_table_size(chains->steps) >= MAX_CHAINS))
		step.link = chains->too_deep;
	return find_or_add(chains, step);
}
