/* Where V8 collects, and the words for its collections. */
#include "runtime/probes.h"

#include "elf/exits.h"
#include "event/gc.h"
#include "runtime/v8/v8.h"

enum {
	MARK_COMPACTOR = 1
};

/* The collector takes the heap, a GarbageCollector and a reason. */
static bool find_pauses(const struct runtime_image *image, struct elf_file *file, GArray *points,
			GError **error)
{
	if (!image->collector_functions->len)
		return failed(error, "it is stripped, and its collector was not found: use -e cpu");

	u64 collector = g_array_index(image->collector_functions, struct address_range, 0).start;

	add_exit_points(file, collector, PROBE_PAUSE_END, points);
	add_point(points, collector,
		  (struct probe_site){ PROBE_PAUSE_BEGIN, .arguments = { function_argument(2),
									 function_argument(3) } });
	return true;
}

static void name_collection(const struct raw_symbol *leaf, char **kind, char **reason)
{
	/* GarbageCollectionReason keeps its numbers from one version to the next. */
	static const char *const reasons[] = {
		[1] = "allocation failure",
		[2] = "allocation limit",
		[3] = "context disposal",
		[5] = "debugger",
		[7] = "external memory pressure",
		[8] = "marking finished",
		[9] = "marking finished",
		[11] = "heap profiler",
		[12] = "task",
		[13] = "last resort",
		[14] = "low memory notification",
		[16] = "memory pressure",
		[17] = "memory reducer",
		[18] = "runtime",
		[21] = "requested",
		[22] = "marking finished",
		[23] = "global allocation limit",
		[24] = "measuring memory",
		[25] = "background allocation failure",
	};
	u32 why = leaf->flags >> V8_REASON_SHIFT;

	*kind = g_strdup(leaf->flags % (1 << V8_REASON_SHIFT) == MARK_COMPACTOR ? "major"
										: "minor");
	*reason = why < G_N_ELEMENTS(reasons) ? g_strdup(reasons[why]) : NULL;
}

static const struct runtime_event events[] = {
	{ "alloc",
	  .lack = "its compiled code allocates without a call: -e gc shows the stacks that "
		  "fill the heap, and -e rss those that grow it" },
	{ "gc", find_pauses },
	{ "calls", .lack = "its compiled code reports no calls: use -e cpu or -e wall" },
	{ 0 },
};

const struct runtime_probes v8_probes = { events, .name_collection = name_collection };
