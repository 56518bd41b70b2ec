#include "trigger/event.h"

extern const struct event_type cpu_event;
extern const struct event_type offcpu_event, wall_event, gvl_event, lock_event;
extern const struct event_type gc_event, alloc_event, malloc_event, calls_event;
extern const struct event_type usdt_event, uprobe_event, tracepoint_event;
extern const struct event_type software_counter_event, hardware_counter_event;

static const struct event_type *const types[] = {
	&cpu_event,
	&offcpu_event,
	&wall_event,
	&gvl_event,
	&lock_event,
	&gc_event,
	&alloc_event,
	&malloc_event,
	&calls_event,
	&usdt_event,
	&uprobe_event,
	&tracepoint_event,
	&software_counter_event,
	&hardware_counter_event,
};

static bool answers_to(const struct event_type *type, const char *name)
{
	if (type->answers_to)
		return type->answers_to(name);
	return g_str_has_suffix(type->name, ":") ? g_str_has_prefix(name, type->name)
						 : g_str_equal(name, type->name);
}

const struct event_type *event_type_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (answers_to(types[i], name))
			return types[i];
	return NULL;
}

const char *event_type_list(void)
{
	const char *usages[G_N_ELEMENTS(types) + 1] = { NULL };

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		usages[i] = types[i]->usage ?: types[i]->name;

	g_autofree char *list = g_strjoinv(", ", (char **)usages);

	return g_intern_string(list);
}
