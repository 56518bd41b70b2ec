/* -e malloc, with or without --live */

#include "event/malloc.h"
#include "trigger/probe/plan.h"

enum {
	DEFAULT_INTERVAL = 64,
	MAX_LIVE_BLOCKS = 1 << 20,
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
	*kernel_variable(kernel, u32, "malloc_keeps_live") = event->keeps_live;
	/* The program refers to the map, if only in code that never runs. */
	kernel_size_map(kernel, "live_blocks", event->keeps_live ? MAX_LIVE_BLOCKS : 1);
}

static u64 function_address(struct elf_file *elf, const char *name)
{
	const struct elf_symbol *symbol = elf_file_symbol(elf, name);

	/* The dynamic loader has a private malloc for its first steps. */
	return symbol && symbol->type == STT_FUNC && symbol->binding != STB_LOCAL ? symbol->address
										  : 0;
}

static bool find(const struct probe_search *search, G_GNUC_UNUSED struct code_file *file,
		 struct elf_file *elf, GArray *points, G_GNUC_UNUSED GError **error)
{
	u64 release = function_address(elf, "free");
	bool keeps_live = search->event->keeps_live;

	if (!release || !function_address(elf, "malloc"))
		return true;
	if (keeps_live)
		add_point(points, release,
			  (struct probe_site){ PROBE_FREE, .arguments = { function_argument(1) } });
	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		struct probe_site site = {
			functions[i].role,
			.arguments = { function_argument(functions[i].size),
				       functions[i].count ? function_argument(functions[i].count)
							  : constant_argument(1),
				       function_argument(functions[i].pointer) },
		};
		struct probe_point end = {
			function_address(elf, functions[i].name),
			.on_return = true,
			.site = { PROBE_MALLOC_RETURN, .arguments = { function_result() } },
		};

		if (end.address)
			add_point(points, end.address, site);
		if (end.address && keeps_live)
			g_array_append_val(points, end);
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

/* Each profile shows what is held at its end, of all that was allocated since the start. */
static void add_live_blocks(struct kernel *kernel, struct sample_store *store,
			    struct feedback *feedback)
{
	g_autoptr(GArray) blocks = kernel_map_values(kernel, "live_blocks");
	u64 lost = *kernel_variable(kernel, u64, "malloc_lost_blocks");

	for (guint i = 0; i < blocks->len; i++) {
		const struct live_block *block = &g_array_index(blocks, struct live_block, i);

		store_add_count(
			store, &block->key,
			&(struct amount){ .values = { (s64)block->bytes, (s64)block->blocks } });
	}
	if (feedback && lost)
		feedback_note(
			feedback,
			"warning: %llu blocks were not followed, as %d were held already: raise -i",
			lost, MAX_LIVE_BLOCKS);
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
	.collect = add_live_blocks,
};
