#include "trigger/probe/runtime_events.h"

static const struct {
	const char *name;
	const char *runtimes;
} events[RUNTIME_EVENTS] = {
	[RUNTIME_ALLOC] = { "alloc", "Ruby or JVM; -e malloc works for any process" },
	[RUNTIME_GC] = { "gc", "Ruby, Python or JVM" },
	[RUNTIME_CALLS] = { "calls", "Perl, Ruby, Python or JVM; uprobe:FILE:SYMBOL counts the "
				     "calls of a native function" },
};

static const struct value_type bytes_first[MAX_VALUES] = { { "bytes", "bytes" },
							   { "objects", "count" } };

static enum runtime_event event_of(const struct capture *capture)
{
	enum runtime_event event = 0;

	while (event + 1 < RUNTIME_EVENTS && !g_str_equal(events[event].name, capture->event->name))
		event++;
	return event;
}

/* One profile cannot hold both objects and bytes as its first value. The first runtime decides. */
static bool agree_on_values(struct capture *capture, const struct runtime_probes *probes,
			    GError **error)
{
	const struct value_type *values =
		probes->allocates_bytes ? bytes_first : capture->event->type->values;

	if (probe_attach_has_probes(capture) && values != capture->values)
		return failed(error, "it counts %s, and this recording counts %s: record it apart",
			      values->name, capture->values->name);
	capture->values = values;
	return true;
}

static bool find_in_runtime(struct capture *capture, const struct code_file *file,
			    struct elf_file *elf, GArray *points, GError **error)
{
	const struct runtime_probes *probes = runtime_probes_for(file->runtime->kind);
	enum runtime_event event = event_of(capture);
	g_autofree char *problem = file->image ? NULL : catalog_problem(capture->catalog, file);

	if (!probes || !probes->events[event].find)
		return failed(error, "%s",
			      probes ? probes->events[event].lack : "it has no probes");
	if (!file->image)
		return failed(error, "%s", problem);
	if (!probes->events[event].find(file->image, elf, points, error))
		return false;
	capture->when_empty = probes->events[event].when_empty ?: capture->when_empty;
	return event != RUNTIME_ALLOC || agree_on_values(capture, probes, error);
}

static bool find(struct capture *capture, struct code_file *file, struct elf_file *elf,
		 GArray *points, GError **error)
{
	if (!file->runtime || find_in_runtime(capture, file, elf, points, error))
		return true;
	g_prefix_error(error, "the %s in %s cannot give -e %s: ", file->runtime->name, file->path,
		       capture->event->name);
	return false;
}

static bool explain(const struct capture *capture, G_GNUC_UNUSED const GPtrArray *files,
		    GError **error)
{
	(void)failed(error, "-e %s found nothing to probe: the target ran no %s",
		     capture->event->name, events[event_of(capture)].runtimes);
	return true;
}

bool attach_runtime_event(struct capture *capture, const struct bpf_program *program,
			  GError **error)
{
	static const struct probe_plan plan = { find, explain };

	return probe_attach_start(capture, &plan, program, error);
}
