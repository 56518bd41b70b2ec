/*
 * If the process ran on, a reference may lead to an object that is too new for the copy, such as
 * the head of a list or the result of `@all += [one]`. All that lies behind it would pass for
 * garbage. But the object that it replaced is young, and what a young object refers to was alive a
 * few collections ago at most. That is kept, with its holder unknown, where much may be at stake:
 * in a large collection, or along a list. The rest is mostly what is left of finished work.
 */
#include "runtime/ruby/heap/reader.h"

enum {
	LARGE = 256
};

struct search {
	/* A bit for each id that has been made a root. */
	u8 *kept;
	/* Of the young object. */
	u64 klass;
	bool is_large;
};

static bool is_old(const struct reader *r, u64 flags)
{
	return (flags & r->walker->traits.old_flags) == r->walker->traits.old_flags;
}

static struct span elements_of(const struct reader *r, const struct object *object)
{
	switch (object->flags & TYPE_MASK) {
	case TYPE_ARRAY:
		return ruby_array_items(r, object);
	case TYPE_HASH:
		return ruby_hash_pairs(r, object);
	case TYPE_STRUCT:
		return ruby_struct_items(r, object);
	default:
		return (struct span){ 0 };
	}
}

static void consider(struct reader *r, G_GNUC_UNUSED const struct id_name *name, u64 value,
		     void *context)
{
	struct search *search = context;
	u32 id = is_pointer(value) ? heap_find(r->graph, value) : HEAP_NONE;
	u8 slot[SMALLEST_SLOT];
	struct object object;

	if (!id || search->kept[id / 8] >> id % 8 & 1 ||
	    !ruby_read_object(r, value, slot, &object) || !is_old(r, object.flags))
		return;
	if (search->is_large || member(&object, OBJECT_CLASS) == search->klass ||
	    elements_of(r, &object).count >= LARGE) {
		search->kept[id / 8] |= 1 << id % 8;
		ruby_hold_guess(r, value, AS_ROOT(HOLD_OF_RUNTIME, r->names.unknown));
	}
}

static void search_young(struct reader *r, struct object *object, void *context)
{
	struct search *search = context;
	struct records records;

	if (is_old(r, object->flags))
		return;

	struct span elements = elements_of(r, object);

	search->klass = member(object, OBJECT_CLASS);
	search->is_large = elements.count >= LARGE;
	FOR_RECORDS (element, r, &records, elements)
		for (u32 i = elements.kind == RECORDS_HASHED ? ENTRY_KEY : 0; i < elements.words;
		     i++)
			consider(r, NULL, element[i], search);
	if ((object->flags & TYPE_MASK) == TYPE_OBJECT) {
		struct variables variables = ruby_own_variables(r, object);

		ruby_each_variable(r, &variables, consider, search);
	}
}

void ruby_root_hidden(struct reader *r)
{
	g_autofree u8 *kept = g_malloc0(heap_last_object(r->graph) / 8 + 1);

	ruby_each_object(r, ANY_TYPE, search_young, &(struct search){ kept });
}
