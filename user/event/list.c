#include "event/list.h"

/* Each stands for the NAME_event that a file of this folder defines. */
// clang-format off
#define EVENTS(X) \
	X(cpu) \
	X(offcpu) \
	X(wall) \
	X(gvl) \
	X(lock) \
	X(gc) \
	X(alloc) \
	X(malloc) \
	X(rss) \
	X(calls) \
	X(usdt) \
	X(uprobe) \
	X(tracepoint) \
	X(software_counter) \
	X(hardware_counter)
// clang-format on

#define EXTERN_ROW(name) extern const struct event_type name##_event;
#define ADDRESS_ROW(name) &name##_event,

EVENTS(EXTERN_ROW)

static const struct event_type *const types[] = { EVENTS(ADDRESS_ROW) };

static bool answers_to(const struct event_type *type, const char *name)
{
	g_auto(GStrv) names = g_strsplit(type->name, ", ", 0);

	return g_str_has_suffix(type->name, ":")
		       ? g_str_has_prefix(name, type->name)
		       : g_strv_contains((const char *const *)names, name);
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
