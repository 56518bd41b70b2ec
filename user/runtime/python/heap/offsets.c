#include "runtime/python/heap/offsets.h"

#include <string.h>

#include "walk/python/python.h"

enum {
	FIRST_DESCRIBED = 313,
	MAX_OFFSET = 1 << 22,
};

/* Newest first. user/runtime/python/heap/offsets.py prints a row. */
static const struct python_heap_offsets rows[] = {
#include "runtime/python/heap/offsets.inc"
};

static void read_description(struct walk *w, struct python_heap_offsets *at)
{
	u64 description = global_address(w, &python_layout(w)->runtime);
	u32 *fields[] = { &at->interpreter_bytes, &at->interpreter_modules, &at->interpreter_gc,
			  &at->interpreter_collecting };

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		u64 offset = read_u64(w, description + *fields[i]);

		*fields[i] = MIN(offset, MAX_OFFSET);
	}
}

bool python_heap_offsets(const struct heap_target *target, struct python_heap_offsets *out,
			 GError **error)
{
	u64 version = 300 + g_ascii_strtoull(target->image->version + strlen("3."), NULL, 10);
	/* The type is the last word of the header, which is longer in a free-threaded build. */
	u32 object_bytes = python_at(target->walk)->object_type + sizeof(u64);

	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		if (rows[i].version != version || rows[i].object_bytes != object_bytes)
			continue;
		*out = rows[i];
		if (version >= FIRST_DESCRIBED)
			read_description(target->walk, out);
		return true;
	}
	return failed(error, "the objects of this build of Python %s have an unknown layout",
		      target->image->version);
}
