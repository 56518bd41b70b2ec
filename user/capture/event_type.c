#include "capture/event_type.h"

extern const struct event_type cpu_event;
extern const struct event_type offcpu_event, wall_event, gvl_event, lock_event;
extern const struct event_type usdt_event;

static const struct event_type *const types[] = {
	&cpu_event, &offcpu_event, &wall_event, &gvl_event, &lock_event, &usdt_event,
};

const struct event_type *event_type_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		if (g_str_has_suffix(types[i]->name, ":") ? g_str_has_prefix(name, types[i]->name)
							  : g_str_equal(name, types[i]->name))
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
