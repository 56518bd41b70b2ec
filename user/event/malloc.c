/* -e malloc, with or without --live */

#include <sys/sysinfo.h>

#include "base/memory_room.h"
#include "elf/calls/entry.h"
#include "elf/exits.h"
#include "event/malloc.h"
#include "kernel/tasks.h"
#include "trigger/live.h"
#include "trigger/probe/plan.h"

enum {
	DEFAULT_INTERVAL = 64,
	MAX_LIVE_BLOCKS = 1 << 20,
	/* Stacks, static data and the allocator's own needs can explain less. */
	LEAST_UNSEEN_BYTES = 10 * 1000 * 1000,
};

/* The numbers of the arguments that hold each thing, or 0. reallocarray calls realloc. */
static const struct {
	const char *name;
	u32 role;
	unsigned size, count, pointer;
} functions[] = {
	{ "malloc", PROBE_MALLOC, 1 },         { "calloc", PROBE_MALLOC, 2, 1 },
	{ "realloc", PROBE_REALLOC, 2, 0, 1 }, { "aligned_alloc", PROBE_MALLOC, 2 },
	{ "memalign", PROBE_MALLOC, 2 },       { "posix_memalign", PROBE_MALLOC_INDIRECT, 3, 0, 1 },
	{ "valloc", PROBE_MALLOC, 1 },         { "pvalloc", PROBE_MALLOC, 1 },
};

static const struct event_type live_event;

static bool parse(struct event *event, G_GNUC_UNUSED GError **error)
{
	if (event->keeps_live)
		event->type = &live_event;
	return true;
}

static void configure(const struct event *event, struct kernel *kernel)
{
	struct sysinfo machine = { 0 };

	sysinfo(&machine);
	*kernel_variable(kernel, u64, "malloc_most_bytes") =
		(machine.totalram + machine.totalswap) * machine.mem_unit;
	*kernel_variable(kernel, u32, "malloc_keeps_live") = event->keeps_live;
	/* The program refers to the map, if only in code that never runs. */
	kernel_size_map(kernel, "live_blocks", event->keeps_live ? MAX_LIVE_BLOCKS : 1);
	kernel_size_map(kernel, "memory_uses", event->keeps_live ? MAX_PROCESSES : 1);
}

static const struct elf_symbol *function_named(struct elf_file *elf, const char *name)
{
	const struct elf_symbol *symbol = elf_file_symbol(elf, name);

	/* The dynamic loader has a private malloc for its first steps. */
	return symbol && symbol->type == STT_FUNC && symbol->binding != STB_LOCAL ? symbol : NULL;
}

static void add_entry(struct elf_file *elf, const char *name, struct probe_site site,
		      GArray *points)
{
	const struct elf_symbol *function = function_named(elf, name);

	if (function)
		add_point(points, cheapest_entry(elf, function, &site), site);
}

static bool find(const struct probe_search *search, G_GNUC_UNUSED struct code_file *file,
		 struct elf_file *elf, GArray *points, G_GNUC_UNUSED GError **error)
{
	bool keeps_live = search->event->keeps_live;

	if (!function_named(elf, "free") || !function_named(elf, "malloc"))
		return true;
	if (keeps_live) {
		add_entry(elf, "free",
			  (struct probe_site){ PROBE_FREE, .arguments = { function_argument(1) } },
			  points);
		add_entry(elf, "_exit", (struct probe_site){ PROBE_EXITING }, points);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		struct probe_site site = {
			functions[i].role,
			.arguments = { function_argument(functions[i].size),
				       functions[i].count ? function_argument(functions[i].count)
							  : constant_argument(1),
				       function_argument(functions[i].pointer) },
		};

		add_entry(elf, functions[i].name, site, points);
	}
	for (size_t i = 0; keeps_live && i < G_N_ELEMENTS(functions); i++) {
		const struct elf_symbol *function = function_named(elf, functions[i].name);

		if (function)
			add_exit_points(elf, function->address, PROBE_MALLOC_RETURN, points);
	}
	return true;
}

static bool explain(G_GNUC_UNUSED const struct probe_search *search,
		    G_GNUC_UNUSED const GPtrArray *files, GError **error)
{
	(void)failed(error, "no file of the target defines malloc and free: a static program needs "
			    "its symbols, and Go does not use them");
	return true;
}

static const struct probe_plan plan = { find, explain };

static void note_gaps(const struct kernel *kernel, struct feedback *feedback, u64 ended_bytes)
{
	u64 lost = *kernel_variable(kernel, u64, "malloc_lost_blocks");
	u64 unseen = *kernel_variable(kernel, u64, "malloc_unseen_blocks");

	if (lost)
		feedback_note(
			feedback,
			"warning: %llu blocks were not followed, as %d were held already: raise -i",
			lost, MAX_LIVE_BLOCKS);
	if (unseen)
		feedback_note(
			feedback,
			"warning: %llu blocks are left out, as their allocator returned by a way that cannot be probed: record without --live to count them",
			unseen);
	note_ended(feedback, ended_bytes);
}

