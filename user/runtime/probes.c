#include "runtime/probes.h"

extern const struct runtime_probes hotspot_probes;
extern const struct runtime_probes perl_probes;
extern const struct runtime_probes python_probes;
extern const struct runtime_probes ruby_probes;

static const struct runtime_probes *const table[] = {
	&hotspot_probes,
	&perl_probes,
	&python_probes,
	&ruby_probes,
};

const struct runtime_probes *runtime_probes_for(enum runtime_kind kind)
{
	for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
		if (table[i]->kind == kind)
			return table[i];
	return NULL;
}

char *add_to_environment(const char *name, const char *options)
{
	const char *before = g_getenv(name);
	g_autofree char *after = g_strconcat(before ?: "", before ? " " : "", options, NULL);

	g_setenv(name, after, TRUE);
	return g_strconcat(name, "=", after, NULL);
}
