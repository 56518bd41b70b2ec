#include "view/call_graph.h"

#include "view/call_tree.h"

struct counted_call {
	struct call call;
	/* How many times it is on the path to the node being visited. */
	uint32_t active;
};

enum {
	CACHE_SLOTS = 1 << 17
};

struct counter {
	GHashTable *calls;
	/* In front of the table, by hash: there is a lookup for every node of the tree. */
	struct counted_call **cache;
	struct arena storage;
	/* By label id. */
	uint32_t *functions, *active;
	int count_index;
};

static guint call_hash(gconstpointer key)
{
	const struct call *call = key;

	return (((uint64_t)call->site << 32 | call->callee) * 0x9e3779b97f4a7c15ULL) >> 32;
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return ORDER(a->site, b->site) ?: ORDER(a->callee, b->callee);
}

static gboolean call_equal(gconstpointer a, gconstpointer b)
{
	return compare_calls(a, b) == 0;
}

static struct counted_call *find_call(struct counter *counter, uint32_t site, uint32_t callee)
{
	struct call wanted = { site, callee };
	struct counted_call **slot = &counter->cache[call_hash(&wanted) % CACHE_SLOTS];

	if (*slot && (*slot)->call.site == site && (*slot)->call.callee == callee)
		return *slot;
	*slot = g_hash_table_lookup(counter->calls, &wanted);
	if (!*slot) {
		*slot = arena_take(&counter->storage, sizeof(**slot));
		**slot = (struct counted_call){ wanted };
		g_hash_table_add(counter->calls, *slot);
	}
	return *slot;
}

static void enter(struct tree_node *node, void *context)
{
	struct counter *counter = context;
	uint32_t function = counter->functions[node->label];

	counter->active[function]++;
	if (node->depth) {
		struct counted_call *counted = find_call(counter, node[-1].label, function);

		counted->active++;
		node->data = counted;
	}
}

static void leave(const struct tree_node *node, void *context)
{
	struct counter *counter = context;
	struct counted_call *counted = node->data;
	bool outermost = --counter->active[counter->functions[node->label]] == 0;

	if (!counted)
		return;
	counted->call.self += node->self;
	if (--counted->active == 0)
		counted->call.total += node->total;
	if (outermost)
		counted->call.outermost += node->total;
	if (node->row && counter->count_index >= 0)
		counted->call.count += node->row->values[counter->count_index];
}

static void list_calls(struct call_graph *graph, GHashTable *calls, guint label_count)
{
	GHashTableIter iterator;
	guint count = 0;

	graph->calls = g_new0(struct call, g_hash_table_size(calls) + 1);
	graph->first_call = g_new0(guint, label_count + 1);
	g_hash_table_iter_init(&iterator, calls);
	for (gpointer call; g_hash_table_iter_next(&iterator, &call, NULL);)
		graph->calls[count++] = *(struct call *)call;
	qsort(graph->calls, count, sizeof(struct call), compare_calls);
	for (guint i = 0; i < count; i++)
		graph->first_call[graph->calls[i].site + 1]++;
	for (guint site = 0; site < label_count; site++)
		graph->first_call[site + 1] += graph->first_call[site];
}

struct call_graph *call_graph_new(const struct view *view, unsigned value_index)
{
	struct call_graph *graph = g_new(struct call_graph, 1);
	g_autoptr(GHashTable) calls = g_hash_table_new(call_hash, call_equal);
	g_autofree struct counted_call **cache = g_new0(struct counted_call *, CACHE_SLOTS);
	g_autofree uint32_t *functions = g_new(uint32_t, view->labels->len);
	g_autofree uint32_t *active = g_new0(uint32_t, view->labels->len);
	struct counter counter = { calls,     cache,  { 0 },
				   functions, active, profile_find_value(view->profile, "calls") };

	for (guint i = 0; i < view->labels->len; i++)
		functions[i] = view_label(view, i)->function;
	walk_call_tree(view, value_index, &(struct tree_visitor){ enter, leave, &counter });
	list_calls(graph, calls, view->labels->len);
	arena_clear(&counter.storage);
	graph->functions = weigh_functions(view, value_index);
	graph->sites = weigh_labels(view, value_index);
	return graph;
}

void call_graph_free(struct call_graph *graph)
{
	g_free(graph->functions);
	g_free(graph->sites);
	g_free(graph->calls);
	g_free(graph->first_call);
	g_free(graph);
}

uint32_t function_end(const struct view *view, uint32_t function)
{
	uint32_t end = function;

	while (end < view->labels->len && view_label(view, end)->function == function)
		end++;
	return end;
}

static int by_label(const void *left, const void *right)
{
	return ORDER(((const struct weight *)left)->label, ((const struct weight *)right)->label);
}

GArray *call_graph_callees(const struct call_graph *graph, const struct view *view,
			   uint32_t function)
{
	GArray *callees = g_array_new(FALSE, FALSE, sizeof(struct weight));
	guint end = graph->first_call[function_end(view, function)], count = 0;

	for (guint i = graph->first_call[function]; i < end; i++)
		g_array_append_vals(
			callees,
			&(struct weight){ graph->calls[i].callee, .total = graph->calls[i].total },
			1);
	g_array_sort(callees, by_label);

	struct weight *all = (struct weight *)callees->data;

	for (guint i = 0; i < callees->len; i++) {
		if (count && all[count - 1].label == all[i].label)
			all[count - 1].total += all[i].total;
		else
			all[count++] = all[i];
	}
	g_array_sort(g_array_set_size(callees, count), by_total_weight);
	return callees;
}
