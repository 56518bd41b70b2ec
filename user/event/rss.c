/* -e rss: keeps the place of each sample of growth, until the memory there is given back. */
#include <linux/perf_event.h>

#include "event/rss.h"
#include "trigger/hits.h"
#include "trigger/live.h"

enum {
	/* In pages: a stack for about every 128 kB. */
	DEFAULT_INTERVAL = 32,
	MAX_PLACES = 1 << 20,
	MAX_SPACES = 1 << 13,
	MAX_CPU_PARTS = 1 << 15,
};

/* So many bytes are taken to be in memory for as long as the page at this address is. */
struct place {
	struct address_key at;
	u64 bytes;
	struct count_key key;
};

struct ledger {
	struct trigger_options options;
	/* A counter_trigger, for the faults. */
	void *faults;
	/* A set of struct place, in order. */
	GTree *places;
	/* Growth that is at no one place gets addresses that no process has. */
	u64 spare_address;
	u64 unfollowed_bytes;
	bool has_stopped;
};

static gint compare_places(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer context)
{
	const struct address_key *a = left, *b = right;

	return ORDER(a->epoch, b->epoch) ?: ORDER(a->address, b->address);
}

/* Takes over the place. One that was at its address is gone, since that page is new. */
static void put(struct ledger *self, struct place *place)
{
	g_tree_replace(self->places, place, place);
}

/* Large growth is spread over its range, so that it can be given back in parts. */
static void add_growth(struct ledger *self, const struct rss_change *change)
{
	u64 page = getpagesize();
	u64 pages = change->bytes / page, range = change->length / page;
	u64 count = MAX(MIN(pages / self->options.event->interval, range), 1);
	u64 start = range ? change->start.address : self->spare_address++;

	if (g_tree_nnodes(self->places) + count > MAX_PLACES) {
		self->unfollowed_bytes += change->bytes;
		return;
	}
	for (u64 i = 0; i < count; i++) {
		struct place place = {
			{ change->start.epoch, start + range * i / count * page },
			(pages * (i + 1) / count - pages * i / count) * page,
			change->key,
		};

		put(self, g_memdup2(&place, sizeof(place)));
	}
}

/* Removes the places in the change's range, and gives them. */
static GPtrArray *take_range(struct ledger *self, const struct rss_change *change)
{
	GPtrArray *taken = g_ptr_array_new_with_free_func(g_free);

	for (GTreeNode *node = g_tree_lower_bound(self->places, &change->start); node;
	     node = g_tree_node_next(node)) {
		struct place *place = g_tree_node_key(node);

		if (place->at.epoch != change->start.epoch ||
		    place->at.address - change->start.address >= change->length)
			break;
		g_ptr_array_add(taken, place);
	}
	for (guint i = 0; i < taken->len; i++)
		g_tree_steal(self->places, taken->pdata[i]);
	return taken;
}

static void take_change(void *trigger, const void *record)
{
	const struct rss_change *change = record;
	g_autoptr(GPtrArray) taken = change->kind == RSS_GROWN ? NULL : take_range(trigger, change);

	if (change->kind == RSS_GROWN)
		add_growth(trigger, change);
	for (guint i = 0; change->kind == RSS_MOVED && i < taken->len; i++) {
		struct place *place = g_steal_pointer(&taken->pdata[i]);

		place->at.address += change->destination - change->start.address;
		put(trigger, place);
	}
}

static void note_gaps(const struct ledger *self, u64 ended_bytes)
{
	struct feedback *feedback = self->options.feedback;
	u64 lost = *kernel_variable(self->options.kernel, u64, "rss_lost_changes");
	g_autofree char *unfollowed = g_format_size(self->unfollowed_bytes);

	if (lost)
		feedback_note(feedback,
			      "warning: %llu changes of memory came too fast to follow, so "
			      "live_bytes is not exact: raise -i",
			      lost);
	if (self->unfollowed_bytes)
		feedback_note(feedback,
			      "warning: %s is missing from live_bytes, as %d samples were held "
			      "already: raise -i",
			      unfollowed, MAX_PLACES);
	note_ended(feedback, ended_bytes);
}

/* Each profile shows what is held at its end, of all the growth since the start. */
static void add_held(void *trigger, G_GNUC_UNUSED struct profile *profile, G_GNUC_UNUSED gint64 now)
{
	struct ledger *self = trigger;
	g_autoptr(GHashTable) epochs = holding_epochs(self->options.kernel);
	g_autoptr(GPtrArray) ended = g_ptr_array_new();
	u64 ended_bytes = 0;

	for (GTreeNode *node = g_tree_node_first(self->places); node;
	     node = g_tree_node_next(node)) {
		struct place *place = g_tree_node_key(node);

		if (g_hash_table_contains(epochs, GSIZE_TO_POINTER(place->at.epoch))) {
			store_add_count(self->options.store, &place->key,
					&(struct amount){ .values = { (s64)place->bytes } });
		} else {
			ended_bytes += place->bytes;
			g_ptr_array_add(ended, place);
		}
	}
	for (guint i = 0; i < ended->len; i++)
		g_tree_remove(self->places, ended->pdata[i]);
	if (self->has_stopped)
		note_gaps(self, ended_bytes);
}

static void configure(const struct event *event, struct kernel *kernel)
{
	counter_trigger.configure(event, kernel);
	kernel_use_program(kernel, "on_page_count");
	kernel_use_program(kernel, "on_memory_call");
	kernel_size_map(kernel, "rss_spaces", MAX_SPACES);
	kernel_size_map(kernel, "rss_parts", MAX_CPU_PARTS);
}

static void *attach(const struct trigger_options *options, GError **error)
{
	void *faults = kernel_attach(options->kernel, "on_page_count", error) &&
				       kernel_attach(options->kernel, "on_memory_call", error)
			       ? counter_trigger.attach(options, error)
			       : NULL;

	if (!faults)
		return NULL;

	struct ledger self = { *options, faults,
			       g_tree_new_full(compare_places, NULL, g_free, NULL),
			       .spare_address = 1ULL << 63 };

	return g_memdup2(&self, sizeof(self));
}

static void free_ledger(void *trigger)
{
	struct ledger *self = trigger;

	counter_trigger.free(self->faults);
	g_tree_unref(self->places);
	g_free(self);
}

static void poll_ledger(void *trigger)
{
	counter_trigger.poll(((struct ledger *)trigger)->faults);
}

static bool stop(void *trigger, GError **error)
{
	struct ledger *self = trigger;

	self->has_stopped = true;
	if (*kernel_variable(self->options.kernel, u32, "rss_counts_are_unknown"))
		return failed(error,
			      "this kernel counts a process's pages in a way that wholestack "
			      "does not know: use a newer wholestack, or -e minor-faults");
	return counter_trigger.stop(self->faults, error);
}

static const struct trigger_type ledger_trigger = {
	.configure = configure,
	.attach = attach,
	.free = free_ledger,
	.poll = poll_ledger,
	.take_record = take_change,
	.stop = stop,
	.collect = add_held,
};

static bool parse(struct event *event, G_GNUC_UNUSED GError **error)
{
	event->counter = (struct perf_counter){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN };
	return true;
}

const struct event_type rss_event = {
	.name = "rss",
	.values = { { "live_bytes", "bytes" }, { "bytes", "bytes" } },
	.interval = DEFAULT_INTERVAL,
	/* It shows what is live with or without the option. */
	.has_live = true,
	.forgets = FORGETS_STACKS,
	.when_empty = "the target's anonymous memory hardly grew: record for longer, or lower -i",
	.trigger = &ledger_trigger,
	.program = "on_minor_fault",
	.parse = parse,
};
