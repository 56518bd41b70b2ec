/* -e malloc, with or without --live */
#include <bpf/bpf.h>

#include "trigger/probe/probe_attach.h"
#include "wholestack.skel.h"

enum {
	DEFAULT_INTERVAL = 64,
	BATCH = 512,
};

/* The numbers of the arguments that hold each thing, or 0. reallocarray calls realloc. */
static const struct {
	const char *name;
	enum probe_role role;
	unsigned size, count, pointer;
} functions[] = {
	{ "malloc", PROBE_MALLOC, 1 },         { "calloc", PROBE_MALLOC, 2, 1 },
	{ "realloc", PROBE_REALLOC, 2, 0, 1 }, { "aligned_alloc", PROBE_MALLOC, 2 },
	{ "memalign", PROBE_MALLOC, 2 },       { "posix_memalign", PROBE_MALLOC_INDIRECT, 3, 0, 1 },
	{ "valloc", PROBE_MALLOC, 1 },         { "pvalloc", PROBE_MALLOC, 1 },
};

static const struct event_type live_event;

static bool parse(struct event *event, G_GNUC_UNUSED const struct target *target,
		  G_GNUC_UNUSED GError **error)
{
	if (event->keeps_live)
		event->type = &live_event;
	return true;
}

static void configure(const struct event *event, struct wholestack_bpf *bpf)
{
	probe_attach_configure(event, bpf, bpf->progs.on_malloc);
	/* The program refers to the map, if only in code that never runs. */
	bpf_map__set_max_entries(bpf->maps.live_blocks, event->keeps_live ? MAX_LIVE_BLOCKS : 1);
}

static u64 function_address(struct elf_file *elf, const char *name)
{
	const struct elf_symbol *symbol = elf_file_symbol(elf, name);

	/* The dynamic loader has a private malloc for its first steps. */
	return symbol && symbol->type == STT_FUNC && symbol->binding != STB_LOCAL ? symbol->address
										  : 0;
}

static bool find(struct capture *capture, G_GNUC_UNUSED struct code_file *file,
		 struct elf_file *elf, GArray *points, G_GNUC_UNUSED GError **error)
{
	u64 release = function_address(elf, "free");
	bool keeps_live = capture->event->keeps_live;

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

static bool explain(G_GNUC_UNUSED const struct capture *capture,
		    G_GNUC_UNUSED const GPtrArray *files, GError **error)
{
	(void)failed(error, "no file of the target defines malloc and free: a static program needs "
			    "its symbols, and Go does not use them");
	return true;
}

static bool attach(struct capture *capture, GError **error)
{
	static const struct probe_plan plan = { find, explain };

	return probe_attach_start(capture, &plan, capture->bpf->progs.on_malloc, error);
}

/* Each profile shows what is held at its end, of all that was allocated since the start. */
static void add_live_blocks(struct capture *capture)
{
	int fd = bpf_map__fd(capture->bpf->maps.live_blocks);
	struct block_key keys[BATCH];
	struct live_block blocks[BATCH];
	u64 position;
	int end = 0;

	for (u64 *from = NULL; !end; from = &position) {
		u32 count = BATCH;

		end = bpf_map_lookup_batch(fd, from, &position, keys, blocks, &count, NULL);
		for (u32 i = 0; (!end || end == -ENOENT) && i < count; i++)
			store_add_count(capture->store, &blocks[i].key,
					&(struct amount){ .values = { (s64)blocks[i].bytes,
								      (s64)blocks[i].blocks } });
	}
}

const struct event_type malloc_event = {
	.name = "malloc",
	.values = { { "bytes", "bytes" }, { "objects", "count" } },
	.interval = DEFAULT_INTERVAL,
	.has_live = true,
	.forgets = FORGETS_STACKS,
	.when_empty = "the target called malloc too seldom: record for longer, or lower -i",
	.parse = parse,
	.configure = configure,
	.attach = attach,
	PROBE_HOOKS,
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
	.configure = configure,
	.attach = attach,
	.settle = add_live_blocks,
	PROBE_HOOKS,
};
