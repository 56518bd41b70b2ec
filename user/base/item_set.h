/*
 * Items that are numbered from 0 as they come, and found by their hashes. It is for lookups that
 * are made for every frame, or among millions of stacks, where GLib's table takes three times the
 * time and half as much memory again.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_ITEM UINT32_MAX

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

/* The function frees an item, and may be NULL. */
struct item_set item_set_new(GDestroyNotify free_item);
void item_set_clear(struct item_set *set);

/* The item must not be there yet. Returns its id. */
uint32_t item_set_add(struct item_set *set, uint32_t hash, void *item);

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
