#include "base/item_set.h"

#include <string.h>

enum {
	FIRST_SLOTS = 64
};

static void make_slots(struct item_set *set, size_t count)
{
	set->slots = memset(g_new(struct item_slot, count), 0xff, count * sizeof(*set->slots));
	set->mask = count - 1;
}

struct item_set item_set_new(GDestroyNotify free_item)
{
	struct item_set set = { g_ptr_array_new_with_free_func(free_item) };

	make_slots(&set, FIRST_SLOTS);
	return set;
}

void item_set_clear(struct item_set *set)
{
	g_clear_pointer(&set->items, g_ptr_array_unref);
	g_clear_pointer(&set->slots, g_free);
}

static void place(struct item_set *set, struct item_slot slot)
{
	uint32_t at = slot.hash;

	while (set->slots[at & set->mask].id != NO_ITEM)
		at++;
	set->slots[at & set->mask] = slot;
}

static void grow(struct item_set *set)
{
	g_autofree struct item_slot *old = set->slots;
	size_t count = (size_t)set->mask + 1;

	make_slots(set, 2 * count);
	for (size_t i = 0; i < count; i++)
		if (old[i].id != NO_ITEM)
			place(set, old[i]);
}

uint32_t item_set_add(struct item_set *set, uint32_t hash, void *item)
{
	if (set->items->len > set->mask / 3 * 2)
		grow(set);
	place(set, (struct item_slot){ hash, set->items->len });
	g_ptr_array_add(set->items, item);
	return set->items->len - 1;
}
