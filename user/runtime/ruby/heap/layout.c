#include "runtime/ruby/heap/layout.h"

#include <glib.h>
#include <stdio.h>

static const struct ruby_heap_layout layouts[] = {
#include "runtime/ruby/heap/layouts.inc"
};

const struct ruby_heap_layout *ruby_heap_layout_for(const char *version)
{
	unsigned major, minor;

	if (sscanf(version, "%2u.%2u", &major, &minor) != 2)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (layouts[i].version == 100 * major + minor)
			return &layouts[i];
	return NULL;
}
