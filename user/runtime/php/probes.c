/* Where PHP collects cycles, and why it gives no other events. */
#include "elf/listing.h"
#include "elf/machine_code.h"
#include "event/gc.h"
#include "runtime/php/php.h"

enum {
	/* In gc_globals, from gc_enabled to gc_runs. No header has that structure. */
	RUNS_DISTANCE = 24,
};

static bool find_pauses(const struct runtime_image *image, struct elf_file *file, GArray *points,
			GError **error)
{
	const struct elf_symbol *reader = elf_file_symbol(file, "gc_enabled");
	const GArray *parts = image->collector_functions;
	struct probe_site begin = { PROBE_PAUSE_BEGIN };
	struct access_path path;

	if (!reader || !code_returned_value(file, reader->address, &path) || path.load_count != 1)
		return failed(error, "gc_enabled does not lead to its count of collections");
	begin.arguments[PHP_PAUSE_RUNS] = constant_argument(path.offsets[0] + RUNS_DISTANCE);
	add_point(points, elf_file_symbol(file, "zend_gc_collect_cycles")->address, begin);
	for (guint i = 0; i < parts->len; i++)
		add_return_points(file, g_array_index(parts, struct address_range, i),
				  (struct probe_site){ PROBE_PAUSE_END }, points);
	return true;
}

static void name_collection(G_GNUC_UNUSED const struct raw_symbol *leaf, char **kind, char **reason)
{
	*kind = g_strdup("cycles");
	*reason = NULL;
}

static const struct runtime_event events[] = {
	{ "alloc", .lack = "it takes values from its own free lists, several for each op: use "
			   "-e rss, or run it with USE_ZEND_ALLOC=0 and use -e malloc" },
	{ "gc", find_pauses },
	{ "calls", .lack = "it calls functions inside its loop, where a probe has no place: "
			   "use -e cpu or -e wall for their times" },
	{ 0 },
};

#define NEEDS_DTRACE "PHP fires this probe only if it was started with USE_ZEND_DTRACE=1"

static const struct silent_probe silent[] = {
	{ "php:function__*", NEEDS_DTRACE },
	{ "php:execute__*", NEEDS_DTRACE },
	{ "php:compile__*", NEEDS_DTRACE },
	{ 0 },
};

const struct runtime_probes php_probes = { events, silent, .name_collection = name_collection };
