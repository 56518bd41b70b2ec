#include "trigger/probe/runtime_events.h"

static const char *live_option(const struct event *event)
{
	return event->keeps_live ? " --live" : "";
}

static bool gives_event(const struct runtime *runtime, const void *wanted)
{
	const struct event *event = wanted;
	const struct runtime_event *own = runtime_event_find(runtime, event->name);

	return own && (event->keeps_live ? own->find_live : own->find);
}

/* One profile has one set of values. The first runtime decides. */
static bool agree_on_outlook(const struct probe_search *search, const struct runtime_event *event,
			     GError **error)
{
	struct event_outlook before = feedback_outlook(search->feedback);
	struct event_outlook now = { event->values ?: search->event->type->values,
				     event->when_empty ?: before.when_empty };

	if (search->has_probes && now.values != before.values)
		return failed(error, "it counts %s, and this recording counts %s: record it apart",
			      now.values->name, before.values->name);
	feedback_set_outlook(search->feedback, now);
	return true;
}

static find_points_function *finder_for(const struct event *asked,
					const struct runtime_event *event)
{
	if (asked->keeps_live)
		return event->find_live;
	return !asked->has_interval && event->find_sampling ? event->find_sampling : event->find;
}

static bool find_in_runtime(const struct probe_search *search, const struct code_file *file,
			    struct elf_file *elf, GArray *points, GError **error)
{
	const struct runtime_event *event = runtime_event_find(file->runtime, search->event->name);
	g_autofree char *problem = file->image ? NULL : catalog_problem(search->catalog, file);

	if (search->event->keeps_live && !(event && event->find_live))
		return failed(error, "%s", search->event->type->plan->alternative);
	if (!event || !event->find)
		return failed(error, "%s", event ? event->lack : "it has no probes for that");
	if (!file->image)
		return failed(error, "%s", problem);

	return finder_for(search->event, event)(file->image, elf, points, error) &&
	       agree_on_outlook(search, event, error);
}

bool find_in_runtimes(const struct probe_search *search, struct code_file *file,
		      struct elf_file *elf, GArray *points, GError **error)
{
	if (!file->runtime || find_in_runtime(search, file, elf, points, error))
		return true;
	g_prefix_error(error, "the %s in %s cannot give -e %s%s: ", file->runtime->name, file->path,
		       search->event->name, live_option(search->event));
	return false;
}

bool explain_in_runtimes(const struct probe_search *search, G_GNUC_UNUSED const GPtrArray *files,
			 GError **error)
{
	const char *alternative = search->event->type->plan->alternative;
	g_autofree char *wanted = runtime_titles(gives_event, search->event);

	(void)failed(error, "-e %s%s found nothing to probe: the target ran no %s%s%s",
		     search->event->name, live_option(search->event), wanted,
		     alternative ? "; " : "", alternative ?: "");
	return true;
}
