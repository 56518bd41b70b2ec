#include "heap/holders.h"

#include "base/short_path.h"
#include "heap/chains.h"
#include "heap/graph_private.h"

/* The objects of one class under one chain. */
struct tally {
	const struct chain *chain;
	u32 class_name;
	int64_t values[PROFILE_MAX_VALUES];
};

struct builder {
	struct heap_graph *graph;
	const struct heap_origin *origin;
	struct profile *profile;
	GRegex *library_folders;
	struct chains chains;
	struct link several_holders;
	GHashTable *tally_set;
	GPtrArray *tallies;
};

struct profile *heap_profile_new(void)
{
	static const struct value_type values[] = {
		[HEAP_BYTES] = { "bytes", "bytes" },
		[HEAP_OBJECTS] = { "objects", "count" },
	};

	return profile_new(HEAP_EVENT, values, G_N_ELEMENTS(values));
}

static guint hash_tally(gconstpointer key)
{
	const struct tally *tally = key;

	return hash_mix(tally->class_name, (gsize)tally->chain);
}

static gboolean tallies_are_equal(gconstpointer left, gconstpointer right)
{
	const struct tally *a = left, *b = right;

	return a->chain == b->chain && a->class_name == b->class_name;
}

static void count_object(struct builder *builder, const struct chain *chain,
			 struct heap_object object)
{
	struct tally key = { chain, object.class_name };
	struct tally *tally = g_hash_table_lookup(builder->tally_set, &key);

	if (!tally) {
		tally = g_memdup2(&key, sizeof(key));
		g_hash_table_add(builder->tally_set, tally);
		g_ptr_array_add(builder->tallies, tally);
	}
	tally->values[HEAP_BYTES] =
		MIN(tally->values[HEAP_BYTES] + (int64_t)object.bytes, PROFILE_MAX_TOTAL);
	tally->values[HEAP_OBJECTS]++;
}

/* By object: the first name by which its dominator itself refers to it. */
static u32 *find_names(const struct heap_graph *graph, const struct dominators *tree)
{
	g_autofree u32 *holders = NEW_LARGE(u32, graph->count);
	u32 *names = NEW_LARGE(u32, graph->count);

	for (u32 at = 0; at < tree->count; at++)
		holders[tree->objects[at]] = tree->objects[tree->dominators[at]];
	for (u32 at = 0; at < tree->count; at++)
		FOR_REFERENCES (reference, graph, tree->objects[at])
			if (holders[reference->to] == tree->objects[at] && !names[reference->to])
				names[reference->to] = reference->name;
	return names;
}

/* What several roots share is shown under the nearest, which gives a place to start looking. */
static const struct chain *chain_of_root(struct builder *builder, u32 name, u32 nearest)
{
	const struct heap_name *root = heap_name_of(builder->graph, nearest);
	const struct chain *above =
		name || is_unheld_mark(root->text)
			? NULL
			: chain_extend(&builder->chains, NULL, builder->several_holders);

	return chain_extend(&builder->chains, above, (struct link){ .name = name ?: nearest });
}

static const struct chain *chain_below(struct builder *builder, const struct chain *chain,
				       struct link link, u32 class_name)
{
	/* The nodes of a list or a tree stand side by side. */
	if (link.name && !heap_name_of(builder->graph, link.name)->is_mark &&
	    link.class_name == class_name &&
	    !heap_name_of(builder->graph, class_name)->is_transparent)
		return chain;
	if (heap_name_of(builder->graph, link.class_name)->is_transparent)
		link.class_name = HEAP_NONE;
	return link.class_name || link.name ? chain_extend(&builder->chains, chain, link) : chain;
}

static void count_objects(struct builder *builder, const u32 *nearest_root)
{
	const struct heap_graph *graph = builder->graph;
	struct dominators tree = heap_dominators(graph);
	g_autofree u32 *names = find_names(graph, &tree);
	g_autofree const struct chain **chains = NEW_LARGE(const struct chain *, tree.count);

	for (u32 at = 1; at < tree.count; at++) {
		u32 id = tree.objects[at], above = tree.dominators[at];
		struct link link = { graph->objects[tree.objects[above]].class_name, names[id] };

		chains[at] = above ? chain_below(builder, chains[above], link,
						 graph->objects[id].class_name)
				   : chain_of_root(builder, names[id], nearest_root[id]);
		count_object(builder, chains[at], graph->objects[id]);
	}
	g_free(tree.objects);
	g_free(tree.dominators);
}

