/* Where HotSpot allocates, collects and calls, by the symbols that JDKs ship libjvm with. */
#include "runtime/probes.h"

#include "elf/exits.h"
#include "elf/listing.h"
#include "event/alloc.h"
#include "event/calls.h"
#include "walk/hotspot/events.h"

/* A compiled method's probe has no record of what is inlined there. */
#define CALL_OPTIONS "-XX:+DTraceMethodProbes -Xint"

struct function {
	/* How the mangled name begins. Its parameters' types change between versions. */
	const char *prefix;
	u32 role;
	/* The numbers of the site's arguments among the function's. */
	unsigned arguments[PROBE_ARGUMENTS];
};

static u64 find_function(struct elf_file *file, const char *prefix)
{
	const GArray *symbols = elf_file_symbols(file);

	for (guint i = 0; i < symbols->len; i++) {
		const struct elf_symbol *symbol = &g_array_index(symbols, struct elf_symbol, i);

		if (g_str_has_prefix(symbol->name, prefix) && !strchr(symbol->name, '.'))
			return symbol->address;
	}
	return 0;
}

static bool add_functions(struct elf_file *file, const struct function *functions, GArray *points,
			  GError **error)
{
	for (const struct function *function = functions; function->prefix; function++) {
		struct probe_point point = {
			find_function(file, function->prefix),

			.site = { function->role, .is_sparse = function->role == PROBE_NEW_BYTES },
		};

		if (!point.address && find_function(file, "_ZN8VMThread7executeE"))
			return failed(error,
				      "it has no function %s: use a later update of this JDK",
				      function->prefix);
		if (!point.address)
			return failed(error,
				      "it is stripped of the symbols that this takes: use a JDK "
				      "whose libjvm.so has its .symtab, as most have");
		for (u32 i = 0; i < PROBE_ARGUMENTS; i++)
			point.site.arguments[i] = function_argument(function->arguments[i]);
		if (function->role == PROBE_REASON_NAMED)
			add_exit_points(file, point.address, function->role, points);
		else
			g_array_append_val(points, point);
	}
	return true;
}

/* An object that takes a new buffer stands for all that will fill it. */
static bool find_allocations(G_GNUC_UNUSED const struct runtime_image *image, struct elf_file *file,
			     GArray *points, GError **error)
{
	static const struct function functions[] = {
		{ "_ZN11AllocTracer27send_allocation_in_new_tlabE", PROBE_NEW_BYTES, { 1, 3, 4 } },
		{ "_ZN11AllocTracer28send_allocation_outside_tlabE", PROBE_NEW_BYTES, { 1, 3, 3 } },
		{ 0 },
	};
	/* From update 262. Its KlassHandle is passed as the bare pointer. */
	static const struct function of_java_8[] = {
		{ "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP8HeapWord",
		  PROBE_NEW_BYTES,
		  { 1, 3, 4 } },
		{ "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP8HeapWord",
		  PROBE_NEW_BYTES,
		  { 1, 3, 3 } },
		{ 0 },
	};

	return add_functions(file, find_function(file, of_java_8->prefix) ? of_java_8 : functions,
			     points, error);
}

/* The memory managers keep the accounts that GarbageCollectorMXBean gives. */
static bool find_pauses(G_GNUC_UNUSED const struct runtime_image *image, struct elf_file *file,
			GArray *points, GError **error)
{
	static const struct function functions[] = {
		{ "_ZN15GCMemoryManager6gc_endEbbbbN7GCCause5CauseE",
		  PROBE_PAUSE_END,
		  { 1, 5, 6 } },
		{ "_ZN15GCMemoryManager8gc_beginE", PROBE_PAUSE_BEGIN },
		{ "_ZN8VMThread7executeE", PROBE_OPERATION_ASKED, { 1 } },
		{ "_ZN12VM_Operation8evaluateE", PROBE_OPERATION_RUN, { 1 } },
		{ "_ZN7GCCause9to_stringE", PROBE_REASON_ASKED, { 1 } },
		{ "_ZN7GCCause9to_stringE", PROBE_REASON_NAMED },
		{ 0 },
	};

	return add_functions(file, functions, points, error);
}

/* Such a JVM refuses to start with the flag. */
static bool lacks_call_probes(const struct elf_file *file)
{
	return constant_text_address(
		file, "DTraceMethodProbes flag is not applicable for this configuration\n");
}

