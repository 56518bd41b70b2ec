/* Ruby's events, and the words for their leaves. */
#include "runtime/ruby/probes.h"

#include <sys/stat.h>

#include "elf/functions.h"
#include "elf/machine_code.h"
#include "event/calls.h"
#include "walk/ruby/events.h"

/* It stays: a command may outlive the recording, and go on starting Rubies that load it. */
#define SCRIPT_FOLDER "/run/wholestack"
#define SCRIPT SCRIPT_FOLDER "/trace_calls.rb"
#define TRACE_CALLS "TracePoint.trace(:call, :return) {}"

enum {
	/* In rb_trace_arg_t. */
	TRACE_EVENT = 0,
	TRACE_FRAME = 16,
	/* RUBY_EVENT_CALL and RUBY_EVENT_RETURN */
	EVENT_CALL = 0x8,
	EVENT_RETURN = 0x10,
};

static struct probe_argument trace_field(s64 offset, u8 bytes)
{
	return (struct probe_argument){ offset, ARGUMENT_IN_MEMORY, function_argument(2).base,
					.bytes = bytes };
}

/* Every TracePoint hears its events through tp_call_trace, which rb_tracepoint_enable installs. */
static bool find_calls(G_GNUC_UNUSED const struct runtime_image *image, struct elf_file *file,
		       GArray *points, GError **error)
{
	const struct elf_symbol *enable = elf_file_symbol(file, "rb_tracepoint_enable");
	g_autoptr(GArray) functions = functions_read(file);
	const struct address_range *body = enable ? ranges_find(functions, enable->address) : NULL;
	g_autoptr(GArray) references = body ? code_references(file, *body) : NULL;

	for (guint i = 0; references && i < references->len; i++) {
		const struct code_reference *taken =
			&g_array_index(references, struct code_reference, i);
		const struct address_range *function = ranges_find(functions, taken->address);

		if ((taken->kind != REFERENCE_DATA && taken->kind != REFERENCE_NUMBER) ||
		    !function || function->start != taken->address)
			continue;
		add_point(
			points, function->start,
			(struct probe_site){ PROBE_TRACED,
					     .arguments = { trace_field(TRACE_EVENT, sizeof(u32)),
							    trace_field(TRACE_FRAME, sizeof(u64)),
							    function_argument(1),
							    constant_argument(TRACED_EVENTS(
								    EVENT_CALL, EVENT_RETURN)) } });
		return true;
	}
	return failed(error, "rb_tracepoint_enable does not lead to the function that traces");
}

static char *enable_calls(G_GNUC_UNUSED struct elf_file *file)
{
	mode_t mask = umask(022);
	bool written = g_mkdir_with_parents(SCRIPT_FOLDER, 0755) == 0 &&
		       g_file_set_contents(SCRIPT, TRACE_CALLS "\n", -1, NULL);

	umask(mask);
	if (!written)
		return g_strdup("warning: cannot write " SCRIPT
				", which makes Ruby report its calls");

	g_autofree char *setting = add_to_environment("RUBYOPT", "-r" SCRIPT);

	return g_strdup_printf("running the command with %s, so that Ruby reports its calls",
			       setting);
}

static char *name_class(const struct raw_symbol *leaf)
{
	g_autofree char *path = symbol_part(leaf, RUBY_CLASS_PATH);

	if (leaf->flags & RUBY_INTERNAL_OBJECT)
		return g_strdup("(internal)");
	return g_strdup(*path && !strchr(path, '#') ? path : "(anonymous)");
}

struct flag_name {
	u32 flag;
	const char *name;
};

static const char *first_name(const struct flag_name *names, u32 flags)
{
	while (names->name && !(flags & names->flag))
		names++;
	return names->name;
}

/* As GC.latest_gc_info gives gc_by and major_by, from its GPR_FLAG_* bits. */
static void name_collection(const struct raw_symbol *leaf, char **kind, char **reason)
{
	static const struct flag_name causes[] = {
		{ 0x100, "newobj" }, { 0x200, "malloc" },  { 0x400, "method" },
		{ 0x800, "capi" },   { 0x1000, "stress" }, { 0 },
	};
	static const struct flag_name major_causes[] = {
		{ 0x1, "nofree" }, { 0x2, "oldgen" },     { 0x4, "shady" },
		{ 0x8, "force" },  { 0x20, "oldmalloc" }, { 0 },
	};
	const char *major = first_name(major_causes, leaf->flags);
	const char *cause = first_name(causes, leaf->flags);

	*kind = g_strdup(major ? "major" : "minor");
	*reason = cause ? g_strjoin(", ", cause, major, NULL) : g_strdup(major);
}

static const struct runtime_event events[] = {
	{ "alloc", ruby_find_allocations, .find_live = ruby_find_lifetimes,
	  .find_sampling = ruby_find_refills },
	{ "gc", ruby_find_pauses },
	{ "calls", find_calls,
	  .when_empty = "Ruby reports calls only after it has run " TRACE_CALLS
			": have the target do that, or start it with -- COMMAND",
	  .enable = enable_calls },
	{ 0 },
};

static const struct silent_probe silent[] = {
	{ "ruby:method__*", "Ruby fires this probe only while a TracePoint for :call or "
			    ":return is enabled; -e calls -- COMMAND enables one" },
	{ 0 },
};

const struct runtime_probes ruby_probes = { events, silent, name_class, name_collection };
