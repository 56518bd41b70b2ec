/* Where CPython collects and calls, and the words for its collections. */
#include "runtime/probes.h"

#include "elf/listing.h"
#include "elf/machine_code.h"
#include "elf/usdt.h"
#include "event/calls.h"
#include "walk/python/events.h"
#include "walk/python/layout.h"

static bool is_before(const struct runtime_image *image, const char *version)
{
	return strverscmp(image->version, version) < 0;
}

/* In the interpreter's state they follow enabled, which PyGC_IsEnabled reads, and debug. */
static s64 generations_offset(struct elf_file *file)
{
	const struct elf_symbol *reader = elf_file_symbol(file, "PyGC_IsEnabled");
	struct access_path path;

	if (!reader || !code_returned_value(file, reader->address, &path))
		return 0;
	return (path.offsets[path.load_count - 1] + 2 * (s64)sizeof(int) + 7) & ~7;
}

/* The walker has found the collector. It takes the thread, a generation and, from 3.13, a reason.
 */
static bool find_pauses(const struct runtime_image *image, struct elf_file *file, GArray *points,
			GError **error)
{
	const GArray *parts = image->collector_functions;
	/* There every collection is of the whole heap. */
	bool is_free_threaded = elf_file_symbol(file, "_Py_DecRefShared");
	struct probe_site begin = {
		PROBE_PAUSE_BEGIN,
		.arguments = { function_argument(1),
			       is_free_threaded ? constant_argument(PYTHON_OLDEST_GENERATION)
						: function_argument(2),
			       is_before(image, "3.13") ? constant_argument(PYTHON_NO_REASON)
							: function_argument(3),
			       constant_argument(generations_offset(file)) },
	};

	for (guint i = 0; i < parts->len; i++)
		add_return_points(file, g_array_index(parts, struct address_range, i),
				  (struct probe_site){ PROBE_PAUSE_END }, points);
	/* From the last: compilers put the parts that they split off first. */
	for (guint i = parts->len; points->len && i--;) {
		g_autoptr(GArray) listing =
			code_listing(file, g_array_index(parts, struct address_range, i));

		if (listing->len && listed_at(listing, 0)->operation == OPERATION_PROLOGUE) {
			add_point(points, listed_at(listing, 0)->range.start, begin);
			return true;
		}
	}
	return failed(error, "PyGC_Collect does not lead to its collector");
}

/*
 * 3.11 reports the start of a call only while its line probe is enabled. That one's semaphore is
 * raised by way of a function that runs once at most, so that lines cost no breakpoint.
 */
static void enable_tracing(struct elf_file *file, GArray *points)
{
	const struct elf_symbol *once = elf_file_symbol(file, "Py_BytesMain");
	guint count = points->len;

	if (once)
		usdt_add_points(file, "python", "line", PROBE_IDLE, NULL, points, NULL);
	if (points->len > count) {
		g_array_index(points, struct probe_point, count).address = once->address;
		g_array_set_size(points, count + 1);
	}
}

static bool find_calls(const struct runtime_image *image, struct elf_file *file, GArray *points,
		       GError **error)
{
	usdt_add_points(file, "python", "function__return", PROBE_RETURN, NULL, points, NULL);
	usdt_add_points(file, "python", "function__entry", PROBE_CALL, NULL, points, NULL);
	if (!points->len)
		return failed(error, "it has no USDT probe function__entry, which takes a build up "
				     "to 3.11 configured --with-dtrace, such as Debian 12's");
	if (!is_before(image, "3.11"))
		enable_tracing(file, points);
	return true;
}

static void name_collection(const struct raw_symbol *leaf, char **kind, char **reason)
{
	/* _PyGC_Reason */
	static const char *const reasons[] = { "heap", "shutdown", "manual" };
	u32 generation = leaf->flags % (1 << PYTHON_REASON_SHIFT);
	u32 why = leaf->flags >> PYTHON_REASON_SHIFT;

	*kind = g_strdup(generation == PYTHON_OLDEST_GENERATION ? "major" : "minor");
	*reason = why < G_N_ELEMENTS(reasons)
			  ? g_strdup_printf("%s, generation %u", reasons[why], generation)
			  : g_strdup_printf("generation %u", generation);
}

static const struct runtime_event events[] = {
	{ "alloc", .lack = "its objects come from many free lists: run it with "
			   "PYTHONMALLOC=malloc, and use -e malloc" },
	{ "gc", find_pauses },
	{ "calls", find_calls,
	  .when_empty = "from 3.12 on, Python may have probes for calls and never fire them" },
	{ 0 },
};

static const struct silent_probe silent[] = {
	{ "python:function__entry", "Python 3.11 fires this probe only while its line probe is "
				    "enabled, as -e calls has it" },
	{ 0 },
};

const struct runtime_probes python_probes = { events, silent, .name_collection = name_collection };