static bool find_calls(G_GNUC_UNUSED const struct runtime_image *image, struct elf_file *file,
		       GArray *points, GError **error)
{
	static const struct function functions[] = {
		{ "_ZN13SharedRuntime19dtrace_method_entryE", PROBE_CALL },
		{ "_ZN13SharedRuntime18dtrace_method_exitE", PROBE_RETURN },
		{ 0 },
	};

	if (lacks_call_probes(file))
		return failed(error, "it was built without DTrace, and so refuses "
				     "-XX:+DTraceMethodProbes: use a distribution's JDK");
	return add_functions(file, functions, points, error);
}

static char *enable_calls(struct elf_file *file)
{
	if (!file || lacks_call_probes(file))
		return NULL;

	g_autofree char *setting = add_to_environment("JAVA_TOOL_OPTIONS", CALL_OPTIONS);

	return g_strdup_printf("running the command with %s, so that the JVM reports its calls",
			       setting);
}

/* [[Ljava/lang/String; is java.lang.String[][], and [I is int[]. */
static char *name_class(const struct raw_symbol *leaf)
{
	static const char *const primitives['Z' + 1] = {
		['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
		['I'] = "int",  ['J'] = "long", ['S'] = "short",  ['Z'] = "boolean",
	};
	g_autofree char *text = g_strdelimit(symbol_part(leaf, HOTSPOT_CLASS), "/", '.');
	size_t dimensions = strspn(text, "[");
	const char *element = text + dimensions;
	GString *name = g_string_new(element);

	if (dimensions && *element == 'L' && g_str_has_suffix(element, ";"))
		g_string_erase(g_string_truncate(name, name->len - 1), 0, 1);
	else if (dimensions && g_ascii_isupper(*element) && primitives[(int)*element])
		g_string_assign(name, primitives[(int)*element]);
	/* A hidden class's name ends in its address. */
	if (strstr(name->str, "+0x"))
		g_string_truncate(name, strstr(name->str, "+0x") - name->str);
	while (dimensions--)
		g_string_append(name, "[]");
	return g_string_free(name, FALSE);
}

static void name_collection(const struct raw_symbol *leaf, char **kind, char **reason)
{
	g_autofree char *manager = symbol_part(leaf, HOTSPOT_MANAGER);
	g_autofree char *cause = symbol_part(leaf, HOTSPOT_CAUSE);

	if (leaf->flags & HOTSPOT_MINOR ||
	    g_regex_match_simple("Young|Scavenge|Copy|ParNew|Minor", manager, G_REGEX_RAW, 0))
		*kind = g_strdup("minor");
	else if (leaf->flags & HOTSPOT_MAJOR ||
		 g_regex_match_simple("Old|MarkSweep|Major", manager, G_REGEX_RAW, 0))
		*kind = g_strdup("major");
	else /* The short pauses of a concurrent collection. */
		*kind = g_strdup(*manager ? manager : "pause");
	*reason = *cause ? g_steal_pointer(&cause) : NULL;
}

/* Its allocations are known by their bytes, and not one by one. */
static const struct value_type bytes_first[] = { { "bytes", "bytes" },
						 { "objects", "count" },
						 { 0 } };

static const struct runtime_event events[] = {
	{ "alloc", find_allocations,
	  .when_empty = "the JVM reports only refills of allocation buffers: "
			"if there were none, record for longer",
	  .values = bytes_first },
	{ "gc", find_pauses },
	{ "calls", find_calls,
	  .when_empty = "the JVM reports calls only if it is started with " CALL_OPTIONS
			", as -- java ... does",
	  .enable = enable_calls },
	{ 0 },
};

static const struct silent_probe silent[] = {
	{ "hotspot:method__entry", "the JVM needs -XX:+DTraceMethodProbes for this probe" },
	{ "hotspot:method__return", "the JVM needs -XX:+DTraceMethodProbes for this probe" },
	{ "hotspot:object__alloc",
	  "the JVM needs -XX:+DTraceAllocProbes for this probe; -e alloc needs no flag" },
	{ "hotspot:monitor__*", "the JVM needs -XX:+DTraceMonitorProbes for this probe" },
	{ 0 },
};

const struct runtime_probes hotspot_probes = { events, silent, name_class, name_collection };
