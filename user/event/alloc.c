/* -e alloc, with or without --live */
#include "event/alloc.h"

#include <math.h>

#include "trigger/live.h"
#include "trigger/probe/runtime_events.h"

enum {
	/* From here on the breakpoints cost more than the walks. */
	DEFAULT_INTERVAL = 64,
	/* The whole table is gone through after each collection. */
	MAX_LIVE_OBJECTS = 1 << 19,
	MAX_DYING_SITES = 1 << 16,
	/* Past these, the one that has been idle longest starts its accounts again. */
	MAX_REFILLING_PROCESSES = 2048,
	TOLERATED_POINTS = 3,
};

static const struct probe_plan plan = { find_in_runtimes, explain_in_runtimes,
					"-e malloc works for any process" };

static const struct probe_plan live_plan = {
	find_in_runtimes, explain_in_runtimes,
	"'wholestack heap -p PID' shows what is alive and who holds it, and -e rss where any process grows"
};

static const struct event_type live_event;

static bool parse(struct event *event, G_GNUC_UNUSED GError **error)
{
	if (event->keeps_live)
		event->type = &live_event;
	return true;
}

static void configure_live(G_GNUC_UNUSED const struct event *event, struct kernel *kernel)
{
	kernel_size_map(kernel, "live_objects", MAX_LIVE_OBJECTS);
	kernel_size_map(kernel, "site_deaths", MAX_DYING_SITES);
}

static void configure(const struct event *event, struct kernel *kernel)
{
	*kernel_variable(kernel, u32, "alloc_has_interval") = event->has_interval;
	kernel_size_map(kernel, "process_refills", MAX_REFILLING_PROCESSES);
}

static void note_coarseness(const struct kernel *kernel, const struct refills *all,
			    struct feedback *feedback)
{
	/* Nearly every hit was of an object that was probed by itself. */
	u64 probed = kernel_variable(kernel, struct probe_meter, "probe_meter")->hits;
	double repeats = (double)all->samples / (double)all->new_samples;
	/* Two standard errors of a share of one half, where they are largest. */
	double points = 100 *
			sqrt((double)all->squares * repeats + (double)probed * DEFAULT_INTERVAL) /
			(double)(all->weights + probed);
	bool is_in_step = points > TOLERATED_POINTS && repeats > 2;

	feedback_note(
		feedback,
		"%sobjects came too fast to go on probing each one, so 1 in %llu was then taken, "
		"and a share may be off by %.0f points%s: -i %d is finer, but makes the target "
		"several times slower",
		is_in_step ? "warning: " : "", all->weights / all->samples, ceil(points),
		is_in_step ? ", as a loop kept giving the same few samples" : "", DEFAULT_INTERVAL);
}

/* Holds the stacks that wait for their class, and says in the end how coarse the samples were. */
static void collect_refills(struct kernel *kernel, struct sample_store *store,
			    struct feedback *feedback)
{
	g_autoptr(GArray) processes = kernel_map_values(kernel, "process_refills");
	struct refills all = { 0 };

	for (guint i = 0; i < processes->len; i++) {
		const struct refills *refills = &g_array_index(processes, struct refills, i);

		if (refills->object)
			store_hold(store, refills->key.stack, 0);
		all.samples += refills->samples;
		all.new_samples += refills->new_samples;
		all.weights += refills->weights;
		all.squares += refills->squares;
	}
	if (feedback && all.new_samples)
		note_coarseness(kernel, &all, feedback);
}

static void name_leaf(G_GNUC_UNUSED u64 leaf, const struct raw_symbol *symbol,
		      struct profile *profile, GArray *ids)
{
	g_autofree char *name =
		symbol ? runtime_of_kind(symbol->runtime)->probes->name_class(symbol) : NULL;

	if (name)
		append_mark(profile, ids, "[new %s]", name);
}

/* What became of the sampled objects of one site. */
struct fates {
	u64 survivors, deaths;
	/* Those that no collection has met yet. */
	u64 young;
};

static struct fates *fates_of(const struct kernel *kernel, GHashTable *sites,
			      const struct live_object *object)
{
	u64 site = site_of(&object->key);
	struct fates *fates = g_hash_table_lookup(sites, GSIZE_TO_POINTER(site));

	if (!fates) {
		fates = g_new0(struct fates, 1);
		kernel_map_get(kernel, "site_deaths", &site, &fates->deaths);
		g_hash_table_insert(sites, GSIZE_TO_POINTER(site), fates);
	}
	return fates;
}

