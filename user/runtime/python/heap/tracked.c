/*
 * The collector's lists, in a build with the GIL. Each container is in a ring, by a link just
 * before it. A copy of a running process may have rings that are broken in several places.
 */
#include "runtime/python/heap/reader.h"

enum {
	LINK_NEXT = 0,
	LINK_PREVIOUS = WORD,
	LINK_FLAGS = 3,
};

bool py_list_container(struct reader *reader, u64 address, const struct shape *shape)
{
	u32 object = py_object(reader, address);
	u8 *marks = py_marks(reader, object);

	if (!object || *marks & IS_LISTED)
		return false;
	*marks |= IS_LISTED | (shape->flags & TYPE_OF_DICTS ? IS_DICT : 0);
	if (shape->kind->follow == py_follow_function)
		py_note_code(reader, py_word(reader, address + reader->at.function_code));
	return true;
}

/* Goes on while the links are of containers that are new, and gives the one where that ended. */
static u64 list_from(struct reader *reader, u64 link, u32 direction)
{
	for (;;) {
		link = py_word(reader, link + direction) & ~(u64)LINK_FLAGS;

		u64 address = link + reader->at.link_bytes;
		const struct shape *shape = link ? py_identify(reader, address, NULL) : NULL;

		if (!shape || !(shape->flags & TYPE_IS_CONTAINER) ||
		    !py_list_container(reader, address, shape))
			return link;
	}
}

void py_list_generations(struct reader *reader, u64 interpreter)
{
	const struct python_heap_offsets *at = &reader->at;
	const u32 heads[] = { at->gc_permanent, at->gc_old, at->gc_middle, at->gc_young };

	for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
		u64 head = interpreter + at->interpreter_gc + heads[i];

		if (list_from(reader, head, LINK_NEXT) == head)
			continue;
		heap_count_unfollowed(reader->graph, 1);
		list_from(reader, head, LINK_PREVIOUS);
	}
}

void py_list_neighbours(struct reader *reader, u64 container)
{
	u64 link = container - reader->at.link_bytes;

	/* One that is not tracked has no next. */
	if (!py_word(reader, link + LINK_NEXT))
		return;
	list_from(reader, link, LINK_NEXT);
	list_from(reader, link, LINK_PREVIOUS);
}
