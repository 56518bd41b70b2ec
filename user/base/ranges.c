#include "base/ranges.h"

static gint by_start(gconstpointer left, gconstpointer right)
{
	const struct address_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void ranges_sort(GArray *ranges)
{
	g_array_sort(ranges, by_start);
}

const void *ranges_find(const GArray *ranges, u64 address)
{
	size_t size = g_array_get_element_size((GArray *)ranges);
	const struct address_range *found = NULL;

	for (size_t low = 0, high = ranges->len; low < high;) {
		size_t middle = (low + high) / 2;
		const struct address_range *range = (const void *)(ranges->data + middle * size);

		if (range->start <= address) {
			found = range;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found && address < found->end ? found : NULL;
}