/* Of a site's young objects, as large a share is taken to live as has of its older ones. */
static bool takes_next_young(struct fates *fates)
{
	u64 judged = fates->survivors + fates->deaths;
	u64 before = fates->young++ * fates->survivors + judged / 2;

	return !judged || (before + fates->survivors) / judged > before / judged;
}

static void note_gaps(const struct kernel *kernel, struct feedback *feedback, u64 scale)
{
	struct live_gaps gaps = *kernel_variable(kernel, struct live_gaps, "alloc_gaps");

	if (gaps.lost)
		feedback_note(feedback,
			      "warning: %llu objects were not followed, as %d samples were held "
			      "already: raise -i",
			      gaps.lost * scale, MAX_LIVE_OBJECTS);
	if (gaps.unseen)
		feedback_note(feedback,
			      "%llu objects are not counted as live, as their allocator did not "
			      "return them",
			      gaps.unseen * scale);
	if (gaps.displaced)
		feedback_note(
			feedback,
			"warning: the heap was compacted, and this build's moves cannot be "
			"followed: %llu objects that count as dead may have moved, and others "
			"may have taken dead ones' places: record without compaction",
			gaps.displaced * scale);
}

/* Takes the objects of processes that are gone out of both. Gives their bytes. */
static u64 remove_ended(const struct kernel *kernel, GArray *objects)
{
	g_autoptr(GHashTable) epochs = holding_epochs(kernel);
	u64 bytes = 0;

	for (guint i = objects->len; i--;) {
		const struct live_object *object = &g_array_index(objects, struct live_object, i);

		if (g_hash_table_contains(epochs, GSIZE_TO_POINTER(object->place.epoch)))
			continue;
		bytes += object->bytes;
		kernel_map_delete(kernel, "live_objects", &object->place);
		g_array_remove_index_fast(objects, i);
	}
	return bytes;
}

/* Each profile shows what is alive at its end, of all that was made since the start. */
static void add_live_objects(struct kernel *kernel, struct sample_store *store,
			     struct feedback *feedback)
{
	g_autoptr(GArray) objects = kernel_map_values(kernel, "live_objects");
	g_autoptr(GHashTable) sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	s64 scale = kernel_variable(kernel, struct settings, "settings")->interval;
	u64 ended_bytes = remove_ended(kernel, objects), young = 0, taken = 0;
	const struct live_object *first = (const struct live_object *)objects->data;

	for (guint i = 0; i < objects->len; i++)
		fates_of(kernel, sites, &first[i])->survivors += first[i].has_survived;
	for (guint i = 0; i < objects->len; i++) {
		young += !first[i].has_survived;
		if (!first[i].has_survived &&
		    !takes_next_young(fates_of(kernel, sites, &first[i]))) {
			store_hold(store, first[i].key.stack, first[i].key.leaf);
			continue;
		}
		taken += !first[i].has_survived;
		store_add_count(store, &first[i].key,
				&(struct amount){ .values = { scale, scale * first[i].bytes } });
	}
	if (!feedback)
		return;
	if (young)
		feedback_note(
			feedback,
			"%llu objects have not been through a collection yet: %llu of them "
			"count as live, going by what became of older ones from the same stacks",
			young * scale, taken * scale);
	note_gaps(kernel, feedback, scale);
	note_ended(feedback, ended_bytes * scale);
}

const struct event_type alloc_event = {
	.name = "alloc",
	.values = { { "objects", "count" } },
	.interval = DEFAULT_INTERVAL,
	.has_live = true,
	.forgets = FORGETS_STACKS,
	.when_empty = "the target made too few objects: record for longer, or lower -i",
	.trigger = &probe_trigger,
	.program = "on_alloc",
	.plan = &plan,
	.parse = parse,
	.configure = configure,
	.collect = collect_refills,
	.name_leaf = name_leaf,
};

static const struct event_type live_event = {
	.name = "alloc",
	.values = { { "live_objects", "count" },
		    { "live_bytes", "bytes" },
		    { "objects", "count" },
		    { "bytes", "bytes" } },
	.interval = DEFAULT_INTERVAL,
	.forgets = FORGETS_STACKS,
	.when_empty = "the target made too few objects: record for longer, or lower -i",
	.trigger = &probe_trigger,
	.program = "on_object",
	.plan = &live_plan,
	.configure = configure_live,
	.collect = add_live_objects,
	.name_leaf = name_leaf,
};