/* A process that starts later is measured at its first call. */
static void measure_present(struct kernel *kernel)
{
	g_autoptr(GArray) present = kernel_adopt_processes(kernel, NULL);

	for (guint i = 0; present && i < present->len; i++) {
		const struct adopted_process *at =
			&g_array_index(present, struct adopted_process, i);
		struct tracked_process process;

		if (kernel_map_get(kernel, "processes", &at->key, &process) && !process.awaits_exec)
			kernel_map_put(kernel, "memory_uses", &process.epoch,
				       &(struct memory_use){ process.epoch,
							     anonymous_memory_of(at->pid),
							     .pid = at->pid });
	}
}

static void forget_ended_uses(const struct kernel *kernel, GHashTable *epochs)
{
	g_autoptr(GArray) uses = kernel_map_values(kernel, "memory_uses");

	for (guint i = 0; i < uses->len; i++) {
		const u64 *epoch = &g_array_index(uses, struct memory_use, i).epoch;

		if (!g_hash_table_contains(epochs, GSIZE_TO_POINTER(*epoch)))
			kernel_map_delete(kernel, "memory_uses", epoch);
	}
}

/* Warns of the process that has the most growth which its live bytes, by epoch, leave unexplained.
 */
static void note_unseen_growth(const struct kernel *kernel, struct feedback *feedback,
			       GHashTable *live_bytes)
{
	g_autoptr(GArray) uses = kernel_map_values(kernel, "memory_uses");
	s64 worst_growth = 0, worst_seen = 0;
	u32 worst = 0;

	for (guint i = 0; i < uses->len; i++) {
		const struct memory_use *use = &g_array_index(uses, struct memory_use, i);
		s64 seen = (s64)GPOINTER_TO_SIZE(
			g_hash_table_lookup(live_bytes, GSIZE_TO_POINTER(use->epoch)));
		s64 growth = (s64)((use->at_exit ?: anonymous_memory_of(use->pid)) - use->at_start);

		if (growth > 2 * seen &&
		    growth - seen > MAX(LEAST_UNSEEN_BYTES, worst_growth - worst_seen)) {
			worst = use->pid;
			worst_growth = growth;
			worst_seen = seen;
		}
	}

	g_autofree char *growth = g_format_size(worst_growth), *seen = g_format_size(worst_seen);

	if (worst)
		feedback_note(
			feedback,
			"warning: process %u grew by %s, of which only %s is in live blocks of malloc: the rest may be a runtime's own heap, other mappings, or freed blocks: 'wholestack heap -p %u' shows who holds a runtime's objects, and -e rss where any memory grows",
			worst, growth, seen, worst);
}

/* Each profile shows what is held at its end, of all that was allocated since the start. */
static void add_live_blocks(struct kernel *kernel, struct sample_store *store,
			    struct feedback *feedback)
{
	g_autoptr(GArray) blocks = kernel_map_values(kernel, "live_blocks");
	g_autoptr(GHashTable) epochs = holding_epochs(kernel);
	u64 ended_bytes = 0;

	for (guint i = 0; i < blocks->len; i++) {
		const struct live_block *block = &g_array_index(blocks, struct live_block, i);
		gpointer epoch = GSIZE_TO_POINTER(block->place.epoch), bytes;

		if (g_hash_table_lookup_extended(epochs, epoch, NULL, &bytes)) {
			g_hash_table_insert(
				epochs, epoch,
				GSIZE_TO_POINTER(GPOINTER_TO_SIZE(bytes) + block->bytes));
			store_add_count(store, &block->key,
					&(struct amount){ .values = { (s64)block->bytes,
								      (s64)block->blocks } });
		} else {
			ended_bytes += block->bytes;
			kernel_map_delete(kernel, "live_blocks", &block->place);
		}
	}
	forget_ended_uses(kernel, epochs);
	if (!feedback)
		return;
	note_gaps(kernel, feedback, ended_bytes);
	note_unseen_growth(kernel, feedback, epochs);
}

const struct event_type malloc_event = {
	.name = "malloc",
	.values = { { "bytes", "bytes" }, { "objects", "count" } },
	.interval = DEFAULT_INTERVAL,
	.has_live = true,
	.forgets = FORGETS_STACKS,
	.when_empty = "the target called malloc too seldom: record for longer, or lower -i",
	.trigger = &probe_trigger,
	.program = "on_malloc",
	.plan = &plan,
	.parse = parse,
	.configure = configure,
};

static const struct event_type live_event = {
	.name = "malloc",
	.values = { { "live_bytes", "bytes" },
		    { "live_objects", "count" },
		    { "bytes", "bytes" },
		    { "objects", "count" } },
	.interval = DEFAULT_INTERVAL,
	.forgets = FORGETS_STACKS,
	.when_empty = "the target called malloc too seldom: record for longer, or lower -i",
	.trigger = &probe_trigger,
	.program = "on_malloc",
	.plan = &plan,
	.configure = configure,
	.start = measure_present,
	.collect = add_live_blocks,
};
