/*
 * Lengauer and Tarjan's algorithm, in its simple form, with no recursion: a list may be millions
 * long. All but the first step goes by the objects' numbers in the order of a depth-first search.
 */
#include "heap/graph_private.h"

struct forest {
	/* In the search's tree at first. Compression moves it up, among the numbers from `linked`
	 * on. */
	u32 *ancestors;
	u32 linked;
	u32 *semis;
	/* The number with the least semidominator on the way to the ancestor. */
	u32 *labels;
	u32 *path;
};

/* The predecessors of number n are from starts[n] up to starts[n + 1]. */
struct predecessors {
	u32 *starts, *numbers;
};

/* Gives, by object, its number. The root's is 0, as is that of an object that is not reached. */
static u32 *search(const struct heap_graph *graph, struct dominators *out, u32 *parents)
{
	u32 *numbers = NEW_LARGE(u32, graph->count);
	/* By number: the next reference to follow. */
	g_autofree u32 *cursors = NEW_LARGE(u32, graph->count);

	out->objects[0] = parents[0] = 0;
	cursors[0] = graph->first[0];
	out->count = 1;
	for (u32 at = 0; at || cursors[0];) {
		if (!cursors[at]) {
			at = parents[at];
			continue;
		}

		const struct heap_reference *reference = &graph->references[cursors[at]];

		cursors[at] = reference->is_last ? 0 : cursors[at] + 1;
		if (!reference->to || numbers[reference->to])
			continue;
		parents[out->count] = at;
		at = numbers[reference->to] = out->count++;
		out->objects[at] = reference->to;
		cursors[at] = graph->first[reference->to];
	}
	return numbers;
}

static struct predecessors list_predecessors(const struct heap_graph *graph,
					     const struct dominators *order, const u32 *numbers)
{
	u32 *starts = NEW_LARGE(u32, order->count + 1);

	for (u32 from = 0; from < order->count; from++)
		FOR_REFERENCES (reference, graph, order->objects[from])
			starts[numbers[reference->to]] += reference->to != 0;
	for (u32 at = 0; at < order->count; at++)
		starts[at + 1] += starts[at];

	struct predecessors out = { starts, NEW_LARGE(u32, starts[order->count] + 1) };

	for (u32 from = 0; from < order->count; from++)
		FOR_REFERENCES (reference, graph, order->objects[from])
			if (reference->to)
				out.numbers[--starts[numbers[reference->to]]] = from;
	return out;
}

/* The number with the least semidominator among this one and its linked ancestors. */
static u32 evaluate(struct forest *forest, u32 number)
{
	u32 depth = 0;

	if (number < forest->linked)
		return number;
	for (u32 at = number; forest->ancestors[at] >= forest->linked; at = forest->ancestors[at])
		forest->path[depth++] = at;
	while (depth--) {
		u32 at = forest->path[depth], above = forest->ancestors[at];

		if (forest->semis[forest->labels[above]] < forest->semis[forest->labels[at]])
			forest->labels[at] = forest->labels[above];
		forest->ancestors[at] = forest->ancestors[above];
	}
	return forest->labels[number];
}

/*
 * Gives a dominator, or one that has the same, to each number whose semidominator this is. Until
 * then, their places in `dominators` chain them.
 */
static void empty_bucket(struct forest *forest, u32 first, u32 semi, u32 *dominators)
{
	for (u32 at = first, next; at; at = next) {
		u32 least = evaluate(forest, at);

		next = dominators[at];
		dominators[at] = forest->semis[least] < semi ? least : semi;
	}
}

static void find_dominators(struct dominators *out, u32 *parents, const struct predecessors *from)
{
	g_autofree u32 *semis = NEW_LARGE(u32, out->count), *labels = NEW_LARGE(u32, out->count);
	g_autofree u32 *path = NEW_LARGE(u32, out->count), *buckets = NEW_LARGE(u32, out->count);
	struct forest forest = { parents, out->count, semis, labels, path };

	for (u32 at = 0; at < out->count; at++)
		semis[at] = labels[at] = at;
	for (u32 at = out->count - 1; at; forest.linked = at--) {
		empty_bucket(&forest, buckets[at], at, out->dominators);
		for (u32 i = from->starts[at]; i < from->starts[at + 1]; i++) {
			u32 semi = semis[evaluate(&forest, from->numbers[i])];

			semis[at] = MIN(semis[at], semi);
		}
		out->dominators[at] = buckets[semis[at]];
		buckets[semis[at]] = at;
	}
	empty_bucket(&forest, buckets[0], 0, out->dominators);
	out->dominators[0] = 0;
	for (u32 at = 1; at < out->count; at++)
		if (out->dominators[at] != semis[at])
			out->dominators[at] = out->dominators[out->dominators[at]];
}

struct dominators heap_dominators(const struct heap_graph *graph)
{
	struct dominators out = { .objects = NEW_LARGE(u32, graph->count) };
	g_autofree u32 *parents = NEW_LARGE(u32, graph->count);
	u32 *numbers = search(graph, &out, parents);
	struct predecessors predecessors = list_predecessors(graph, &out, numbers);

	/* Its memory serves again. */
	out.dominators = numbers;
	find_dominators(&out, parents, &predecessors);
	g_free(predecessors.starts);
	g_free(predecessors.numbers);
	return out;
}
