/* Which objects are alive, and by what kind of hold. */
#include <string.h>

#include "heap/graph_private.h"
#include "profile/heaps.h"

/* An object's level is the first enum heap_hold that leads to it, or one of these. */
enum {
	LEVEL_UNKNOWN = HOLD_OF_RUNTIME + 1,
	LEVEL_CYCLE,
	UNREACHED,
	/* Unreached, and met by the search for the sources of what is. */
	LISTED,
};

struct search {
	struct heap_graph *graph;
	u8 *levels;
	u32 *nearest_root;
	/* The objects that were reached, in that order. Those from `done` on are yet to be
	 * followed. */
	u32 *queue, queued, done;
};

static bool is_unreached(const struct search *search, u32 object)
{
	return search->levels[object] >= UNREACHED && search->graph->objects[object].class_name;
}

static void reach(struct search *search, u32 object, unsigned level, u32 root)
{
	if (!is_unreached(search, object))
		return;
	search->levels[object] = level;
	search->nearest_root[object] = root;
	search->queue[search->queued++] = object;
}

static void spread(struct search *search, unsigned level)
{
	for (; search->done < search->queued; search->done++) {
		u32 object = search->queue[search->done];

		FOR_REFERENCES (reference, search->graph, object)
			if (reference->hold <= level)
				reach(search, reference->to, level, search->nearest_root[object]);
	}
}

static gint preferred_first(gconstpointer left, gconstpointer right, gpointer graph)
{
	const struct heap_name *a = heap_name_of(graph,
						 ((const struct heap_reference *)left)->name),
			       *b = heap_name_of(graph,
						 ((const struct heap_reference *)right)->name);

	return a == b ? 0
		      : a->is_mark - b->is_mark ?: !a->path - !b->path ?: (int)strlen(a->text) - (int)strlen(b->text) ?: strcmp(a->text, b->text);
}

static void follow_roots(struct search *search, enum heap_hold hold)
{
	const GArray *roots = search->graph->roots;

	for (guint i = 0; i < roots->len; i++) {
		const struct heap_reference *root = &g_array_index(roots, struct heap_reference, i);

		if (root->hold == hold)
			reach(search, root->to, hold, root->name);
	}
	/* What was reached before may have references of this kind. */
	search->done = 0;
	spread(search, hold);
}

static void adopt(struct search *search, u32 object, unsigned level, u32 name)
{
	if (!is_unreached(search, object))
		return;
	g_array_append_vals(search->graph->roots, &(struct heap_reference){ object, name, level },
			    1);
	reach(search, object, level, name);
}

/* Only what is unreached can refer to what is unreached. Any other count is an unseen holder's. */
static void adopt_overcounted(struct search *search, u32 name)
{
	struct heap_graph *graph = search->graph;

	for (u32 object = 1; object < graph->count; object++)
		if (is_unreached(search, object))
			FOR_REFERENCES (reference, graph, object)
				graph->counts[reference->to] -= graph->counts[reference->to] > 0;
	for (u32 object = 1; object < graph->count; object++)
		if (graph->counts[object])
			adopt(search, object, LEVEL_UNKNOWN, name);
	spread(search, LEVEL_UNKNOWN);
	g_clear_pointer(&graph->counts, g_free);
}

/* Appends what is unreached and comes from this object, each after all that it leads to. */
static void list_from(struct search *search, u32 start, GArray *path, GArray *list)
{
	const struct heap_graph *graph = search->graph;

	struct step {
		u32 object, reference;
	} step = { start, graph->first[start] };

	search->levels[start] = LISTED;
	for (;;) {
		if (!step.reference) {
			g_array_append_val(list, step.object);
			if (!path->len)
				return;
			step = g_array_index(path, struct step, path->len - 1);
			g_array_set_size(path, path->len - 1);
			continue;
		}

		const struct heap_reference *reference = &graph->references[step.reference];

		step.reference = reference->is_last ? 0 : step.reference + 1;
		if (search->levels[reference->to] == UNREACHED) {
			search->levels[reference->to] = LISTED;
			g_array_append_val(path, step);
			step = (struct step){ reference->to, graph->first[reference->to] };
		}
	}
}

/* Taken in the reverse of that order, an object is adopted only if no other of its fate leads to
 * it. */
static void adopt_sources(struct search *search, enum heap_fate fate, unsigned level, u32 name)
{
	const struct heap_graph *graph = search->graph;
	g_autoptr(GArray) path = g_array_new(FALSE, FALSE, 2 * sizeof(u32));
	g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(u32));

	for (u32 object = 1; object < graph->count; object++)
		if (search->levels[object] == UNREACHED && graph->objects[object].fate == fate)
			list_from(search, object, path, list);
	for (guint i = list->len; i--;) {
		adopt(search, g_array_index(list, u32, i), level, name);
		spread(search, level);
	}
}

static void cut_references(const struct search *search, u32 object, struct heap_reach *out)
{
	FOR_REFERENCES (reference, search->graph, object) {
		out->references++;
		out->unfollowed += !search->graph->objects[reference->to].class_name;
		if (MAX(search->levels[object], reference->hold) != search->levels[reference->to])
			reference->to = 0;
	}
}

struct heap_reach heap_settle(struct heap_graph *graph)
{
	u32 unknown = heap_add_name(graph, &(struct heap_name){ HOLDER_UNKNOWN, .is_mark = true });
	u32 cycle = heap_add_name(graph, &(struct heap_name){ UNREACHABLE_CYCLE, .is_mark = true });
	g_autofree u8 *levels = memset(g_malloc(graph->count), UNREACHED, graph->count);
	g_autofree u32 *queue = NEW_LARGE(u32, graph->count);
	struct heap_reach out = { NEW_LARGE(u32, graph->count), graph->unfollowed,
				  graph->unfollowed };
	struct search search = { graph, levels, out.nearest_root, queue };

	levels[0] = HOLD_OF_PROGRAM;
	g_array_sort_with_data(graph->roots, preferred_first, graph);
	for (enum heap_hold hold = HOLD_OF_PROGRAM; hold <= HOLD_OF_RUNTIME; hold++)
		follow_roots(&search, hold);
	if (graph->counts)
		adopt_overcounted(&search, unknown);
	adopt_sources(&search, FATE_UNKNOWN, LEVEL_UNKNOWN, unknown);
	adopt_sources(&search, FATE_CYCLE, LEVEL_CYCLE, cycle);
	heap_attach_roots(graph);
	for (u32 object = 0; object < graph->count; object++)
		if (levels[object] < UNREACHED)
			cut_references(&search, object, &out);
	return out;
}