static u32 frame_of(const struct builder *builder, const struct heap_name *name)
{
	struct frame frame = { FRAME_MARK, .name = name->text };

	if (!name->is_mark)
		frame = (struct frame){ FRAME_LANGUAGE,
					0,
					name->text,
					builder->origin->language,
					short_path(name->path ?: "", builder->library_folders),
					name->path,
					name->line,
					name->path ? MAX(name->line, 1) : 0 };
	return profile_add_frame(builder->profile, &frame);
}

/* A variable of a class is in that class's file. frames holds, by link, a frame's id plus one. */
static void prepend_name(const struct builder *builder, u32 id, u32 class_id, GHashTable *frames,
			 GArray *stack)
{
	for (; id; id = heap_name_of(builder->graph, id)->parent) {
		gpointer key = GSIZE_TO_POINTER((u64)class_id << 32 | id);
		u32 frame = GPOINTER_TO_UINT(g_hash_table_lookup(frames, key));

		if (!frame) {
			struct heap_name name = *heap_name_of(builder->graph, id);

			if (class_id && !name.path)
				name.path = heap_name_of(builder->graph, class_id)->path;
			frame = frame_of(builder, &name) + 1;
			g_hash_table_insert(frames, key, GUINT_TO_POINTER(frame));
		}
		g_array_prepend_vals(stack, &(u32){ frame - 1 }, 1);
	}
}

static void add_samples(const struct builder *builder, u32 thread)
{
	g_autoptr(GHashTable) frames = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(u32));

	for (guint i = 0; i < builder->tallies->len; i++) {
		const struct tally *tally = builder->tallies->pdata[i];
		g_autofree char *leaf = g_strconcat(
			LIVE_MARK, heap_name_of(builder->graph, tally->class_name)->text, "]",
			NULL);

		g_array_set_size(stack, 1);
		g_array_index(stack, u32, 0) =
			frame_of(builder, &(struct heap_name){ leaf, .is_mark = true });
		for (const struct chain *chain = tally->chain; chain; chain = chain->above) {
			prepend_name(builder, chain->link.name, chain->link.class_name, frames,
				     stack);
			prepend_name(builder, chain->link.class_name, HEAP_NONE, frames, stack);
		}
		profile_add_sample(
			builder->profile, thread,
			profile_add_stack(builder->profile, (u32 *)stack->data, stack->len),
			tally->values);
	}
}

static struct link mark_link(struct heap_graph *graph, const char *text)
{
	return (struct link){ .name = heap_add_name(graph,
						    &(struct heap_name){ text, .is_mark = true }) };
}

bool heap_to_profile(struct heap_graph *graph, const struct heap_origin *origin,
		     struct profile *profile, GError **error)
{
	if (!heap_graph_check(graph, error))
		return false;
	heap_drop_index(graph);

	struct link too_deep = mark_link(graph, DEEPER_HOLDERS);
	struct link several_holders = mark_link(graph, SEVERAL_HOLDERS);
	struct heap_reach reach = heap_settle(graph);
	g_autofree u32 *nearest_root = reach.nearest_root;

	if (!heap_graph_check(graph, error))
		return false;

	g_autoptr(GRegex) library_folders =
		origin->library_folders ? g_regex_new(origin->library_folders, G_REGEX_RAW, 0, NULL)
					: NULL;
	g_autoptr(GHashTable) tally_set = g_hash_table_new(hash_tally, tallies_are_equal);
	g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(g_free);
	struct builder builder = {
		graph,           origin,    profile, library_folders, chains_new(too_deep),
		several_holders, tally_set, tallies
	};
	struct heap_facts facts = origin->facts;

	facts.references = (int64_t)reach.references;
	facts.unfollowed = (int64_t)reach.unfollowed;
	count_objects(&builder, nearest_root);
	add_samples(&builder, heap_add_thread(profile, &origin->thread, &facts));
	chains_clear(&builder.chains);
	return true;
}
