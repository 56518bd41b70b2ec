/*
 * Items that are numbered from 0 as they come, and found by their hashes. It is for lookups that
 * are made for every frame, or among millions of stacks: it is inlined, and takes 8 bytes a slot.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NO_ITEM UINT32_MAX

enum {
	ITEM_SET_FIRST_SLOTS = 64
};

struct item_set {
	/* Indexed by id. */
	GPtrArray *items;
	struct item_slot {
		uint32_t hash;
		uint32_t id;
	} * slots;
	/* The number of slots, a power of two, less one. */
	uint32_t mask;
};

static inline void item_set_make_slots(struct item_set *set, size_t count)
{
	set->slots = memset(g_new(struct item_slot, count), 0xff, count * sizeof(*set->slots));
	set->mask = count - 1;
}

/* The function frees an item, and may be NULL. */
static inline struct item_set item_set_new(GDestroyNotify free_item)
{
	struct item_set set = { g_ptr_array_new_with_free_func(free_item) };

	item_set_make_slots(&set, ITEM_SET_FIRST_SLOTS);
	return set;
}

static inline void item_set_clear(struct item_set *set)
{
	g_clear_pointer(&set->items, g_ptr_array_unref);
	g_clear_pointer(&set->slots, g_free);
}

static inline void item_set_place(struct item_set *set, struct item_slot slot)
{
	uint32_t at = slot.hash;

	while (set->slots[at & set->mask].id != NO_ITEM)
		at++;
	set->slots[at & set->mask] = slot;
}

static inline void item_set_grow(struct item_set *set)
{
	g_autofree struct item_slot *old = set->slots;
	size_t count = (size_t)set->mask + 1;

	item_set_make_slots(set, 2 * count);
	for (size_t i = 0; i < count; i++)
		if (old[i].id != NO_ITEM)
			item_set_place(set, old[i]);
}

/* The item must not be there yet. Returns its id. */
static inline uint32_t item_set_add(struct item_set *set, uint32_t hash, void *item)
{
	if (set->items->len > set->mask / 3 * 2)
		item_set_grow(set);
	item_set_place(set, (struct item_slot){ hash, set->items->len });
	g_ptr_array_add(set->items, item);
	return set->items->len - 1;
}

/* The id of the item that matches, or NO_ITEM. */
static inline uint32_t item_set_find(const struct item_set *set, uint32_t hash,
				     bool (*matches)(const void *item, const void *wanted),
				     const void *wanted)
{
	for (uint32_t at = hash;; at++) {
		struct item_slot slot = set->slots[at & set->mask];

		if (slot.id == NO_ITEM ||
		    (slot.hash == hash && matches(set->items->pdata[slot.id], wanted)))
			return slot.id;
	}
}

static inline bool item_has_key(const void *item, const void *key)
{
	return *(const uint64_t *)item == *(const uint64_t *)key;
}

/* For items that begin with a 64-bit hash, and were added by it. NULL if there is none. */
static inline void *item_set_get(const struct item_set *set, uint64_t key)
{
	uint32_t id = item_set_find(set, key, item_has_key, &key);

	return id == NO_ITEM ? NULL : set->items->pdata[id];
}
